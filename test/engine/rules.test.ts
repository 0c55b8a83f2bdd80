import { describe, expect, test } from 'vitest'
import type { Table } from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { keysOf, TestStore, text, valuesOf } from '../support/store.js'

const ALL = { versions: 'all' } as const

async function history(table: Table, options = {}) {
  return (await table.get('r', { ...ALL, ...options }))?.cells.map((cell) => text(cell.value)) ?? []
}

async function putVersions(table: Table, ...timestamps: (number | bigint)[]) {
  for (const timestamp of timestamps) {
    await table.put('r', { 'f:q': String(timestamp) }, { timestamp })
  }
}

function expectHistory(store: TestStore, expected: string[], options = {}) {
  return store.expectInEveryState(async (table) => {
    expect(await history(table, options)).toEqual(expected)
  })
}

describe.for([true, false])('with newVersionBehavior %s', (newVersionBehavior) => {
  const storeWith = (family = {}) =>
    TestStore.withTable({ families: { f: { newVersionBehavior, ...family } } })

  test.for([
    {},
    { columns: ['f'] },
    { columns: ['f:q'] },
    { columns: ['f:q'], version: 'latest' },
  ] as const)(
    'put, delete %j, put within one millisecond leaves the second put',
    async (deletion) => {
      for (const versions of [1, 3]) {
        const store = await storeWith({ versions })
        await store.table.put('r', { 'f:q': 'A' })
        await store.table.delete('r', deletion)
        await store.table.put('r', { 'f:q': 'B' })
        await expectHistory(store, ['B'])
      }
    },
  )

  test('a delete up to 20 of versions 10, 20 and 30 leaves 30', async () => {
    const store = await storeWith()
    await putVersions(store.table, 10, 20, 30)
    await store.table.delete('r', { columns: ['f:q'], upTo: 20 })
    await expectHistory(store, ['30'])
  })

  test('timestamps beyond 2^53 stay exact and in order', async () => {
    const store = await storeWith({ versions: 5 })
    const timestamps = [2n ** 63n - 2n, 2n ** 53n + 1n, 2n ** 53n, 2n, 1n]
    await putVersions(store.table, ...timestamps.toReversed())
    await store.expectInEveryState(async (table) => {
      expect((await table.get('r', ALL))!.cells.map((cell) => cell.timestamp)).toEqual(timestamps)
    })
  })

  test('a version that was pushed out stays out when a newer one is deleted', async () => {
    const store = await storeWith({ versions: 2 })
    await putVersions(store.table, 1, 2, 3)
    await store.table.delete('r', { columns: ['f:q'], version: 3 })
    await expectHistory(store, ['2'])
  })

  test('a clock that steps back hides no write, even across a restart', async () => {
    const store = await storeWith()
    await store.table.put('r', { 'f:q': 'old' })
    await store.table.delete('r')
    store.clock.wallMs -= 3_600_000
    await store.table.put('r', { 'f:q': 'A' })
    await store.crash()
    store.clock.wallMs -= 3_600_000
    await store.table.put('r', { 'f:q': 'B' })
    await expectHistory(store, ['B', 'A'])
  })

  test('puts faster than the clock are versions, dated at most a second ahead', async () => {
    const store = await storeWith({ versions: 2000 })
    await store.table.putMany(
      Array.from({ length: 1500 }, (_, i) => ({ row: 'r', cells: { 'f:q': `${i}` } })),
    )
    const { cells } = (await store.table.get('r', ALL))!
    expect([cells.length, text(cells[0]!.value)]).toEqual([1001, '1499'])
    expect(cells[0]!.timestamp).toBe(BigInt(store.clock.now() + 1000))
  })

  test('a family that keeps all versions waits for the clock instead', async () => {
    const store = await storeWith({ versions: 'all' })
    await store.table.putMany(
      Array.from({ length: 1100 }, (_, i) => ({ row: 'r', cells: { 'f:q': `${i}` } })),
    )
    expect(await history(store.table)).toHaveLength(1100)
  })

  test('a condition tests only the newest version, and its put replaces even a future-dated one', async () => {
    const store = await storeWith()
    await putVersions(store.table, 1, 2n ** 62n)
    const swap = (value: string) =>
      store.table.checkAndMutate('r', { column: 'f:q', value }, [{ put: { 'f:q': 'swapped' } }])
    const newest = String(2n ** 62n)
    expect([await swap('1'), await swap(newest), await swap(newest)]).toEqual([false, true, false])
    await expectHistory(store, ['swapped', '1'])
  })

  test("keepDeletedCells: 'ttl' shows the past until the delete itself expires", async () => {
    const store = await storeWith({ keepDeletedCells: 'ttl', ttlSeconds: 60, minVersions: 1 })
    await store.table.put('r', { 'f:q': 'kept' })
    store.clock.advance(50_000)
    const beforeDelete = { timeRange: [0, store.clock.now()] }
    await store.table.delete('r')
    store.clock.advance(50_000)
    expect(await history(store.table)).toEqual([])
    await expectHistory(store, ['kept'], beforeDelete)
    store.clock.advance(11_000)
    await expectHistory(store, [], beforeDelete)
  })
})

