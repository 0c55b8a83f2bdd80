import { execFileSync } from 'node:child_process'
import * as disk from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { fileSystemAt } from '../../src/fs/by-url.js'
import { fdatasync, syncPath, write } from '../../src/fs/descriptors.js'
import { readWholeFile } from '../../src/fs/file-system.js'
import { LocalFileSystem } from '../../src/fs/local.js'

// The real calls, watched, so that tests can see syncs and fail them.
vi.mock('../../src/fs/descriptors.js', { spy: true })
vi.mock('node:fs', async (original) => {
  const real = await original<typeof disk>()
  return { ...real, writeSync: vi.fn(real.writeSync) }
})
const realWrite = (await vi.importActual<typeof disk>('node:fs')).writeSync as (...args) => number
const writeSync = vi.mocked(disk.writeSync as typeof realWrite)

const scratch = disk.realpathSync(disk.mkdtempSync(`${tmpdir()}/windrow-local-`))
afterAll(() => disk.rmSync(scratch, { recursive: true }))

let fs: LocalFileSystem
let root: string
beforeEach(() => {
  vi.resetAllMocks()
  fs = new LocalFileSystem()
  root = disk.mkdtempSync(`${scratch}/`)
})

const X = Buffer.from('x')
const osError = (code: string) =>
  Object.assign(new Error(`${code}: cause`), { code, errno: -constants.errno[code] })

/** The paths under the root that were synced since the last look. */
function synced() {
  const paths = vi.mocked(syncPath).mock.calls.map(([path]) => path)
  vi.mocked(syncPath).mockClear()
  return paths
    .filter((path) => path.startsWith(root))
    .map((path) => path.replace(root, '.'))
    .sort()
}

describe('names', () => {
  test('are synced up the chain once, even if the directories were there', async () => {
    disk.mkdirSync(`${root}/a/b`, { recursive: true })
    const log = await fs.create(`${root}/a/b/log`, 'log')
    await log.sync()
    expect(synced()).toEqual(['.', './a', './a/b'])
    await log.sync()
    expect(synced()).toEqual([])
    await log.close()
    await fs.createIfAbsent(`${root}/a/b/file`, X)
    expect(synced()).toEqual(['./a/b'])
  })

  test('are synced again in a directory that was removed', async () => {
    await fs.createIfAbsent(`${root}/a/file`, X)
    await fs.remove(`${root}/a`)
    synced()
    await fs.createIfAbsent(`${root}/a/file`, X)
    expect(synced()).toEqual(['.', './a'])
  })

  test('are synced by the loser of a name, and by whoever recovers a log', async () => {
    disk.writeFileSync(`${root}/file`, X)
    await fs.createIfAbsent(`${root}/file`, X)
    expect(synced()).toEqual(['.', './file'])
    await (await fs.recoverLog(`${root}/file`)).close()
    expect(synced()).toEqual(['.', './file'])
  })

  test('are not durable for any racing caller while a parent cannot be synced', async () => {
    vi.mocked(syncPath).mockImplementation(async (path) => {
      if (path === root) throw osError('EIO')
    })
    const publish = (name) => fs.createIfAbsent(`${root}/a/${name}`, X).catch((error) => error.code)
    expect(await Promise.all([1, 2, 3].map(publish))).toEqual(['IO_ERROR', 'IO_ERROR', 'IO_ERROR'])
    vi.mocked(syncPath).mockReset()
    expect(await publish(4)).toBe(true)
    expect(synced()).toContain('.')
  })
})

test('a file whose draft cannot be synced is not published', async () => {
  vi.mocked(fdatasync).mockRejectedValueOnce(osError('EDQUOT'))
  await expect(fs.createIfAbsent(`${root}/file`, X)).rejects.toMatchObject({
    code: 'DISK_FULL',
    message: `Cannot create ${root}/file: EDQUOT: disk quota exceeded`,
  })
  expect(disk.readdirSync(root)).toEqual([])
})

test('drafts are hidden, and removed once stale by a process that writes', async () => {
  for (const name of ['old', 'new']) disk.writeFileSync(`${root}/.windrow-draft-${name}`, X)
  disk.utimesSync(`${root}/.windrow-draft-old`, 1, 1)
  expect(await fs.list(root)).toEqual([])
  expect(disk.readdirSync(root)).toHaveLength(2)
  await fs.createIfAbsent(`${root}/file`, X)
  await fs.list(root)
  expect(disk.readdirSync(root).sort()).toEqual(['.windrow-draft-new', 'file'])
})

