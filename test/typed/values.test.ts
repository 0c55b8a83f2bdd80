import { expect, test } from 'vitest'
import { z } from 'zod'
import { defineTable, filters, type StandardSchema, t, type ValueType } from '../../src/index.js'
import { TestStore } from '../support/store.js'
import { events, pages } from './schemas.js'
import { hex } from './support.js'

const home = ['example.org', '/'] as const

async function oneColumn(v: ValueType<any>, options = {}) {
  const store = await TestStore.open()
  const families = { f: t.family({ v }, options), m: t.map(v) }
  const table = await store.db.ensure(defineTable('t', { key: [t.string], families }))
  const put = (value: unknown) => table.put(['r'], { f: { v: value } })
  return { store, table, put, get: async () => (await table.get(['r']))?.f.v }
}

test.each([
  [t.string, 'é\0', 'c3a900'],
  [t.bytes, Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 41), '0000000000000029'],
  [t.int, -2, 'fffffffffffffffe'],
  [t.int, 2 ** 53 - 1, '001fffffffffffff'],
  [t.int32, -2, 'fffffffe'],
  [t.bigint, -(2n ** 63n), '8000000000000000'],
  [t.bigint, 2n ** 63n - 1n, '7fffffffffffffff'],
  [t.number, 0.25, '3fd0000000000000'],
  [t.boolean, true, 'ff'],
  [t.boolean, false, '00'],
  [t.date, new Date(256), '0000000000000100'],
  [t.counter, 41, '0000000000000029'],
  [t.bigCounter, -1n, 'ffffffffffffffff'],
  [t.json(), [null], '5b6e756c6c5d'],
  [t.json(), null, '6e756c6c'],
])("values are stored as Java's Bytes.toBytes has them: %#", async (type, value, stored) => {
  const { store, put } = await oneColumn(type)
  await put(value)
  await store.expectInEveryState(async (bytes) => {
    expect(hex((await bytes.get('r'))!.value('f:v')!)).toBe(stored)
    const families = { f: { v: type as ValueType } }
    const table = await store.db.ensure(defineTable('t', { key: [t.string], families }))
    expect((await table.get(['r']))!.f.v).toEqual(value)
  })
})

test.each([
  [t.string, 7, 'must be a string, not 7'],
  [t.string, null, 'must be a string, not null'],
  [t.bytes, 'text', 'must be a Uint8Array'],
  [t.int, 1.5, 'must be a safe integer'],
  [t.int, '1', 'must be a safe integer'],
  [t.int32, 2 ** 31, 'must be an integer from'],
  [t.bigint, 2n ** 63n, 'must be a bigint'],
  [t.number, NaN, 'must be a number'],
  [t.boolean, 0, 'must be true or false'],
  [t.date, new Date(NaN), 'must be a valid Date'],
  [t.json(), 1n, 'cannot be written as JSON'],
  [t.json(), () => {}, 'must be a JSON value'],
  [t.json(z.object({ n: z.number() })), { n: '1' }, 'is not valid: n: '],
  [t.json(z.date()), new Date(), 'could not be read back'],
  [t.json(z.number().transform((n) => 2 * n)), 1, 'could not be read back'],
])('a wrong value is refused by name: %#', async (type, value, message) => {
  const { table } = await oneColumn(type)
  const puts = [{ key: ['r'] as const, values: { f: { v: value } } }]
  await expect(table.putMany(puts)).rejects.toThrow(`The value of 'f:v' ${message}`)
  expect(await table.scan().count()).toBe(0)
})

test.each([
  [t.int, '41', 'it has 2 bytes, and int64 has 8'],
  [t.int, '12345678', '3544952156018063160 is not a safe integer; t.bigint reads it'],
  [t.date, '12345678', '3544952156018063160 ms is beyond the range of a Date'],
  [t.json(), '{\x1b', "'{\\x1B' is not JSON"],
  [t.json(z.string()), '7', 'Invalid input'],
  [t.json(z.string().refine(async () => false, 'no')), '""', 'no'],
])('stored bytes of another type are an error that names the cell: %#', async (type, raw, why) => {
  const { table, get } = await oneColumn(type)
  await table.bytes.put('r', { 'f:v': raw })
  await expect(get()).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringContaining(
      `row "r", column "f:v" of table t does not fit the schema: ${why}`,
    ),
  })
})

test('a key of another shape is an error', async () => {
  const log = await (await TestStore.open()).db.ensure(events)
  await log.bytes.put('ada', { 'e:body': '{}' })
  await expect(log.scan().toArray()).rejects.toThrow('The key in row "ada"')
})

