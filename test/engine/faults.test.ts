import { dirname } from 'node:path'
import { expect, test, vi } from 'vitest'
import { readWholeFile } from '../../src/fs/file-system.js'
import { MemoryFileSystem, open, StorageError } from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { FakeClock } from '../support/clock.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { keysOf, ROOT, TestStore } from '../support/store.js'
import { expectLedger, LEDGER_FAMILIES, type Progress, writeEntry } from './ledger.js'

function unlessStorageFailed(error: unknown) {
  if (!(error instanceof StorageError)) throw error
}

test.for(seeds(40))('storage that fails at random loses nothing (seed %i)', async (seed) => {
  const random = seededRandom(seed)
  const fs = new MemoryFileSystem()
  const clock = new FakeClock()
  const errors: Error[] = []
  const sizes = { flushSizeBytes: 4096, walSegmentBytes: 2000, splitSizeBytes: 40_000 }
  const options = { clock, random, onError: (error: Error) => errors.push(error), ...sizes }
  const db = await open(ROOT, { fs, ...options })
  const table = await db.createTable('t', { families: LEDGER_FAMILIES, splits: ['r3'] })

  const failureShare = random.pick([0.003, 0.02, 0.08])
  fs.intercept = () => {
    if (random.chance(failureShare)) return random.pick(['fail', 'fail-after'] as const)
    return random.chance(0.3) ? new Promise(setImmediate) : undefined
  }
  const rows = new Map<string, Progress>()
  // The outcome of a write that failed is unknown, so its row takes no more.
  const writeRows = async (writer: number) => {
    for (let i = 0; i < 6; i++) {
      const progress = { acknowledged: 0, begun: 0 }
      rows.set(`r${i}-${writer}`, progress)
      try {
        for (; progress.begun < 10; progress.acknowledged++) {
          await writeEntry(table, `r${i}-${writer}`, ++progress.begun, random.int(200))
        }
      } catch (error) {
        unlessStorageFailed(error)
      }
    }
  }
  const upkeep = async () => {
    for (let i = 0; i < 12; i++) {
      clock.tick()
      const step = random.pick([
        () => table.flush(),
        () => table.compact({ major: true }),
        () => table.split(`r${random.int(6)}-2`),
        () => db.createSnapshot('t', `s${i}`),
        () => db.alterTable('t', { families: { [`added${i}`]: {} } }),
      ])
      await step().catch(unlessStorageFailed)
    }
  }
  await Promise.all([upkeep(), ...[1, 2, 3, 4].map(writeRows)])

  const afterCut = await open(ROOT, { fs: fs.afterPowerLoss(random), ...options })
  await expectLedger(afterCut, 't', rows)
  await afterCut.close()

  fs.intercept = undefined
  await writeEntry(table, 'r0-last', 1)
  rows.set('r0-last', { acknowledged: 1, begun: 1 })
  await expectLedger(db, 't', rows)
  for (const { name } of await db.listSnapshots())
    await (await db.cloneSnapshot(name, name)).count()
  await db.close()
  for (const error of errors) unlessStorageFailed(error)
})

test('a write that was reported as failed does not return after later ones succeeded', async () => {
  const store = await TestStore.withTable()
  await store.table.put('before', { 'f:': '1' })
  store.fs.intercept = ({ name }) => (name === 'sync' ? 'fail-after' : undefined)
  await expect(store.table.put('failed', { 'f:': '2' })).rejects.toMatchObject({ code: 'IO_ERROR' })
  store.fs.intercept = undefined
  await store.table.put('later', { 'f:': '3' })
  await store.expectInEveryState(async (table) => {
    expect(await keysOf(table.scan())).toEqual(['before', 'later'])
  })
})

test('a full disk refuses writes by name, serves reads, and takes writes once there is room', async () => {
  const store = await TestStore.withTable({}, { flushSizeBytes: 20_000 })
  store.fs.capacityBytes = 300_000
  const acknowledged: string[] = []
  const fill = async () => {
    for (let i = 1000; ; i++) {
      await store.table.put(`row${i}`, { 'f:': 'x'.repeat(1000) })
      acknowledged.push(`row${i}`)
    }
  }
  await expect(fill()).rejects.toMatchObject({ code: 'DISK_FULL', message: /\/store\/wal/ })
  expect(await keysOf(store.table.scan())).toEqual(acknowledged)

  store.fs.capacityBytes = Infinity
  await store.table.put('with room', { 'f:': '' })
  await store.table.compact({ major: true })
  for (const error of store.backgroundErrors.splice(0)) {
    expect(error).toMatchObject({ code: 'DISK_FULL' })
  }
  await store.expectInEveryState(async (table) => {
    expect(await keysOf(table.scan())).toEqual([...acknowledged, 'with room'])
  })
})

test('a corrupt block fails only the reads that need it, and is never compacted away', async () => {
  const store = await TestStore.withTable({ families: { f: { blockSizeBytes: 1024 } } })
  const cells = { 'f:': 'x'.repeat(100) }
  await store.table.putMany(Array.from({ length: 100 }, (_, i) => ({ row: `r${100 + i}`, cells })))
  await store.restart()
  const path = store.fs.paths().find(isHFile)!
  store.fs.flipByte(path, 200)

  const corrupt = {
    code: 'CORRUPT',
    message: expect.stringContaining(`${path} is damaged at offset 0`),
  }
  await expect(store.table.get('r100')).rejects.toMatchObject(corrupt)
  await expect(store.table.count()).rejects.toMatchObject(corrupt)
  await expect(store.table.compact({ major: true })).rejects.toMatchObject(corrupt)
  expect(await store.table.count({ startRow: 'r150' })).toBe(50)

  store.fs.flipByte(path, 200)
  expect(await store.table.count()).toBe(100)
})