test('a delete hides what was written before it, future-dated or not, and nothing after', async () => {
  const store = await TestStore.withTable()
  await putVersions(store.table, 2n ** 62n)
  await store.table.delete('r')
  await putVersions(store.table, 5)
  await expectHistory(store, ['5'])
})

test('a classic delete spares the future, and hides later puts until a major compaction', async () => {
  const { table } = await TestStore.withTable({ families: { f: { newVersionBehavior: false } } })
  await putVersions(table, 2n ** 62n)
  await table.delete('r')
  await putVersions(table, 5)
  expect(await history(table)).toEqual([String(2n ** 62n)])
  await table.compact({ major: true })
  await putVersions(table, 5)
  expect(await history(table)).toEqual([String(2n ** 62n), '5'])
})

test('a condition on a hot cell does not date other columns ahead of their next write', async () => {
  const { table } = await TestStore.withTable({ families: { f: { newVersionBehavior: false } } })
  for (let i = 0; i < 10; i++) await table.put('r', { 'f:hot': 'x' })
  await table.checkAndMutate('r', { column: 'f:hot', value: 'x' }, [{ put: { 'f:q': 'first' } }])
  await table.put('r', { 'f:q': 'second' })
  expect((await table.get('r'))?.text('f:q')).toBe('second')
})

test('a raw scan shows markers and what they hide, until a major compaction', async () => {
  const { table, clock } = await TestStore.withTable()
  await putVersions(table, 1, 2)
  await table.delete('r', { columns: ['f:q'], version: 2 })
  await table.delete('r', { columns: ['f'] })
  const raw = async () =>
    (await table.scan({ raw: true, ...ALL }).toArray()).flatMap((row) =>
      row.cells.map((cell) => `${cell.type ?? 'Put'} ${cell.timestamp}`),
    )
  expect(await raw()).toEqual([`DeleteFamily ${clock.now()}`, 'Delete 2', 'Put 2', 'Put 1'])
  await table.compact({ major: true })
  expect(await raw()).toEqual([])
})

test('a major compaction removes an expired value from storage, even where its place is kept', async () => {
  const store = await TestStore.withTable({ families: { f: { ttlSeconds: 60, minVersions: 1 } } })
  await store.table.put('r', { 'f:q': 'older' })
  await store.table.put('r', { 'f:q': 'x'.repeat(100_000) }, { ttlMs: 1000 })
  store.clock.advance(2000)
  await expectHistory(store, ['older'])
  expect(store.fs.usedBytes).toBeLessThan(50_000)
  store.clock.advance(60_000)
  await expectHistory(store, [])
})

test('a write is unseen until it is synced, but increments build on it and share its sync', async () => {
  const { table, fs } = await TestStore.withTable()
  await table.put('warm', { 'f:': '' })
  let release = () => {}
  const held = new Promise<void>((resolve) => (release = resolve))
  let syncs = 0
  fs.intercept = ({ name }) => (name === 'sync' && ++syncs ? held : undefined)
  const increments = Array.from({ length: 100 }, () => table.increment('r', 'f:n'))
  while (syncs === 0) await new Promise(setImmediate)
  expect(await table.get('r')).toBeUndefined()
  release()
  expect(await Promise.all(increments)).toEqual(
    Array.from({ length: 100 }, (_, i) => BigInt(i + 1)),
  )
  expect(syncs).toBe(1)
})

