import { mkdir, readFile, rename, symlink } from 'node:fs/promises'
import { relative } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { VERSION } from '../../src/database/version.js'
import * as windrow from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { FakeClock } from '../support/clock.js'
import { keysOf, ROOT, temporaryFolder } from '../support/store.js'

const { LocalFileSystem, MemoryFileSystem, open } = windrow
const ONE_FAMILY = { families: { f: {} } }
const CELLS = { 'f:q': 'v' }

/** Every module is loaded anew, as by a hot reload. */
function anotherCopy() {
  vi.resetModules()
  return import('../../src/index.js')
}

async function serverIdOf(db: windrow.Database) {
  return (await db.status()).servers[0]!.id
}

test('every spelling of a new folder, opened at once, is one store until its last handle closes', async () => {
  const parent = await temporaryFolder()
  await symlink(parent, `${parent}/link`)
  const folder = `${parent}/data`
  const [last, ...others] = await Promise.all([
    ...[folder, `${folder}/`, relative('.', folder), `${parent}/link/data`].map((at) => open(at)),
    open(folder, { fs: new LocalFileSystem() }),
  ])
  const id = await serverIdOf(last!)
  await last!.createTable('t', ONE_FAMILY)
  for (const [i, db] of others.entries()) {
    await db.table('t').put(`r${i}`, CELLS)
    await Promise.all([db.close(), db.close()])
    await expect(db.listTables()).rejects.toMatchObject({ code: 'CLOSED' })
  }
  expect(await last!.table('t').count()).toBe(4)
  await last!.close()
  await using reopened = await open(folder)
  expect(await serverIdOf(reopened)).not.toBe(id)
})

test('an open waits for the last handle to close, and may then change the settings', async () => {
  const folder = await temporaryFolder()
  let db = await open(folder)
  await db.createTable('t', ONE_FAMILY)
  for (let i = 1; i <= 5; i++) {
    await db.table('t').put(`r${i}`, CELLS, { durability: 'SKIP_WAL' })
    const closed = db.close()
    db = await open(folder, { blockCacheBytes: i, lockWaitMs: 0 })
    await closed
    expect(await db.table('t').count()).toBe(i)
  }
  await db.close()
})

test('stores in memory, and on different filesystems, are not shared', async () => {
  const fs = new MemoryFileSystem()
  const all = await Promise.all([
    open('memory:'),
    open('memory:'),
    open(ROOT, { fs: new MemoryFileSystem() }),
    open(ROOT, { fs }),
    open(`${ROOT}/`, { fs }),
  ])
  const ids = await Promise.all(all.map(serverIdOf))
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 2, 3, 3])
  await Promise.all(all.map((db) => db.close()))
})

test('a setting that differs is refused by name, and one that is left out is not', async () => {
  const folder = await temporaryFolder()
  await using first = await open(folder, { blockCacheBytes: 1000 })
  await expect(open(folder, { blockCacheBytes: 2000 })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining('open in this process with blockCacheBytes 1000, not 2000'),
  })
  await expect(open(folder, { clock: new FakeClock() })).rejects.toThrow('with clock')
  for (const options of [{}, { blockCacheBytes: 1000, onError() {} }]) {
    await using db = await open(folder, options)
    expect(await serverIdOf(db)).toBe(await serverIdOf(first))
  }
})

test('an open that fails leaves nothing behind for the next', async () => {
  const fs = new MemoryFileSystem()
  vi.spyOn(fs, 'list').mockRejectedValueOnce(new Error('not yet mounted'))
  const [failed, opened] = [open(ROOT, { fs }), open(ROOT, { fs })]
  await expect(failed).rejects.toThrow('not yet mounted')
  await using db = await opened
  expect(await db.listTables()).toEqual([])
})

test('a new folder in the place of an open one is not taken for it', async () => {
  const folder = `${await temporaryFolder()}/data`
  await using _db = await open(folder)
  await rename(folder, `${folder}-old`)
  await mkdir(folder)
  await expect(open(folder)).rejects.toThrow('was removed or replaced')
  await rename(`${folder}-old`, folder)
})