test.for([
  ['the log', /\.wal$/, 70],
  ['the catalog', /catalog\/\d+$/, 20],
  ['a manifest', /\.manifest\/\d+$/, 20],
] as const)('damage to %s stops the opening, and changes no data', async ([, pattern, offset]) => {
  const store = await TestStore.withTable()
  await store.table.put('a', { 'f:': '1' })
  await store.table.put('b', { 'f:': '2' })
  const fs = store.fs.afterProcessCrash()
  const path = fs.paths().find((each) => pattern.test(each))!
  fs.flipByte(path, offset)
  const corrupt = { code: 'CORRUPT', message: expect.stringContaining(path) }
  await expect(open(ROOT, { fs })).rejects.toMatchObject(corrupt)

  fs.flipByte(path, offset)
  await using db = await open(ROOT, { fs })
  expect(await keysOf(db.table('t').scan())).toEqual(['a', 'b'])
})

test('a claim that is visible but not durable is made again before any write', async () => {
  const store = await TestStore.withTable()
  store.fs.intercept = ({ name, path }) => {
    if (name !== 'createIfAbsent' || !path.endsWith('.manifest/0000000002')) return undefined
    store.fs.intercept = undefined
    return 'fail-after'
  }
  await expect(store.db.truncateTable('t')).rejects.toMatchObject({ code: 'IO_ERROR' })
  await store.table.put('r', { 'f:': '' })
  await store.crash(store.fs.afterPowerLoss(() => 0))
  expect(await store.table.exists('r')).toBe(true)
})

test('attempts to open or write on a full disk leave nothing behind', async () => {
  const store = await TestStore.withTable()
  await store.table.put('r', { 'f:': new Uint8Array(2_000_000) })
  const fs = store.fs.afterProcessCrash()
  fs.capacityBytes = fs.usedBytes + 1_000_000
  await expect(open(ROOT, { fs })).rejects.toMatchObject({ code: 'DISK_FULL' })
  expect(fs.paths().filter(isHFile)).toEqual([])

  store.fs.capacityBytes = store.fs.usedBytes
  const before = store.fs.paths()
  for (let i = 0; i < 5; i++)
    await expect(store.table.put('s', { 'f:': '' })).rejects.toThrow(StorageError)
  expect(store.fs.paths()).toEqual(before)
  store.fs.capacityBytes = Infinity
})

test('memory that a failed flush had sealed is flushed when writers need it', async () => {
  const { table, fs } = await TestStore.withTable({}, { memstoreBytes: 400_000 })
  const write = async (prefix: string, count: number) => {
    for (let i = 0; i < count; i++) await table.put(prefix + i, { 'f:': new Uint8Array(1000) })
  }
  for (const prefix of ['a', 'b']) {
    await write(prefix, 110)
    fs.intercept = ({ name, path }) => (name === 'create' && isHFile(path) ? 'fail' : undefined)
    await expect(table.flush()).rejects.toThrow(StorageError)
    fs.intercept = undefined
  }
  await write('c', 500)
  expect(await table.count()).toBe(720)
})

test.for([
  ['a manifest', /\.manifest\//],
  ['the catalog', /catalog\//],
] as const)(
  'nothing is deleted from a copy in which %s is older than the rest',
  async ([, older]) => {
    const store = await TestStore.withTable()
    await store.table.put('r', { 'f:': '' })
    await store.table.flush()
    const early = store.fs.afterProcessCrash()
    await store.table.compact({ major: true })
    await (await store.db.createTable('later', { families: { f: {} } })).put('r', { 'f:': '' })
    await store.db.table('later').flush()
    const fs = store.fs.afterProcessCrash()
    const replaced = early.paths().filter((path) => older.test(path))
    await fs.remove(dirname(replaced[0]!))
    for (const path of replaced) await fs.createIfAbsent(path, await readWholeFile(early, path))

    const files = fs.paths().filter(isHFile)
    const openAndSweep = async () => {
      await using db = await open(ROOT, { fs, onError() {} })
      await db.table('later').compact()
    }
    await expect(openAndSweep()).rejects.toMatchObject({ code: 'CORRUPT' })
    expect(fs.paths()).toEqual(expect.arrayContaining(files))
  },
)

test('an ASYNC_WAL write that the log failed to take is flushed at the next tick', async () => {
  const store = await TestStore.withTable({ durability: 'ASYNC_WAL' })
  await new Promise<void>((failed) => {
    store.fs.intercept = () => {
      store.fs.intercept = undefined
      setImmediate(failed)
      return 'fail'
    }
    void store.table.put('r', { 'f:': '' })
  })
  store.clock.tick()
  await vi.waitFor(async () => expect((await store.table.regions())[0]!.fileCount).toBe(1))
  await store.crash()
  expect(await store.table.exists('r')).toBe(true)
})