test('racing increments and conditions lose nothing through flushes, splits and slow reads', async () => {
  const { table, fs } = await TestStore.withTable({}, { blockCacheBytes: 0 })
  fs.intercept = () => new Promise(setImmediate)
  const rows = ['a', 'm', 'z']
  const work = async (row: string) => {
    for (let i = 0; i < 30; i++) {
      await table.increment(row, 'f:n')
      for (let isSwapped = false; !isSwapped;) {
        const value = (await table.get(row))!.text('f:list')
        const condition = value ? { column: 'f:list', value } : { column: 'f:list', exists: false }
        isSwapped = await table.checkAndMutate(row, condition, [
          { put: { 'f:list': `${value ?? ''}.` } },
        ])
      }
    }
  }
  const upkeep = async () => {
    for (const row of ['g', 's', 'm']) {
      await table.flush()
      await table.split(row)
      await table.compact({ major: true })
    }
  }
  await Promise.all([upkeep(), ...[...rows, ...rows, ...rows].map(work)])
  for (const row of await table.getMany(rows)) {
    expect([row!.counter('f:n'), row!.text('f:list')]).toEqual([90n, '.'.repeat(90)])
  }
})

test('a scan whose consumer pauses gets every row once, and pins nothing meanwhile', async () => {
  const store = await TestStore.withTable()
  const { table } = store
  const keys = Array.from({ length: 1000 }, (_, i) => `row${1000 + i}`)
  const sizeOf = (i: number) => (i % 10 === 0 ? 150 * i + 100 : 100)
  await table.putMany(keys.map((row, i) => ({ row, cells: { 'f:': new Uint8Array(sizeOf(i)) } })))
  const seen: [string, number][] = []
  for await (const row of table.scan()) {
    if (seen.push([row.keyText, row.value('f:')!.length]) % 300 !== 0) continue
    store.clock.advance(600_000)
    await table.split()
    await table.compact({ major: true })
    const regions = await table.regions()
    expect(store.fs.paths().filter(isHFile)).toHaveLength(regions.length)
    expect(regions.map((region) => region.memstoreBytes)).toEqual(regions.map(() => 0))
  }
  expect(seen).toEqual(keys.map((key, i) => [key, sizeOf(i)]))
  await store.expectInEveryState(async (each) => expect(await keysOf(each.scan())).toEqual(keys))
})

test('whether a row of 100,000 versions exists is answered from one block', async () => {
  const store = await TestStore.withTable({ families: { f: ALL } }, { blockCacheBytes: 0 })
  const cells = Array.from({ length: 100_000 }, (_, timestamp) => ({
    family: 'f',
    qualifier: 'q',
    value: 'v',
    timestamp,
  }))
  await store.table.put('r', cells)
  await store.expectInEveryState(async (table) => {
    expect(valuesOf(await table.get('r'))).toEqual(['f:q=v'])
    let reads = 0
    store.fs.intercept = ({ name }) => void (reads += Number(name === 'read'))
    expect(await table.exists('r', ALL)).toBe(true)
    // A data block, and the bloom filter's.
    expect(reads).toBeLessThanOrEqual(2)
  })
})

test('a row that is sent in parts arrives whole, with its versions and deletes obeyed', async () => {
  const store = await TestStore.withTable({ families: { f: { versions: 4 }, g: {} } })
  const value = new Uint8Array(300_000)
  for (const column of ['f:', 'f:a', 'f:b', 'g:a']) {
    for (const timestamp of [1, 2, 3, 4, 5])
      await store.table.put('r', { [column]: value }, { timestamp })
  }
  await store.table.delete('r', { columns: ['f'], version: 4 })
  await store.table.delete('r', { columns: ['f:b'], upTo: 2 })
  await store.expectInEveryState(async (table) => {
    const seen: string[] = []
    for await (const cell of table.cells('r', ALL)) {
      seen.push(`${cell.family}:${text(cell.qualifier)}@${cell.timestamp}`)
    }
    expect(seen.join(' ')).toBe('f:@5 f:@3 f:@2 f:a@5 f:a@3 f:a@2 f:b@5 f:b@3 g:a@5 g:a@4 g:a@3')
  })
})