test('a handle that closes flushes what has skipped the log, and nothing else', async () => {
  const fs = new MemoryFileSystem()
  await using kept = await open(ROOT, { fs })
  const create = vi.spyOn(fs, 'create')
  const flushed = () => create.mock.calls.filter(([path]) => isHFile(path)).length
  for (const name of ['logged', 'asked', 'dropped', 'split'])
    await kept.createTable(name, ONE_FAMILY)
  await kept.createTable('loaded', { ...ONE_FAMILY, durability: 'SKIP_WAL' })

  const careful = await open(ROOT, { fs })
  await careful.table('logged').put('r', CELLS)
  await careful.close()
  expect(flushed()).toBe(0)

  const hasty = await open(ROOT, { fs })
  for (const name of ['asked', 'dropped', 'split'])
    await hasty.table(name).put('r', CELLS, { durability: 'SKIP_WAL' })
  await hasty.table('loaded').put('r', CELLS)
  await hasty.alterTable('loaded', { durability: 'FSYNC_WAL' })
  await hasty.disableTable('loaded')
  await hasty.dropTable('dropped')
  await hasty.table('split').split('m')
  await hasty.close()

  await using after = await open(ROOT, { fs: fs.afterProcessCrash() })
  await after.enableTable('loaded')
  for (const name of ['logged', 'asked', 'split', 'loaded'])
    expect(await keysOf(after.table(name).scan()), name).toEqual(['r'])
})

test('background failures go to each open handle that asked for them', async () => {
  const fs = new MemoryFileSystem()
  const [closed, shared, own] = [vi.fn(), vi.fn(), vi.fn()]
  const [first, ...others] = await Promise.all(
    [closed, shared, shared, own].map((onError) =>
      open(ROOT, { fs, onError, flushSizeBytes: 1024 }),
    ),
  )
  await first!.close()
  const table = await others[0]!.createTable('t', ONE_FAMILY)
  await table.put('small', CELLS)
  vi.spyOn(fs, 'create').mockRejectedValueOnce(new Error('no room'))
  await table.put('large', { 'f:q': 'v'.repeat(100_000) })
  await vi.waitUntil(() => own.mock.calls.length > 0)
  expect([closed, shared, own].map(({ mock }) => mock.calls.length)).toEqual([0, 1, 1])
  await Promise.all(others.map((db) => db.close()))
})

test('handles share a port, which closes with the last that listens on it', async () => {
  const fs = new MemoryFileSystem()
  await using silent = await open(ROOT, { fs })
  const free = await silent.listen({ port: 0 })
  await free.close()
  const port = Number(new URL(free.url).port)
  const [old, reloaded] = [await open(ROOT, { fs }), await open(ROOT, { fs })]
  await Promise.all([old.listen({ port }), reloaded.listen({ port })])
  await expect(silent.listen({ port, requireToken: true })).rejects.toThrow('Cannot listen')
  await old.close()
  await using remote = await open(free.url)
  expect(await serverIdOf(remote)).toBe(await serverIdOf(silent))
  await reloaded.close()
  await expect(open(free.url)).rejects.toMatchObject({ code: 'UNAVAILABLE' })
})

describe('another copy of the module', () => {
  test('shares the store, outlives the first, and knows its errors', async () => {
    const folder = await temporaryFolder()
    const first = await open(folder)
    await (await first.createTable('t', ONE_FAMILY)).put('a', CELLS)
    const copy = await anotherCopy()
    expect(copy.StateError).not.toBe(windrow.StateError)
    await using db = await copy.open(folder)
    expect(await serverIdOf(db)).toBe(await serverIdOf(first))
    await first.close()

    const table = db.table('t')
    await table.put('b', CELLS)
    // The store's REGION_MOVED must be understood by this copy's client.
    await using third = await open(folder)
    await third.table('t').split('b')
    expect(await table.increment('b', 'f:n', 2n)).toBe(2n)
    expect(await keysOf(table.scan({ filter: copy.filters.prefix('a') }))).toEqual(['a'])

    const error = await db.createTable('t', ONE_FAMILY).catch((thrown) => thrown)
    for (const { WindrowError, StateError, InputError } of [windrow, copy]) {
      const classes = [Error, WindrowError, StateError, InputError, class extends StateError {}]
      expect(classes.map((each) => error instanceof each)).toEqual([true, true, true, false, false])
    }
  })

  test('of another version is refused, naming both', async () => {
    const folder = await temporaryFolder()
    await using _db = await open(folder)
    vi.doMock('../../src/database/version.js', () => ({ VERSION: '99.0.0' }))
    onTestFinished(() => vi.doUnmock('../../src/database/version.js'))
    await expect((await anotherCopy()).open(folder)).rejects.toMatchObject({
      code: 'LOCKED',
      message: expect.stringContaining(`in Windrow ${VERSION}, and this is Windrow 99.0.0`),
    })
  })

  test("goes by the package's version", async () => {
    const manifest = await readFile(new URL('../../package.json', import.meta.url), 'utf8')
    expect(VERSION).toBe(JSON.parse(manifest).version)
  })
})