test("a validator's output is what is stored", async () => {
  const schema = z.object({ at: z.coerce.date(), id: z.number().default(Math.random) })
  const { table, put, get } = await oneColumn(t.json(schema))
  await put({ at: new Date(0), password: 'secret' })
  expect((await table.bytes.get('r'))!.text('f:v')).not.toContain('secret')
  expect(await get()).toEqual({ at: new Date(0), id: (await get()).id })
})

test('a validator may itself read a table', async () => {
  const site = await (await TestStore.open()).db.ensure(pages)
  await site.put(home, { meta: { title: 'Home' } })
  const isKnown = async (path: string) => (await site.get(['example.org', path])) !== undefined
  const { table } = await oneColumn(t.json(z.string().refine(isKnown)))
  await table.put(['r'], { m: { a: '/', b: '/' } })
  expect([...(await table.get(['r']))!.m.keys()]).toEqual(['a', 'b'])
})

test('an async validator works in every call', async () => {
  const validate = async (value: unknown) =>
    typeof value === 'string' ? { value } : { issues: [{ message: 'no text', path: [{ key: 0 }] }] }
  const { table, put, get } = await oneColumn(
    t.json({ '~standard': { validate } } as StandardSchema),
  )
  await expect(table.put(['r'], { m: { a: 1, b: 2 } })).rejects.toThrow('is not valid: 0: no text')
  await put('one')
  await table.putMany([{ key: ['r'], values: { m: { b: 'B', a: 'A' } } }])
  await table.mutate(['r'], [{ put: { f: { v: 'two' } } }])
  await table.checkAndMutate(['r'], { column: 'f:v', value: 'two' }, [
    { put: { f: { v: 'three' } } },
  ])
  expect(await get()).toBe('three')
  const m = new Map(Object.entries({ a: 'A', b: 'B' }))
  expect(await table.scan().toArray()).toEqual([{ key: ['r'], f: { v: 'three' }, m }])
  expect(await table.getMany([['r']])).toMatchObject([{ m }])
  expect((await table.cells(['r'], 'm').page(1)).items).toMatchObject([{ value: 'A' }])
  expect((await table.versions(['r'], 'f:v').toArray()).at(-1)?.value).toBe('one')
})

test.each([
  [t.int, [-300, -2, 0, 2, 300]],
  [t.int32, [-300, -2, 0, 2, 300]],
  [t.number, [-Infinity, -2.5, -1, 0, 1, 2.5]],
  [t.date, [new Date(-5), new Date(0), new Date(5)]],
  [t.string, ['', 'a', 'é']],
  [t.boolean, [false, true]],
])('conditions compare values, not their bytes: %#', async (type, sorted) => {
  const { table, put } = await oneColumn(type, { newVersionBehavior: false })
  const holds = (op: any, value: unknown) =>
    table.checkAndMutate(['r'], { column: 'f:v', op, value }, [{ put: { m: { a: value } } }])
  expect(await holds('<=', sorted[1])).toBe(false)
  for (const [i, stored] of sorted.entries()) {
    await put(stored)
    for (const [j, value] of sorted.entries()) {
      const expected = {
        '<': i < j,
        '<=': i <= j,
        '=': i === j,
        '!=': i !== j,
        '>=': i >= j,
        '>': i > j,
      }
      for (const op in expected)
        expect([op, i, j, await holds(op, value)]).toEqual([op, i, j, expected[op as '<']])
    }
  }
})

test('a write can be on condition that a column is missing, or that a filter passes', async () => {
  const site = await (await TestStore.open()).db.ensure(pages)
  const steps = [{ put: { meta: { title: 'Home' } } }]
  const claim = () => site.checkAndMutate(home, { column: 'meta:title', exists: false }, steps)
  const filtered = () => site.checkAndMutate(home, { filter: filters.value('=', 'Home') }, steps)
  expect([await filtered(), await claim(), await claim(), await filtered()]).toEqual([
    false,
    true,
    false,
    true,
  ])
})

test('a counter says when it outgrows a number', async () => {
  const site = await (await TestStore.open()).db.ensure(pages)
  expect(await site.increment(home, 'meta:hits', 2 ** 53 - 1)).toBe(2 ** 53 - 1)
  await expect(site.increment(home, 'meta:hits')).rejects.toThrow(/was applied.*t.bigCounter/)
  const { table } = await oneColumn(t.bigCounter)
  expect(await table.increment(['r'], 'f:v' as never, 2n ** 62n)).toBe(2n ** 62n)
})

