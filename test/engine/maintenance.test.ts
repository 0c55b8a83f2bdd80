import { expect, test, vi } from 'vitest'
import type { Table } from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { keysOf, TestStore } from '../support/store.js'

const DAY_MS = 86_400_000
const KILOBYTE = { 'f:': 'x'.repeat(1000) }

async function load(table: Table, count: number, afterEach = async () => {}) {
  for (let i = 0; i < count; i++) {
    await table.put(`row${(i * 7919) % 10_007}`, KILOBYTE)
    await afterEach()
  }
}

const soleRegion = async (table: Table) => (await table.regions())[0]!
const filesLike = (store: TestStore, form: RegExp) =>
  store.fs.paths().filter((path) => form.test(path))

test('a growing table flushes, keeps few files, and splits into regions of like size', async () => {
  const store = await TestStore.withTable({}, { flushSizeBytes: 20_000, splitSizeBytes: 400_000 })
  await load(store.table, 2000)
  await vi.waitFor(async () => {
    for (const { fileBytes, fileCount } of await store.table.regions()) {
      expect(fileBytes).toBeGreaterThan(150_000)
      expect(fileBytes).toBeLessThanOrEqual(400_000)
      expect(fileCount).toBeLessThan(10)
    }
  })
  expect(await store.table.count()).toBe(2000)
})

test('a region flushes by age', async () => {
  const { table, clock } = await TestStore.withTable()
  await load(table, 1)
  clock.tick()
  expect((await soleRegion(table)).fileCount).toBe(0)
  clock.advance(3_600_000)
  clock.tick()
  await vi.waitFor(async () => expect((await soleRegion(table)).fileCount).toBe(1))
})

test('writers who outrun slow flushes are held within the memory budget, and none fails', async () => {
  const splits = ['row2', 'row4', 'row6', 'row8']
  const { db, table, fs } = await TestStore.withTable({ splits }, { memstoreBytes: 200_000 })
  fs.intercept = ({ path }) =>
    path.includes('/data/') ? new Promise((resolve) => setTimeout(resolve, 1)) : undefined
  await load(table, 1500, async () => {
    expect((await db.status()).servers[0]!.memstoreBytes).toBeLessThan(250_000)
  })
  expect(await table.count()).toBe(1500)
})

test('an idle region does not pin the log', async () => {
  const sizes = { walSegmentBytes: 10_000, maxWalBytes: 50_000, flushSizeBytes: 20_000 }
  const store = await TestStore.withTable({ splits: ['j'] }, sizes)
  await store.table.put('idle', { 'f:': 'once' })
  await load(store.table, 500, async () => store.clock.tick())
  expect(filesLike(store, /\.wal$/).length).toBeLessThan(10)
  await store.crash()
  expect(await store.table.exists('idle')).toBe(true)
})

test('a scheduled major compaction frees what was deleted', async () => {
  const store = await TestStore.withTable()
  await load(store.table, 100)
  await store.table.flush()
  await store.table.deleteMany(await keysOf(store.table.scan()))
  await store.table.flush()
  store.clock.advance(3 * DAY_MS)
  store.clock.tick()
  expect((await soleRegion(store.table)).fileCount).toBe(2)
  store.clock.advance(8 * DAY_MS)
  store.clock.tick()
  await vi.waitFor(() => expect(store.fs.paths().filter(isHFile)).toEqual([]))
})

test('a snapshot copies no data, outlives its source, and its files go with their last user', async () => {
  const store = await TestStore.withTable()
  const { db, table } = store
  await load(table, 100)
  await table.flush()
  const original = store.fs.paths().filter(isHFile)
  await db.createSnapshot('t', 's')
  const clone = await db.cloneSnapshot('s', 'clone')
  expect(store.fs.paths().filter(isHFile)).toEqual(original)

  await table.put('later', KILOBYTE)
  await table.split()
  await table.compact({ major: true })
  await db.dropTable('t')
  await clone.delete('row0')
  await store.restart()
  await store.db.restoreSnapshot('s')
  expect([await store.table.count(), await store.db.table('clone').count()]).toEqual([100, 99])

  await store.db.deleteSnapshot('s')
  await store.db.dropTable('t')
  await store.restart()
  expect(await store.db.table('clone').count()).toBe(99)
  await store.db.dropTable('clone')
  await vi.waitFor(() => expect(filesLike(store, /\/(data|snapshots)\//)).toEqual([]))
})

test('a read that is under way keeps the files that a compaction replaces', async () => {
  const { table, fs } = await TestStore.withTable({}, { blockCacheBytes: 0 })
  await load(table, 200)
  await table.flush()
  await table.get('row0')
  let release = () => {}
  const isHeld = new Promise<void>((held) => {
    fs.intercept = () => {
      fs.intercept = undefined
      held()
      return new Promise<void>((resolve) => (release = resolve))
    }
  })
  const count = table.count()
  await isHeld
  const [old] = fs.paths().filter(isHFile)
  await table.compact({ major: true })
  expect(fs.paths()).toContain(old)
  release()
  expect(await count).toBe(200)
  await vi.waitFor(() => expect(fs.paths()).not.toContain(old))
})

test.for([
  ['FSYNC_WAL', { process: true, power: true }],
  ['SYNC_WAL', { process: true, power: false }],
  ['ASYNC_WAL', { process: false, power: false }],
  ['SKIP_WAL', { process: false, power: false }],
] as const)('when a %s write is acknowledged it survives %j', async ([durability, expected]) => {
  const survives = async (crash: (store: TestStore) => unknown) => {
    const store = await TestStore.withTable({ durability })
    await store.table.put('r', KILOBYTE)
    await crash(store)
    return store.table.exists('r')
  }
  expect(await survives((store) => store.restart())).toBe(true)
  expect({
    process: await survives((store) => store.crash()),
    power: await survives((store) => store.crash(store.fs.afterPowerLoss(() => 0))),
  }).toEqual(expected)
})
