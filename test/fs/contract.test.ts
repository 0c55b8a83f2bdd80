import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { afterAll, beforeEach, describe, expect, test } from 'vitest'
import { type FileSystem, readWholeFile } from '../../src/fs/file-system.js'
import { LocalFileSystem } from '../../src/fs/local.js'
import { MemoryFileSystem } from '../../src/fs/memory.js'
import { seededRandom } from '../support/random.js'

const scratch = mkdtempSync(`${tmpdir()}/windrow-fs-`)
afterAll(() => rmSync(scratch, { recursive: true }))

describe.each([
  ['local', () => new LocalFileSystem()],
  ['memory', () => new MemoryFileSystem()],
])('the %s filesystem', (_, make) => {
  let fs: FileSystem
  let root: string
  beforeEach(() => {
    fs = make()
    root = `${mkdtempSync(`${scratch}/`)}/store`
  })

  const put = (name, text = 'x') => fs.createIfAbsent(`${root}/${name}`, Buffer.from(text))
  const text = async (name) => String(await readWholeFile(fs, `${root}/${name}`))
  const names = async (directory = '') =>
    (await fs.list(root + directory)).map((e) => e.name + (e.isDirectory ? '/' : '')).sort()

  test.each(['log', 'table'] as const)('reads back any range of a %s', async (use) => {
    const random = seededRandom(1)
    const whole = Buffer.from(random.bytes(400_000))
    const writer = await fs.create(`${root}/a/b/file`, use)
    for (let at = 0; at < whole.length;) {
      const piece = Buffer.from(whole.subarray(at, at + random.pick([0, 1, 300, 5000, 70_000])))
      await writer.append(piece)
      piece.fill(0)
      at += piece.length
      if (use === 'log') await writer.sync()
    }
    await writer.sync()
    await writer.close()

    const reader = await fs.open(`${root}/a/b/file`)
    expect(reader.size).toBe(whole.length)
    const reads = Array.from({ length: 100 }, async () => {
      const start = random.int(whole.length)
      const target = Buffer.alloc(random.int(whole.length - start + 1) + 3).subarray(3)
      await reader.read(target, start)
      expect(target.equals(whole.subarray(start, start + target.length))).toBe(true)
    })
    await reader.close()
    await Promise.all(reads)
  })

  test('stores a table of many megabytes, from shared memory too', async () => {
    const piece = new Uint8Array(new SharedArrayBuffer(1_000_003))
    const writer = await fs.create(`${root}/big`, 'table')
    for (let i = 0; i < 14; i++) await writer.append(piece.fill(i))
    await writer.sync()
    await writer.close()
    const expected = Array.from({ length: 14 }, (_, i) => Buffer.alloc(piece.length, i))
    expect((await readWholeFile(fs, `${root}/big`)).equals(Buffer.concat(expected))).toBe(true)
  })

  test('stores an empty file', async () => {
    expect(await put('empty', '')).toBe(true)
    expect(await text('empty')).toBe('')
  })

  test('never overwrites a file', async () => {
    await put('file', 'first')
    await expect(fs.create(`${root}/file`, 'table')).rejects.toMatchObject({ code: 'IO_ERROR' })
    expect(await put('file', 'second')).toBe(false)
    await expect(put('file/under')).rejects.toMatchObject({ code: 'IO_ERROR' })
    expect(await text('file')).toBe('first')
  })

  test('lets exactly one of many racing callers publish', async () => {
    const won = await Promise.all(Array.from({ length: 40 }, (_, i) => put('x/y/1', `by ${i}`)))
    expect(won.filter(Boolean)).toHaveLength(1)
    expect(await text('x/y/1')).toBe(`by ${won.indexOf(true)}`)
    expect(await names('/x/y')).toEqual(['1'])
  })

  test('names a file that is missing', async () => {
    await put('directory/file')
    for (const path of [`${root}/none`, `${root}/no/none`, `${root}/directory`]) {
      const notFound = { code: 'FILE_NOT_FOUND', message: expect.stringContaining(path) }
      await expect(fs.open(path)).rejects.toMatchObject(notFound)
      await expect(fs.recoverLog(path)).rejects.toMatchObject(notFound)
    }
  })

  test('recovers a log that was never closed, followed by nothing but zeros', async () => {
    const writer = await fs.create(`${root}/log`, 'log')
    for (let i = 0; i < 40; i++) {
      await writer.append(Buffer.from('synced'))
      await writer.sync()
    }
    await writer.append(Buffer.from('not synced'))
    const log = await fs.recoverLog(`${root}/log`)
    const found = Buffer.alloc(log.size, 1)
    await log.read(found, 0)
    const expected = Buffer.alloc(Math.max(log.size, 250))
    expected.write(`${'synced'.repeat(40)}not synced`)
    expect(found.equals(expected)).toBe(true)
    await log.close()
    await writer.close()
  })

  test('lists what is directly in a directory, and no empty ones', async () => {
    expect(await names()).toEqual([])
    await Promise.all(['a', '.hidden', 'd/e/f', 'd2/g'].map((name) => put(name)))
    expect(await names()).toEqual(['.hidden', 'a', 'd/', 'd2/'])
    expect(await names('/d')).toEqual(['e/'])
    await fs.remove(`${root}/d/e/f`)
    expect(await names()).toEqual(['.hidden', 'a', 'd2/'])
    await expect(names('/a')).rejects.toMatchObject({ code: 'IO_ERROR' })
  })

  test('removes files, trees and nothing, and frees their names', async () => {
    await Promise.all(['a', 'd/e/f', 'd/g', 'd2/g'].map((name) => put(name)))
    for (const name of ['a', 'd', 'none', 'no/none']) await fs.remove(`${root}/${name}`)
    expect(await names()).toEqual(['d2/'])
    expect(await put('d/e/f', 'again')).toBe(true)
    expect(await text('d/e/f')).toBe('again')
  })

  test('refuses use after close', async () => {
    const writer = await fs.create(`${root}/file`, 'log')
    await writer.close()
    expect(() => writer.append(Buffer.from('x'))).toThrow('closed')
    await expect(writer.sync()).rejects.toThrow('closed')
    const reader = await fs.open(`${root}/file`)
    await reader.close()
    expect(() => reader.read(Buffer.alloc(0), 0)).toThrow('closed')
  })
})
