import { describe, expect, test, vi } from 'vitest'
import { readWholeFile } from '../../src/fs/file-system.js'
import { type Database, MemoryFileSystem, open } from '../../src/index.js'
import { backUp } from '../../src/transfer/backup/back-up.js'
import { BackupFolder } from '../../src/transfer/backup/backup-folder.js'
import { chooseFrom, restore, type RestoreChoice } from '../../src/transfer/backup/restore.js'
import { verifyBackups } from '../../src/transfer/backup/verify.js'
import { Model } from '../engine/model.js'
import { randomFamily, Workload } from '../engine/workload.js'
import { startCluster } from '../support/cluster.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { hfilesIn, keysOf, ROOT, TestStore } from '../support/store.js'
import { hasZooKeeper } from '../support/zookeeper.js'

const TO = '/backups'

async function restoreInto(db: Database, fs: MemoryFileSystem, choice?: RestoreChoice) {
  const folder = await BackupFolder.open(fs, TO)
  return restore(db, folder, await chooseFrom(folder, choice))
}

async function storeWithRows(...rows: string[]) {
  const store = await TestStore.withTable({ splits: ['m'] })
  for (const row of rows) await store.table.put(row, { 'f:q': row })
  return store
}

async function restoredKeys(fs: MemoryFileSystem, choice?: RestoreChoice) {
  const { db, table } = await TestStore.open()
  await restoreInto(db, fs, choice)
  return keysOf(table.scan())
}

test.for(seeds(5))(
  'a restored table answers, and goes on, as the original would (seed %i)',
  async (seed) => {
    const random = seededRandom(seed)
    const families = { f: randomFamily(random), g: randomFamily(random) }
    let store = await TestStore.withTable(
      { families },
      { flushSizeBytes: 4096, splitSizeBytes: 30_000 },
    )
    const now = () => BigInt(store.clock.now())
    const workload = new Workload(random, new Model(families, now), () => store.table, now)
    for (let round = 0; round < 2; round++) {
      store.clock.sleepMovesWall = false
      for (let step = 0; step < 150; step++) {
        store.clock.advance(40)
        await workload.write()
        await workload.expectGet()
      }
      const fs = new MemoryFileSystem()
      await backUp(store.db, fs, TO)
      const { wallMs } = store.clock
      store = await TestStore.open()
      store.clock.wallMs = wallMs
      await restoreInto(store.db, fs.afterPowerLoss(random))
      await workload.expectEverything()
    }
    await store.expectInEveryState(() => workload.expectEverything())
  },
)

test('schemas, namespaces, snapshots and disabled tables come back, sharing their files', async () => {
  const { db, table } = await storeWithRows('a', 'z')
  await db.createNamespace('shop', { owner: 'kim' })
  const settings = {
    families: { f: { versions: 'all', attributes: { a: 'b' } } },
    readOnly: true,
    splitSizeBytes: 1 << 30,
  } as const
  await db.createTable('shop:empty', settings)
  await db.disableTable('shop:empty')
  await db.createSnapshot('t', 'monday')
  await table.delete('a')
  const fs = new MemoryFileSystem()
  expect(await backUp(db, fs, TO)).toMatchObject({
    number: 1,
    tableCount: 2,
    snapshotCount: 1,
    fileCount: 3,
  })
  expect(await db.listSnapshots()).toMatchObject([{ name: 'monday' }])

  const copy = await TestStore.open()
  await restoreInto(copy.db, fs)
  await copy.restart()
  expect(hfilesIn(copy.fs)).toHaveLength(3)
  expect(await copy.db.listNamespaces()).toEqual(await db.listNamespaces())
  expect(await copy.db.describeTable('shop:empty')).toMatchObject({
    ...settings,
    enabled: false,
    families: [{ versions: Infinity, attributes: { a: 'b' } }],
  })
  expect(await copy.table.regions()).toHaveLength(2)
  expect(await keysOf(copy.table.scan())).toEqual(['z'])
  expect(await keysOf((await copy.db.cloneSnapshot('monday', 'old')).scan())).toEqual(['a', 'z'])

  for (const name of ['t', 'old']) await copy.db.dropTable(name)
  await copy.db.deleteSnapshot('monday')
  await vi.waitFor(() => expect(hfilesIn(copy.fs)).toEqual([]))
})

