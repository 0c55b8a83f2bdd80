import { mkdir, readdir, writeFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { type FileSystem, LocalFileSystem, open } from '../../src/index.js'
import { encodeValue } from '../../src/fs/stored-value.js'
import { isHFile } from '../../src/region/layout.js'
import { temporaryFolder } from '../support/store.js'

const ONE_FAMILY = { families: { f: {} } }

/** A whole back end in a few lines, as a user might write over an object store. */
function mapFileSystem(files: Map<string, Buffer>): FileSystem {
  const openFile = async (path: string) => {
    const bytes = files.get(path)
    if (!bytes) throw Object.assign(new Error('no such object'), { code: 'ENOENT' })
    const read = (target: Uint8Array, at: number) => void bytes.copy(target, 0, at)
    return { size: bytes.length, read, close: async () => {} }
  }
  const under = (folder: string) =>
    [...files.keys()].filter((path) => path.startsWith(`${folder}/`))
  return {
    lockFolder: () => undefined,
    open: openFile,
    recoverLog: openFile,
    async create(path) {
      files.set(path, Buffer.alloc(0))
      const append = (bytes: Uint8Array) =>
        void files.set(path, Buffer.concat([files.get(path)!, bytes]))
      return { append, sync: async () => {}, close: async () => {} }
    },
    createIfAbsent: async (path, bytes) =>
      !files.has(path) && !!files.set(path, Buffer.from(bytes)),
    async list(folder) {
      const names = new Set(
        under(folder).map((path) => path.slice(folder.length + 1).split('/')[0]!),
      )
      return Array.from(names, (name) => ({ name, isDirectory: !files.has(`${folder}/${name}`) }))
    },
    async remove(path) {
      for (const each of [path, ...under(path)]) files.delete(each)
    },
  }
}

test("a store runs on a user's own filesystem, whose errors reach the caller typed", async () => {
  const files = new Map<string, Buffer>()
  const fs = mapFileSystem(files)
  const first = await open('bucket/store', { fs })
  const table = await first.createTable('t', ONE_FAMILY)
  await table.put('flushed', { 'f:': '1' })
  await table.compact({ major: true })
  await table.put('logged', { 'f:': '2' })

  await using second = await open('bucket/store', { fs: mapFileSystem(new Map(files)) })
  expect(await second.table('t').count()).toBe(2)

  fs.createIfAbsent = () => Promise.reject(new Error('the bucket is gone'))
  const failure = {
    name: 'StorageError',
    code: 'IO_ERROR',
    message: expect.stringContaining('the bucket is gone'),
  }
  await expect(first.close()).rejects.toMatchObject(failure)
})

test('what a subclass of the local filesystem overrides holds for large flushes too', async () => {
  const created: string[] = []
  class Watched extends LocalFileSystem {
    override create(...args: Parameters<FileSystem['create']>) {
      created.push(args[0])
      return super.create(...args)
    }
  }
  await using db = await open(await temporaryFolder(), { fs: new Watched() })
  const table = await db.createTable('t', ONE_FAMILY)
  await table.put('r', { 'f:': new Uint8Array(5 << 20) })
  await table.flush()
  expect(created.filter(isHFile)).toHaveLength(1)
})

test('a folder that holds something else is refused and left alone', async () => {
  const folder = await temporaryFolder()
  await writeFile(`${folder}/thesis.tex`, 'my life')
  await expect(open(folder)).rejects.toMatchObject({
    code: 'NOT_A_STORE',
    message: expect.stringContaining('thesis.tex'),
  })
  expect(await readdir(folder)).toEqual(['thesis.tex'])
  await expect(open(`${folder}/thesis.tex`)).rejects.toThrow(/thesis\.tex.*not a directory/)
})

test('a store of a newer format is refused and left alone', async () => {
  const folder = await temporaryFolder()
  await mkdir(`${folder}/catalog`)
  await writeFile(`${folder}/catalog/0000000001`, encodeValue({ magic: 'WCAT', version: 2 }, {}))
  await expect(open(folder)).rejects.toMatchObject({ code: 'UNSUPPORTED_FORMAT' })
  expect(await readdir(folder, { recursive: true })).toEqual(['catalog', 'catalog/0000000001'])
})

test('names that differ only in case or in odd characters get folders of their own', async () => {
  const parent = await temporaryFolder()
  const names = ['a.b', 'a_b', 'A_B', 'ns:t', 'ns_t', 'é', 'catalog', 'x'.repeat(255)]
  const families = { F: {}, f: {}, 'a b': {}, 'a..': {}, '*?': {} }
  const db = await open(`${parent}/store`)
  await db.createNamespace('ns')
  for (const name of names) {
    const cells = Object.keys(families).map((family) => ({
      family,
      qualifier: '',
      value: name + family,
    }))
    await (await db.createTable(name, { families })).put('r', cells)
  }
  await db.close()

  const paths = (await readdir(parent, { recursive: true })).map((path) => path.toLowerCase())
  expect(new Set(paths).size).toBe(paths.length)
  expect(paths.filter((path) => !/^store(\/[\w.-]+)*$/.test(path))).toEqual([])
  await using reopened = await open(`${parent}/store`)
  for (const name of names) {
    const row = (await reopened.table(name).get('r'))!
    for (const family of Object.keys(families)) expect(row.text(`${family}:`)).toBe(name + family)
  }
})

test.for([
  ['', {}, 'must not be empty'],
  [':memory:', {}, "or 'memory:'"],
  ['http://localhost', {}, 'Cannot open'],
  ['memory:', { cacheSize: 1 }, "Unknown option 'cacheSize'"],
  ['memory:', { memstoreBytes: '1G' }, 'memstoreBytes must be an integer'],
  ['memory:', { lockWaitMs: -1 }, 'lockWaitMs must be an integer'],
  ['memory:', { fs: {} }, 'fs.lockFolder must be a function'],
] as const)('open(%j, %j) is refused', async ([location, options, message]) => {
  await expect(open(location, options as never)).rejects.toThrow(message)
})

test('closing finishes the writes under way, and refuses later calls', async () => {
  const folder = await temporaryFolder()
  const db = await open(folder)
  const table = await db.createTable('t', ONE_FAMILY)
  const writes = Array.from({ length: 100 }, (_, i) => table.put(`r${i}`, { 'f:': '' }))
  await Promise.all([db.close(), db.close(), ...writes])
  for (const call of [table.get('r'), table.put('r', { 'f:': '' }), db.listTables()]) {
    await expect(call).rejects.toMatchObject({ code: 'CLOSED' })
  }
  await using reopened = await open(folder)
  expect(await reopened.table('t').count()).toBe(100)
})
