import { beforeEach, describe, expect, test } from 'vitest'
import type { Database, Table } from '../../src/index.js'
import { keysOf, text, valuesOf } from '../support/store.js'

/** What the client promises, wherever the store runs. The tests share one store. */
export function describeClient(store: () => Database) {
  let db: Database
  let table: Table
  let tableCount = 0
  const freshName = () => `t${++tableCount}`

  beforeEach(async () => {
    db = store()
    table = await db.createTable(freshName(), { families: { f: {}, g: {} }, splits: ['m'] })
  })

  describe('rows', () => {
    test('put, get and getMany, with text and binary qualifiers', async () => {
      const binary = { family: 'g', qualifier: new Uint8Array([0xff, 0]) }
      await table.put('z', { 'f:a:b': 'wörld 世界', 'f:': '' }, { timestamp: 17 })
      await table.putMany([{ row: new Uint8Array([0]), cells: [{ ...binary, value: 'v' }] }])
      const [z, missing, zero] = await table.getMany(['z', 'none', '\0'])
      expect(valuesOf(z)).toEqual(['f:=', 'f:a:b=wörld 世界'])
      expect(z!.cells[1]).toMatchObject({ qualifierText: 'a:b', valueText: 'wörld 世界' })
      expect([z!.keyText, z!.cells[0]!.timestamp, z!.text('f:other')]).toEqual([
        'z',
        17n,
        undefined,
      ])
      expect([missing, zero!.text(binary)]).toEqual([undefined, 'v'])
    })

    test("what is passed in or handed back is the caller's", async () => {
      const [key, value] = [Buffer.from('key'), Buffer.from('value')]
      const put = table.put(key, { 'f:q': value })
      key.fill(0)
      value.fill(0)
      await put
      for (const prepare of [async () => {}, () => table.flush()]) {
        await prepare()
        const rows = [(await table.get('key'))!, ...(await table.scan().toArray())]
        for (const row of rows) for (const bytes of [row.key, row.value('f:q')!]) bytes.fill(0)
        expect(valuesOf(await table.get('key'))).toEqual(['f:q=value'])
      }
    })

    test('increments wrap, appends join, and steps of a mutation see each other', async () => {
      expect(await table.increment('r', 'f:n', 2n ** 63n - 1n)).toBe(2n ** 63n - 1n)
      expect(await table.increment('r', 'f:n')).toBe(-(2n ** 63n))
      expect(text(await table.append('r', 'g:s', 'a'))).toBe('a')
      const written = await table.mutate('r', [
        { delete: {} },
        { put: { 'g:s': 'x' } },
        { append: 'g:s', value: 'y' },
      ])
      expect(valuesOf(written)).toEqual(['g:s=xy'])
      expect(valuesOf(await table.get('r'))).toEqual(['g:s=xy'])
    })

    test('conditions on a value, on absence and on a filter', async () => {
      const holds = (condition: Parameters<Table['checkAndMutate']>[1]) =>
        table.checkAndMutate('r', condition, [{ put: { 'f:q': 'm' } }])
      expect(await holds({ column: 'f:q', op: '!=', value: 'm' })).toBe(false)
      expect(await holds({ column: 'f:q', exists: false })).toBe(true)
      expect(await holds({ column: 'f:q', exists: false })).toBe(false)
      expect(await holds({ column: 'f:q', op: '<', value: 'z' })).toBe(true)
      expect(await holds({ filter: "ValueFilter(=, 'substring:M')" })).toBe(true)
      expect(await holds({ filter: "ValueFilter(=, 'binary:x')" })).toBe(false)
    })

    test('scans cross regions both ways, stop when asked, and survive a split', async () => {
      const keys = Array.from(
        { length: 2600 },
        (_, i) => String.fromCharCode(97 + i / 100) + (100 + (i % 100)),
      )
      await table.putMany(keys.map((row) => ({ row, cells: { 'f:': 'x'.repeat(500) } })))
      expect(await keysOf(table.scan({ startRow: 'm101', reversed: true, limit: 3 }))).toEqual([
        'm101',
        'm100',
        'l199',
      ])
      expect(await table.count({ prefix: 'q' })).toBe(100)
      const seen: string[] = []
      for await (const row of table.scan()) if (seen.push(row.keyText) === 5) await table.split('c')
      expect(seen).toEqual(keys)

      const controller = new AbortController()
      const stop = async () => {
        for await (const _ of table.scan({ signal: controller.signal }))
          controller.abort(new Error('enough'))
      }
      await expect(stop()).rejects.toThrow('enough')
      await table.deleteMany(keys.slice(1))
      expect(await keysOf(table.scan())).toEqual(['a100'])
    })

    test('the largest row key and cell go in and come out', async () => {
      const [row, value] = [Buffer.alloc(32_767, 0xff), Buffer.alloc(10 * 1024 * 1024 - 33_000, 7)]
      await table.put(row, { 'f:': value })
      await table.flush()
      const [found] = await table.scan({ reversed: true }).toArray()
      expect([row.equals(found!.key), value.equals(found!.value('f:')!)]).toEqual([true, true])
    })
  })

  describe('bad input', () => {
    const good = { 'f:q': 'changed' }
    const anything = (value: unknown) => value as never
    test.for<[string, () => Promise<unknown>]>([
      ['row key must not be empty', () => table.put('', good)],
      ['32768 bytes long', () => table.put('x'.repeat(32_768), good)],
      ['row key must be a string or a Uint8Array, not 7', () => table.put(anything(7), good)],
      [
        'value must be a string or a Uint8Array, not undefined',
        () => table.put('r', { ...good, 'f:b': anything(undefined) }),
      ],
      ['half of a surrogate pair', () => table.put('r', { ...good, 'f:b': '\ud800' })],
      ['may take 10485760', () => table.put('r', { ...good, 'f:b': new Uint8Array(10 << 20) })],
      ["family 'h' does not exist", () => table.put('r', { ...good, 'h:q': '' })],
      [
        "family 'h' does not exist",
        () =>
          table.putMany([
            { row: 'a', cells: good },
            { row: 'z', cells: { 'h:': '' } },
          ]),
      ],
      ["family 'h' does not exist", () => table.get('r', { columns: ['h'] })],
      ['at least one cell', () => table.put('r', {})],
      ['cells must be an object', () => table.put('r', anything(new Map(Object.entries(good))))],
      [
        'timestamp must be a bigint or a safe integer',
        () => table.put('r', good, { timestamp: 2 ** 53 }),
      ],
      [
        'timestamp must be a bigint or a safe integer',
        () => table.put('r', good, { timestamp: -1n }),
      ],
      ["Unknown option 'ttl'", () => table.put('r', good, anything({ ttl: 5 }))],
      ["Unknown option 'column'", () => table.delete('r', anything({ column: 'f:b' }))],
      ['columns must not be empty', () => table.delete('r', { columns: [] })],
      ['columns of a delete is undefined', () => table.delete('r', { columns: undefined })],
      ['columns must not be empty', () => table.get('r', { columns: [] })],
      [
        "it's 4 bytes wide",
        () => table.mutate('r', [{ put: { 'f:b': '' } }, { increment: 'f:q' }]),
      ],
      ['The amount must be', () => table.increment('r', 'f:n', 0.5)],
      ["Unknown option 'start'", () => table.count(anything({ start: 'a' }))],
    ])('%s, and nothing is written', async ([message, call]) => {
      await table.put('r', { 'f:q': 'kept' })
      await expect(call()).rejects.toMatchObject({
        name: 'InputError',
        message: expect.stringContaining(message),
      })
      expect((await table.scan({ raw: true, versions: 'all' }).toArray()).map(valuesOf)).toEqual([
        ['f:q=kept'],
      ])
    })

    test('bad names and schemas make no table', async () => {
      const before = await db.listTables()
      const attempts = [
        ...['', '..', '../up', 'a/b', '-a', 'a b', 'a\0', 'a:b:c', 'hbase:x'].map((name) =>
          db.createTable(name, { families: { f: {} } }),
        ),
        ...['', '.f', 'a:b', '../up', 'a\n', 'f'.repeat(128)].map((name) =>
          db.createTable('bad', { families: { [name]: {} } }),
        ),
        db.createTable('bad', { families: {} }),
        db.createTable('bad', { families: { f: { versions: 0 } } }),
        db.createTable('bad', { families: { f: { versions: 1, minVersions: 2 } } }),
        db.createTable('bad', { families: { f: {} }, splits: ['a', 'a'] }),
      ]
      const outcomes = await Promise.all(
        attempts.map((attempt) => attempt.catch((error) => error.name)),
      )
      expect(outcomes).toEqual(attempts.map(() => 'InputError'))
      expect(await db.listTables()).toEqual(before)
    })
  })

  describe('administration', () => {
    const expectCode = (call: Promise<unknown>, code: string) =>
      expect(call).rejects.toMatchObject({ code })

    test('a name that is used again inherits nothing', async () => {
      await table.put('r', { 'f:': 'old', 'g:': 'old' })
      await db.alterTable(table.name, { families: { g: null } })
      await db.alterTable(table.name, { families: { g: { versions: 9 } } })
      expect(valuesOf(await table.get('r'))).toEqual(['f:=old'])
      expect(
        (await db.describeTable(table.name)).families.map((family) => family.versions),
      ).toEqual([3, 9])

      await expectCode(db.createTable(table.name, { families: { f: {} } }), 'TABLE_EXISTS')
      await db.dropTable(table.name)
      await expectCode(table.get('r'), 'TABLE_NOT_FOUND')
      await db.createTable(table.name, { families: { f: {} } })
      expect(await table.count()).toBe(0)
    })

    test('disable, read-only and truncate', async () => {
      await table.put('r', { 'f:': 'v' })
      await db.disableTable(table.name)
      await expectCode(table.get('r'), 'TABLE_DISABLED')
      await db.enableTable(table.name)
      await db.alterTable(table.name, { readOnly: true })
      await expectCode(table.delete('r'), 'TABLE_READ_ONLY')
      expect(await table.count()).toBe(1)
      await db.truncateTable(table.name, { keepSplits: true })
      expect([await table.count(), (await table.regions()).length]).toEqual([0, 2])
    })

    test('split and merge', async () => {
      const starts = async () => (await table.regions()).map((region) => text(region.startRow))
      await table.putMany(['a', 'b', 'z'].map((row) => ({ row, cells: { 'f:': row } })))
      await table.split()
      expect(await starts()).toEqual(['', 'b', 'm'])
      const [first, second, third] = (await table.regions()).map((region) => region.id)
      await expect(table.merge([first!, third!])).rejects.toThrow('not adjacent')
      await table.merge([third!, second!])
      expect([await starts(), await keysOf(table.scan())]).toEqual([
        ['', 'b'],
        ['a', 'b', 'z'],
      ])
    })

    test('namespaces', async () => {
      await expectCode(db.createTable('shop:t', { families: { f: {} } }), 'NAMESPACE_NOT_FOUND')
      await db.createNamespace('shop', { owner: 'sales' })
      await db.createTable('shop:t', { families: { f: {} } })
      expect(await db.listNamespaces()).toContainEqual({
        name: 'shop',
        attributes: { owner: 'sales' },
      })
      await expectCode(db.dropNamespace('shop'), 'NAMESPACE_NOT_EMPTY')
      await db.dropTable('shop:t')
      await db.dropNamespace('shop')
      expect(await db.tableExists(`default:${table.name}`)).toBe(true)
    })

    test('snapshots', async () => {
      await table.put('r', { 'f:': 'then' })
      await db.createSnapshot(table.name, 'snap')
      await table.put('r', { 'f:': 'now' })
      const clone = await db.cloneSnapshot('snap', freshName())
      await expectCode(db.restoreSnapshot('snap'), 'TABLE_ENABLED')
      await db.disableTable(table.name)
      await db.restoreSnapshot('snap')
      await db.enableTable(table.name)
      await db.deleteSnapshot('snap')
      expect([valuesOf(await table.get('r')), valuesOf(await clone.get('r'))]).toEqual([
        ['f:=then'],
        ['f:=then'],
      ])
    })
  })
}