test('later backups copy only new files, and earlier ones stay until they are let go', async () => {
  const { db, table } = await storeWithRows('a', 'z')
  const fs = new MemoryFileSystem()
  expect(await backUp(db, fs, TO)).toMatchObject({ fileCount: 2, copiedFiles: 2 })
  await table.put('b', { 'f:q': '' })
  expect(await backUp(db, fs, TO)).toMatchObject({ fileCount: 3, copiedFiles: 1 })
  await table.delete('z')
  await table.compact({ major: true })
  await backUp(db, fs, TO)
  expect(await restoredKeys(fs, { number: 1 })).toEqual(['a', 'z'])
  expect(await restoredKeys(fs)).toEqual(['a', 'b'])

  expect(await backUp(db, fs, TO, { keep: 2 })).toMatchObject({ number: 4, copiedBytes: 0 })
  await expect(restoredKeys(fs, { number: 2 })).rejects.toThrow('has no backup 2, only: 3, 4')
  expect(hfilesIn(fs)).toHaveLength(1)
  expect(await restoredKeys(fs, { number: 3 })).toEqual(['a', 'b'])
})

test('backups of some tables neither push out nor stand in for those of the whole store', async () => {
  const { db } = await storeWithRows('a')
  await db.createTable('small', { families: { f: {} } })
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  for (let i = 0; i < 3; i++) await backUp(db, fs, TO, { tables: ['small'], keep: 2 })
  expect(await (await BackupFolder.open(fs, TO)).numbers()).toEqual([1, 3, 4])
  expect(await restoredKeys(fs)).toEqual(['a'])
  expect(await restoredKeys(fs, { tables: ['t'] })).toEqual(['a'])
})

test('a damaged label or latest backup stops no more than it must', async () => {
  const { db } = await storeWithRows('a')
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  fs.flipByte(`${TO}/backups/1`, 9)
  expect(await backUp(db, fs, TO)).toMatchObject({ number: 2, copiedFiles: 0 })
  fs.flipByte(`${TO}/windrow-backup`, 9)
  expect(await restoredKeys(fs)).toEqual(['a'])
  expect((await verifyBackups(fs, TO)).problems).toHaveLength(2)
})

test('a restore that fills the disk frees it again', async () => {
  const { db, table } = await storeWithRows()
  await table.put('a', { 'f:q': Buffer.alloc(3 << 20) })
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  const target = await TestStore.open()
  target.fs.capacityBytes = 2 << 20
  await expect(restoreInto(target.db, fs)).rejects.toMatchObject({ code: 'DISK_FULL' })
  expect(hfilesIn(target.fs)).toEqual([])
})

test('a file that has gone from the folder is copied again', async () => {
  const { db } = await storeWithRows('a', 'z')
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  await fs.remove(hfilesIn(fs)[0]!)
  expect((await verifyBackups(fs, TO)).problems).toHaveLength(1)
  expect(await backUp(db, fs, TO)).toMatchObject({ copiedFiles: 1 })
  expect(await verifyBackups(fs, TO)).toMatchObject({ fileCount: 2, problems: [] })
})

test('a backup that is cut off at any call can be run again, and leaves the last one whole', async () => {
  const random = seededRandom(1)
  const { db, table } = await storeWithRows('a')
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  await table.put('z', { 'f:q': Buffer.alloc(1_200_000) })
  await table.compact({ major: true })
  const disks: MemoryFileSystem[] = []
  fs.intercept = ({ name }) => {
    if (name !== 'read' && name !== 'list')
      disks.push(fs.afterProcessCrash(), fs.afterPowerLoss(random))
  }
  await backUp(db, fs, TO, { keep: 1 })
  expect(disks.length).toBeGreaterThan(20)
  for (const disk of disks) {
    expect((await restoredKeys(disk))[0]).toBe('a')
    await backUp(db, disk, TO)
    expect(await restoredKeys(disk.afterPowerLoss(random))).toEqual(['a', 'z'])
  }
})

test('the snapshots of a backup that failed or was killed are removed', async () => {
  const { db } = await storeWithRows('a')
  const fs = new MemoryFileSystem()
  let taken: string[] = []
  fs.intercept = ({ name }) => {
    if (name === 'append')
      void db.listSnapshots().then((list) => (taken = list.map((each) => each.name)))
    return name === 'sync' ? 'fail' : undefined
  }
  await expect(backUp(db, fs, TO)).rejects.toMatchObject({ code: 'IO_ERROR' })
  expect(await db.listSnapshots()).toEqual([])
  fs.intercept = undefined
  await db.createSnapshot('t', taken[0]!)
  expect(await backUp(db, fs, TO)).toMatchObject({ snapshotCount: 0 })
  expect(await db.listSnapshots()).toEqual([])
})

test('a restore that is cut off at any call leaves all of it or none, and can be run again', async () => {
  const random = seededRandom(2)
  const { db } = await storeWithRows('a', 'z')
  await db.createSnapshot('t', 's')
  await db.cloneSnapshot('s', 'u')
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  const target = await TestStore.open()
  const disks: MemoryFileSystem[] = []
  target.fs.intercept = () => void disks.push(target.fs.afterPowerLoss(random))
  await restoreInto(target.db, fs)
  target.fs.intercept = undefined
  const last = target.fs.afterPowerLoss(random)
  for (const disk of [...disks, last]) {
    await using copy = await open(ROOT, {
      fs: disk,
      onError: (error) => expect.fail(error.message),
    })
    if (disk !== last && (await copy.listTables()).length === 0) await restoreInto(copy, fs)
    for (const name of ['t', 'u']) expect(await keysOf(copy.table(name).scan())).toEqual(['a', 'z'])
    await vi.waitFor(() => expect(hfilesIn(disk)).toHaveLength(2), { interval: 1 })
  }
})