test('short writes are finished, and a full disk is named', async () => {
  const file = await fs.create(`${root}/file`, 'table')
  writeSync.mockImplementation((fd, bytes, offset, _, at) => {
    if (at === 6) throw osError('ENOSPC')
    return realWrite(fd, bytes, offset, 1, at)
  })
  await file.append(Buffer.from('abcd'))
  expect(() => file.append(Buffer.from('efgh'))).toThrow(
    expect.objectContaining({ code: 'DISK_FULL', message: expect.stringContaining(root) }),
  )
  await file.close()
  expect(String(await readWholeFile(fs, `${root}/file`))).toBe('abcdef')
})

describe('a log', () => {
  async function zerosAfter(syncs: number, appendBytes: number) {
    const path = `${root}/${syncs}-${appendBytes}`
    const log = await fs.create(path, 'log')
    for (let i = 0; i < syncs; i++) {
      await log.append(Buffer.alloc(appendBytes, 1))
      await log.sync()
    }
    const zeros = disk.statSync(path).size - syncs * appendBytes
    await log.close()
    expect(disk.readFileSync(path).equals(Buffer.alloc(syncs * appendBytes, 1))).toBe(true)
    return zeros
  }

  test('is zeroed ahead only after many small syncs', async () => {
    expect(await zerosAfter(3, 100)).toBe(0)
    expect(await zerosAfter(20, 300_000)).toBe(0)
    expect(await zerosAfter(60, 1000)).toBeGreaterThan(0)
  })

  test('goes on when there is no room for zeros', async () => {
    writeSync.mockImplementation((fd, bytes, ...rest) => {
      if (bytes[0] === 0) throw osError('ENOSPC')
      return realWrite(fd, bytes, ...rest)
    })
    expect(await zerosAfter(40, 100)).toBe(0)
  })

  test('never retries a failed sync, and writes what it dropped again for recovery', async () => {
    const log = await fs.create(`${root}/log`, 'log')
    await log.append(Buffer.from('safe'))
    await log.sync()
    await log.append(Buffer.from('unsure'))
    vi.mocked(fdatasync).mockRejectedValueOnce(osError('EIO'))
    await expect(log.sync()).rejects.toMatchObject({ code: 'IO_ERROR' })
    await expect(log.sync()).rejects.toMatchObject({ code: 'IO_ERROR' })
    await log.close()
    expect(vi.mocked(write).mock.calls.map((call) => call.slice(3))).toEqual([[6, 4]])
    expect(disk.readFileSync(`${root}/log`, 'utf8')).toBe('safeunsure')
  })
})

test("a table's sync fails if writing back failed earlier", async () => {
  const table = await fs.create(`${root}/table`, 'table')
  vi.mocked(fdatasync).mockRejectedValueOnce(osError('EIO'))
  await table.append(Buffer.alloc(5_000_000))
  expect(fdatasync).toHaveBeenCalledOnce()
  await expect(table.sync()).rejects.toMatchObject({ code: 'IO_ERROR' })
  await table.close()
})

test.each([100, 2_000_000])('a read of %i bytes that falls short is corruption', async (size) => {
  disk.writeFileSync(`${root}/file`, Buffer.alloc(size))
  const reader = await fs.open(`${root}/file`)
  disk.truncateSync(`${root}/file`, 40)
  await expect(async () => reader.read(Buffer.alloc(size), 0)).rejects.toMatchObject({
    name: 'CorruptionError',
    message: expect.stringContaining(`${root}/file is damaged at offset 40`),
  })
  await reader.close()
})

test.each([1024, 128])('reads 700 files at once with a limit of %i descriptors', (limit) => {
  const script = fileURLToPath(new URL('many-readers.ts', import.meta.url))
  const command = [process.execPath, '--import', 'tsx', script, root]
  const output = execFileSync('sh', ['-c', `ulimit -n ${limit} && exec "$@"`, 'sh', ...command])
  const { right, held, left } = JSON.parse(String(output))
  expect(right).toBe(1480)
  expect(held).toBeLessThan(600)
  expect(left).toBeLessThan(60)
})

test('a worker finds the filesystem by its URL', () => {
  expect(fileSystemAt(fs.url!)).toBeInstanceOf(LocalFileSystem)
  expect(() => fileSystemAt('ftp:')).toThrow('"ftp:"')
})
