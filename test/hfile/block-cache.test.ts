import { describe, expect, it, vi } from 'vitest'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { seededRandom } from '../support/random.js'
import { fileOf, numberedCells, open, scan, show, write } from './support.js'

const CAPACITY = 2 ** 20
const cells = numberedCells(8000, 1000)
const bytes = await write(cells, { blockSizeBytes: 16_384 })

async function get(reader, i, options?) {
  const cursor = reader.cursor(options)
  await cursor.seek(cells[i])
  return cursor.cell
}

/** How many reads of the file it takes to get those rows. */
async function readsFor(reader, file, rows, options?) {
  const before = file.reads.length
  for (const i of rows) await get(reader, i, options)
  return file.reads.length - before
}

const every = (stride, count, first = 0) =>
  Array.from({ length: count }, (_, i) => first + i * stride)

describe('the block cache', () => {
  it.each([0, 10_000, 50_000, CAPACITY])('stays within %i bytes', async (capacity) => {
    const cache = new BlockCache(capacity)
    const readers = [await open(bytes, cache), await open(bytes, cache)]
    const random = seededRandom(capacity)
    let peak = 0
    for (let step = 0; step < 2000; step++) {
      const i = random.int(random.pick([200, cells.length]))
      expect((await get(random.pick(readers), i)).sequenceId).toBe(i + 1)
      peak = Math.max(peak, cache.usedBytes)
    }
    expect(peak).toBeLessThanOrEqual(capacity)
    expect(peak).toBeGreaterThanOrEqual(capacity - 20_000)
    for (const reader of readers) await reader.close()
    expect(cache.usedBytes).toBe(0)
  })

  it.each([
    ['a scan', (reader) => scan(reader)],
    ['one get from every block', (reader) => readsFor(reader, fileOf(bytes), every(17, 470))],
    [
      'a reversed scan',
      async (reader) => {
        const cursor = reader.cursor()
        for (const cell of cells.toReversed()) await cursor.seekBefore(cell)
      },
    ],
  ])('keeps its working set through %s of a file eight times its size', async (_, sweep) => {
    const cache = new BlockCache(CAPACITY)
    const file = fileOf(bytes)
    const reader = await open(file, cache)
    const hot = every(200, 40)
    expect(await readsFor(reader, file, hot)).toBe(40)
    expect(await readsFor(reader, file, hot)).toBe(0)
    await sweep(await open(bytes, cache))
    expect(await readsFor(reader, file, hot)).toBe(0)
  })

  it('gives way to a new working set', async () => {
    const file = fileOf(bytes)
    const reader = await open(file, new BlockCache(CAPACITY))
    for (const hot of [every(100, 40), every(100, 40, 4000)]) {
      for (let round = 0; round < 8; round++) await readsFor(reader, file, hot)
      expect(await readsFor(reader, file, hot)).toBe(0)
    }
  })

  it('keeps no data of a family that asks so', async () => {
    const file = fileOf(bytes)
    expect(await readsFor(await open(file), file, [5, 5, 5], { cacheBlocks: false })).toBe(3)
  })

  it('lets gets that overlap share one read', async () => {
    const file = fileOf(bytes, () => true)
    const reader = await open(file)
    file.reads.length = 0
    const found = await Promise.all([1, 2, 3].map((i) => get(reader, i)))
    expect(found.map(show)).toEqual(cells.slice(1, 4).map(show))
    expect(file.reads).toHaveLength(1)
  })

  it('does not keep a block that arrives after its file was closed', async () => {
    const cache = new BlockCache(CAPACITY)
    const reader = await open(
      fileOf(bytes, () => true),
      cache,
    )
    await Promise.all([get(reader, 1), reader.close()])
    expect(cache.usedBytes).toBe(0)
  })

  it('does not remember a failed read', async () => {
    const file = fileOf(bytes)
    const reader = await open(file)
    vi.spyOn(file, 'read').mockRejectedValueOnce(new Error('The disk is away'))
    await expect(get(reader, 1)).rejects.toThrow('The disk is away')
    expect(show(await get(reader, 1))).toBe(show(cells[1]))
  })
})