test('sweeps leave the files of a restore that is under way', async () => {
  const { db } = await storeWithRows('a', 'z')
  const fs = new MemoryFileSystem()
  await backUp(db, fs, TO)
  await db.createSnapshot('t', 's')
  let opened = 0
  // Deleting a snapshot makes the next sweep look everywhere.
  const sweep = () => db.deleteSnapshot('s').then(() => db.table('t').compact())
  fs.intercept = ({ name, path }) =>
    name === 'open' && path.includes('/data/') && ++opened === 4 ? sweep() : undefined
  await restoreInto(db, fs, { tables: ['t'], as: 'again' })
  expect(await db.listSnapshots()).toEqual([])
  expect(await keysOf(db.table('again').scan())).toEqual(['a', 'z'])
})

describe('is refused', () => {
  test('a restore over a table that exists, or of one that the backup lacks', async () => {
    const { db } = await storeWithRows('a')
    const fs = new MemoryFileSystem()
    await backUp(db, fs, TO)
    await expect(restoreInto(db, fs)).rejects.toThrow(/already exists: t.*--as/)
    await expect(restoreInto(db, fs, { tables: ['u'] })).rejects.toThrow('no table u, only: t')
    await expect(restoreInto(db, fs, { as: 'u' })).rejects.toThrow('needs one --table')
    await expect(restoreInto(db, fs, { tables: ['t'], as: 'no:t' })).rejects.toThrow('Namespace no')
  })

  test('a backup into a store, or among the backups of another', async () => {
    const [one, other] = [await storeWithRows('a'), await storeWithRows('b')]
    await expect(backUp(one.db, other.fs, ROOT)).rejects.toThrow('not a folder of backups')
    const fs = new MemoryFileSystem()
    await backUp(one.db, fs, TO)
    await expect(backUp(other.db, fs, TO)).rejects.toThrow('backups of another store')
    await expect(open(TO, { fs })).rejects.toMatchObject({ code: 'NOT_A_STORE' })
  })

  test('a damaged file, on its way out or in', async () => {
    const store = await storeWithRows('a')
    const fs = new MemoryFileSystem()
    await backUp(store.db, fs, TO)
    fs.flipByte(hfilesIn(fs)[0]!, 40)
    const target = await TestStore.open()
    await expect(restoreInto(target.db, fs)).rejects.toMatchObject({ code: 'CORRUPT' })
    expect(await target.db.listTables()).toEqual([])

    store.fs.flipByte(hfilesIn(store.fs)[0]!, 40)
    await fs.remove(hfilesIn(fs)[0]!)
    for (let i = 0; i < 2; i++) await expect(backUp(store.db, fs, TO)).rejects.toThrow('sound')
    const second = new MemoryFileSystem()
    await expect(backUp(store.db, second, TO)).rejects.toThrow(/run windrow verify/)
    await expect(readWholeFile(second, `${TO}/backups/1`)).rejects.toThrow(/backups\/1/)
  })
})

test.skipIf(!hasZooKeeper)('a busy cluster is backed up, verified and restored into', async () => {
  const { db, stop } = await startCluster(1, 2, { flushSizeBytes: 1 << 18 })
  try {
    const table = await db.createTable('t', { families: { f: {} }, splits: ['3', '6'] })
    const value = seededRandom(1).bytes(20_000)
    let written = 0
    const write = () =>
      table.put(`${written % 10}-${written}`, { 'f:q': value }).then(() => written++)
    while (written < 300) await write()
    let isBusy = true
    const writing = (async () => {
      while (isBusy) await write()
    })()
    const fs = new MemoryFileSystem()
    const verify = () => db.askMaster('repeatable', undefined, (master) => master.verify())
    const [, verdict] = await Promise.all([
      backUp(db, fs, TO),
      verify(),
      table.compact({ major: true }),
    ]).finally(() => (isBusy = false))
    await writing
    expect(verdict.problems).toEqual([])

    await restoreInto(db, fs, { tables: ['t'], as: 'copy' })
    const rows = await db.table('copy').scan().toArray()
    expect(rows.filter((row) => Number(row.keyText.slice(2)) < 300)).toHaveLength(300)
    expect(rows.every((row) => Buffer.from(value).equals(row.value('f:q')!))).toBe(true)
    expect((await verify()).problems).toEqual([])
  } finally {
    await stop()
  }
})
