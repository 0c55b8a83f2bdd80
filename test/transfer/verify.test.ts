import { expect, test } from 'vitest'
import { Catalog } from '../../src/catalog/catalog.js'
import { readWholeFile } from '../../src/fs/file-system.js'
import { checkHFile } from '../../src/hfile/check.js'
import { MemoryFileSystem } from '../../src/index.js'
import { verifyStore } from '../../src/master/verification.js'
import { Tokens } from '../../src/rpc/tokens.js'
import { makeCell, numberedCells, write } from '../hfile/support.js'
import { seededRandom } from '../support/random.js'
import { hfilesIn, ROOT, TestStore } from '../support/store.js'

/** What a killed store leaves: files that are flushed, one that only a snapshot has, and a log. */
async function remains() {
  const store = await TestStore.withTable({ splits: ['m'] })
  await new Tokens(store.fs, ROOT).create('', [{ right: 'read', scope: '*' }])
  for (const row of ['a', 'z']) await store.table.put(row, { 'f:q': row })
  await store.db.createSnapshot('t', 's')
  await store.table.put('b', { 'f:q': 'b' })
  await store.table.compact({ major: true })
  await store.table.split('b')
  for (const row of ['c', 'd']) await store.table.put(row, { 'f:q': row })
  return store.fs.afterProcessCrash()
}

test('a sound store passes, and is only read', async () => {
  const fs = await remains()
  const calls = new Set<string>()
  fs.intercept = ({ name }) => void calls.add(name)
  expect(await verifyStore(fs, ROOT)).toMatchObject({ fileCount: 4, problems: [] })
  expect([...calls].filter((name) => name !== 'close').sort()).toEqual(['list', 'open', 'read'])
})

test('each file that is damaged or missing is named', async () => {
  const sound = await remains()
  // Region 3 has been split, and its folder stays only for its HFiles.
  const paths = sound.paths().filter((path) => !/\.regioninfo|has-\d+$|3\/\.manifest/.test(path))
  expect(paths.length).toBeGreaterThan(10)
  for (const path of paths) {
    const fs = sound.afterProcessCrash()
    fs.flipByte(path, 9)
    expect((await verifyStore(fs, ROOT)).problems, path).toEqual([expect.stringContaining(path)])
    if (/tokens|catalog/.test(path)) continue
    await fs.remove(path)
    expect((await verifyStore(fs, ROOT)).problems, path).toHaveLength(1)
  }
})

test('a gap between regions is found, and a catalog that is older than the data', async () => {
  const fs = await remains()
  const catalog = (await Catalog.read(fs, ROOT))!
  const { table, regions } = catalog.table('t')
  await catalog.putTable({ table, regions: regions.slice(1) })
  await fs.createIfAbsent(`${ROOT}/data/t-900/901/.regioninfo`, Buffer.of(1))
  expect((await verifyStore(fs, ROOT)).problems).toEqual([
    expect.stringContaining('901 is newer than the catalog'),
    'The regions of table t leave a gap or overlap',
  ])
})

test('a folder that is no store is an error', async () => {
  await expect(verifyStore(new MemoryFileSystem(), ROOT)).rejects.toMatchObject({
    code: 'NOT_A_STORE',
  })
})

test('files that a running store replaces meanwhile are no problem', async () => {
  const store = await TestStore.withTable()
  await store.table.put('a', { 'f:q': 'a' })
  await store.table.flush()
  const [first] = hfilesIn(store.fs)
  store.fs.intercept = ({ path }) => {
    if (path !== first) return undefined
    store.fs.intercept = undefined
    return store.table.compact({ major: true })
  }
  expect(await verifyStore(store.fs, ROOT)).toMatchObject({ fileCount: 1, problems: [] })
  expect(hfilesIn(store.fs)).not.toContain(first)
})

test("a dropped family's files are missed neither by a check nor by a sweep", async () => {
  const store = await TestStore.withTable({ families: { f: {}, g: {} } })
  await store.table.put('a', { 'f:q': 'a', 'g:q': 'a' })
  await store.db.createSnapshot('t', 's')
  await store.db.alterTable('t', { families: { g: null } })
  for (const name of ['s', 'again']) {
    if (name !== 's') await store.db.createSnapshot('t', name)
    await store.db.deleteSnapshot(name)
    await store.table.compact()
  }
  expect(hfilesIn(store.fs)).toHaveLength(1)
  expect((await verifyStore(store.fs, ROOT)).problems).toEqual([])
})

test('a flipped byte anywhere in an HFile is found', async () => {
  const random = seededRandom(1)
  const fs = new MemoryFileSystem()
  await fs.createIfAbsent('/file', await write([...numberedCells(3000, 1), makeCell({ row: 'z' })]))
  const size = await checkHFile(fs, '/file')
  expect(size).toBe((await readWholeFile(fs, '/file')).length)
  for (let i = 0; i < 150; i++) {
    // The index and the bloom are at the end. The last byte of all is a minor version, which may be lower.
    const offset = i % 2 ? random.int(size - 4) : size - 4096 - random.int(6000)
    const damaged = fs.afterProcessCrash()
    damaged.flipByte('/file', offset)
    await expect(checkHFile(damaged, '/file'), `offset ${offset}`).rejects.toThrow('/file')
  }
})