test("users' words are data, in a map and as fields", async () => {
  const { db } = await TestStore.open()
  const words = ['__proto__', 'constructor', 'toString', 'valueName', '~family']
  const fields = Object.fromEntries(words.map((word) => [word, t.json()]))
  const families = { m: t.map(t.json()), constructor: fields }
  const table = await db.ensure(defineTable('t', { key: [t.string], families }))
  const entries = words.map((word) => [word, { polluted: word }] as const)
  await table.put(['r'], {
    m: Object.fromEntries(entries),
    constructor: Object.fromEntries(entries),
  })
  const row = (await table.get(['r']))!
  expect([[...row.m], Object.entries(row.constructor)]).toEqual([entries, entries])
  expect('polluted' in row.constructor).toBe(false)

  await table.delete(['r'], { columns: ['constructor'] })
  const emptied = (await table.get(['r']))!
  expect(words.map((word) => emptied.constructor[word])).toEqual(words.map(() => undefined))
})

test('cells expire by the table, or sooner by their own TTL', async () => {
  const { db, clock } = await TestStore.open()
  const log = await db.ensure(events)
  const values = { e: { body: { kind: 'like' } } } as const
  await log.put(['a', new Date(0)], values)
  await log.put(['b', new Date(0)], values, { ttl: { minutes: 1, seconds: 0.5 } })
  await log.putMany([{ key: ['c', new Date(0)], values, ttl: { hours: 1 } }])
  await log.increment(['d', new Date(0)], ['seen', 1], 1, { ttl: { days: 1 } })
  const counts = []
  for (const ms of [60_000, 1000, 3_600_000, 86_400_000, 29 * 86_400_000]) {
    clock.advance(ms)
    counts.push(await log.scan().count())
  }
  expect(counts).toEqual([4, 3, 2, 1, 0])
})

test('calls that the compiler would refuse are refused when they run', async () => {
  const site: any = await (await TestStore.open()).db.ensure(pages)
  await site.put(home, { meta: { title: 'Home', rank: undefined }, anchor: undefined })
  const refusals: [() => unknown, string][] = [
    [() => site.get('example.org'), 'A key must be the array [reversedHost, string]'],
    [() => site.get(['example.org', undefined]), "A key's part 2 must be a string"],
    [() => site.get(home, { select: [] }), 'select must not be empty'],
    [() => site.get(home, { columns: ['meta'] }), "Unknown option 'columns'"],
    [() => site.scan({ prefix: [] }), 'prefix must be the array'],
    [() => site.scan({ prefix: [undefined] }), "A key's part 1 must be a string"],
    [() => site.scan({ startsWith: 'a' }), 'startsWith needs a string or bytes'],
    [() => site.scan({ filter: 'PageFilter(1)' }), 'takes no PageFilter'],
    [() => site.scan({ limit: 1 }).page(1), 'takes no limit'],
    [() => site.scan().page('5'), 'The size of a page must be an integer'],
    [() => site.put(home, { metta: {} }), "no family 'metta'. Known: anchor, meta"],
    [() => site.put(home, { meta: { titel: '' } }), "has no field 'titel'"],
    [() => site.put(home, { meta: {} }), 'at least one cell'],
    [() => site.put(home, { anchor: { a: '\ud800' } }), 'half of a surrogate pair'],
    [() => site.put(home, { meta: { title: '' } }, { ttl: 5 }), 'ttl must be an object'],
    [() => site.put(home, { meta: { title: '' } }, { ttl: {} }), 'must be a length of time'],
    [() => site.increment(home, 'meta:rank'), "'meta:rank' is float64"],
    [() => site.delete(home, { columns: undefined }), 'columns of a delete is undefined'],
    [() => site.delete(home, { column: 'meta' }), "Unknown option 'column'"],
    [
      () => site.deleteMany([{ key: home, version: undefined }]),
      'version of a delete is undefined',
    ],
    [() => site.mutate(home, [{ delete: { columns: [] } }]), 'columns must not be empty'],
    [() => site.mutate(home, [{ delete: undefined }]), 'A delete must be an object'],
    [() => site.versions(home, 'anchor:a'), '[family, qualifier] in a map'],
    [() => site.get(home, { signal: AbortSignal.abort(new Error('Gave up')) }), 'Gave up'],
  ]
  for (const [call, message] of refusals) await expect(async () => call()).rejects.toThrow(message)
  expect((await site.get(home)).meta).toStrictEqual({ title: 'Home' })
})
