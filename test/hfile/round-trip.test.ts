import { describe, expect, it } from 'vitest'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { readMetadata } from '../../src/hfile/metadata.js'
import { Cell, CellType, compareKeys } from '../../src/model/cell.js'
import { COMPRESSIONS } from '../../src/model/descriptors.js'
import { seededRandom } from '../support/random.js'
import {
  fileOf,
  keyOfShown,
  makeCell,
  numberedCells,
  numberedRow,
  open,
  PATH,
  randomCells,
  rowKey,
  sample,
  SAMPLE_CELLS,
  SAMPLES,
  scan,
  show,
  START,
  write,
} from './support.js'

function randomKey(random, cell) {
  const key = new Cell()
  const row = Buffer.from(cell.row())
  return random.pick([
    () => key.assign(cell),
    () => key.assign(cell),
    () => key.aimAtRowOf(cell),
    () => key.aimPastRowOf(cell),
    () => key.aimPastColumnOf(cell),
    () => key.aimPastKeyOf(cell),
    () => key.aimInColumnOf(cell, 0x7fffffff, 0xffffffff),
    () => rowKey(row.subarray(0, random.int(row.length))),
    () => rowKey(Buffer.concat([row, random.bytes(1)])),
    () => rowKey(random.bytes(random.int(4))),
  ])()
}

function firstAtOrAfter(cells, key) {
  const at = cells.findIndex((cell) => compareKeys(cell, key) >= 0)
  return at < 0 ? cells.length : at
}

describe('an HFile', () => {
  it.each(Array.from({ length: 60 }, (_, i) => i))(
    'acts as a sorted array, seed %i',
    async (seed) => {
      const random = seededRandom(seed)
      const cells = randomCells(
        random,
        random.pick([1, 30, 400, 1500]),
        random.pick([1, 5, 100, 1000]),
      )
      const bytes = await write(cells, {
        blockSizeBytes: random.pick([1, 16, 64, 300, 4096, 65536]),
        compression: COMPRESSIONS[seed % 4],
        bloomFilter: random.int(4) > 0,
      })
      const slowPercent = random.pick([0, 50, 100])
      const file = fileOf(bytes, () => random.int(100) < slowPercent)
      const reader = await open(file, new BlockCache(random.pick([0, 20_000, 1e8])))
      expect(await scan(reader)).toEqual(cells.map(show))

      const newest = Math.max(...cells.map((cell) => cell.sequenceId))
      const cursor = reader.cursor({ cacheBlocks: random.int(4) > 0 })
      for (let step = 0, at = -1; step < 400; step++) {
        const near = cells[at + random.int(9) - 4]
        const key = randomKey(random, (random.int(3) && near) || random.pick(cells))
        const move = random.pick(
          cells[at] ? ['seek', 'seekBefore', 'next', 'skip'] : ['seek', 'seekBefore'],
        )
        if (move === 'skip') {
          if (compareKeys(key, cells[at]) <= 0) continue
          // It may stay put, but only for a cell that it must not pass.
          const bound = random.pick([newest - 1, newest, Infinity])
          await cursor.skipWrittenUpTo(bound, key)
          if (bound >= newest) at = firstAtOrAfter(cells, key)
          expect(show(cursor.cell), `skip at step ${step}`).toBe(show(cells[at]))
          continue
        }
        const wait = cursor[move](key)
        if (slowPercent === 0) expect(wait).toBeUndefined()
        await wait
        at = move === 'next' ? at + 1 : firstAtOrAfter(cells, key) - (move === 'seek' ? 0 : 1)
        expect(show(cursor.cell), `${move} at step ${step}`).toBe(show(cells[at]))
      }
      expect(cells.filter((cell) => !reader.mayContainRow(cell))).toEqual([])
    },
  )

  it.each(SAMPLES)('reads the stored sample %s', async (name) => {
    const reader = await open(sample(name))
    expect(await scan(reader)).toEqual(SAMPLE_CELLS)
    expect(SAMPLE_CELLS.filter((cell) => !reader.mayContainRow(keyOfShown(cell)))).toEqual([])
  })

  it('finds a column of a very wide row in one data block', async () => {
    const column = (i) => makeCell({ row: 'wide', qualifier: numberedRow(i) })
    const cells = [makeCell({ row: 'a' })]
    for (let i = 0; i < 30_000; i++) cells.push(column(2 * i))
    cells.push(makeCell({ row: 'z' }))
    const bytes = await write(cells, { blockSizeBytes: 256 })
    const file = fileOf(bytes)
    const reader = await open(file, new BlockCache(0))
    const { indexLevels } = (await readMetadata(file, PATH)).trailer
    expect(indexLevels).toBe(3)

    const random = seededRandom(1)
    for (let step = 0; step < 300; step++) {
      const i = random.int(30_000)
      const cursor = reader.cursor()
      file.reads.length = 0
      await cursor.seek(cells[i + 1])
      expect(show(cursor.cell)).toBe(show(cells[i + 1]))
      expect(file.reads).toHaveLength(indexLevels)
      await cursor.seek(column(2 * i + 1))
      expect(show(cursor.cell)).toBe(show(cells[i + 2]))
      await cursor.seekBefore(cells[i + 1])
      expect(show(cursor.cell)).toBe(show(cells[i]))
      await cursor.seek(new Cell().aimPastRowOf(cells[1]))
      expect(show(cursor.cell)).toBe(show(cells.at(-1)))
    }
  })

  it('rules out about 99 absent rows in 100 by its bloom', async () => {
    const reader = await open(await write(numberedCells(20_000, 0)))
    const absent = Array.from({ length: 20_000 }, (_, i) => rowKey(`${numberedRow(i)}x`))
    expect(absent.filter((key) => reader.mayContainRow(key)).length).toBeLessThan(300)
  })

  it.each(COMPRESSIONS)('may be empty, with codec %s', async (compression) => {
    const reader = await open(await write([], { compression }))
    const cursor = reader.cursor()
    await cursor.seekBefore(rowKey('z'))
    expect(cursor.cell).toBeUndefined()
    expect(await scan(reader)).toEqual([])
    expect(reader.mayContainRow(START)).toBe(false)
    expect(await reader.offsetOf(rowKey('z'))).toBe(0)
    expect(await reader.rowNear(0)).toBeUndefined()
  })

  it('holds the largest keys under a small root', async () => {
    const row = Buffer.alloc(32_767, 'r')
    const qualifier = Buffer.alloc(10 * 2 ** 20 - 40_000, 'q')
    const cells = [3n, 2n, 1n].map((timestamp) => makeCell({ row, qualifier, timestamp }))
    const bytes = await write(cells, { compression: 'lz4', blockSizeBytes: 16_384 })
    const { root } = await readMetadata(fileOf(bytes), PATH)
    expect(root.memoryBytes).toBeLessThan(128 * 1024)
    const cursor = (await open(bytes)).cursor()
    for (const cell of cells) {
      await cursor.seek(cell)
      expect(
        cursor.cell.slab.bytes
          .subarray(cursor.cell.offset, cursor.cell.valueEnd)
          .equals(cell.slab.bytes),
      ).toBe(true)
    }
  })

  it('finds the first of equal keys that fill many blocks', async () => {
    const equal = Array.from({ length: 500 }, (_, i) => makeCell({ row: 'b', sequenceId: 500 - i }))
    const bytes = await write([makeCell({ row: 'a' }), ...equal], { blockSizeBytes: 16 })
    expect((await readMetadata(fileOf(bytes), PATH)).trailer.indexLevels).toBeGreaterThan(3)
    const cursor = (await open(bytes)).cursor()
    await cursor.seek(equal[250])
    expect(cursor.cell.sequenceId).toBe(500)
  })

  it('refuses cells out of order', async () => {
    await expect(write(numberedCells(2).reverse())).rejects.toThrow('out of order')
    const versions = [1n, 2n].map((timestamp) => makeCell({ row: 'a', timestamp }))
    await expect(write(versions)).rejects.toThrow('out of order')
  })

  it('is appended about a megabyte at a time', async () => {
    const appends = []
    const cells = numberedCells(4000, 1000)
    const reader = await open(await write(cells, {}, appends))
    expect(appends.map(({ length }) => Math.round(length / 2 ** 20))).toEqual([1, 1, 1, 1, 0])
    expect((await scan(reader)).join() === cells.map(show).join()).toBe(true)
  })

  it('tells what its cells are', async () => {
    const put = makeCell({ row: 'a', timestamp: 2n ** 62n + 1n, sequenceId: 9 })
    const marker = makeCell({ row: 'b', timestamp: 7n, type: CellType.DeleteFamilyVersion })
    const column = makeCell({ row: 'c', timestamp: 8n, type: CellType.DeleteColumn })
    const facts = async (cells) => {
      const bytes = await write(cells)
      const { info } = await readMetadata(fileOf(bytes), PATH)
      const { values } = info
      const counts = ['DELETE_FAMILY_COUNT', 'MAX_MEMSTORE_TS_KEY'].map((key) => info.integer(key))
      const times = Buffer.concat([values.get('TIMERANGE'), values.get('EARLIEST_PUT_TS')])
      return [...counts, ...[0, 8, 16].map((at) => times.readBigInt64BE(at))]
    }
    expect(await facts([put, marker])).toEqual([1, 9, 7n, put.timestamp, put.timestamp])
    expect(await facts([column])).toEqual([0, 1, 0n, 8n, 2n ** 63n - 1n])
  })

  it.each([64, 1024])(
    'maps rows to offsets and back, with blocks of %i',
    async (blockSizeBytes) => {
      const reader = await open(await write(numberedCells(5000), { blockSizeBytes }))
      const end = await reader.offsetOf(rowKey('z'))
      expect(await reader.offsetOf(rowKey('a'))).toBe(0)
      expect(end / reader.sizeBytes).toBeGreaterThan(0.98)
      for (const share of [0, 0.1, 0.5, 0.9, 1]) {
        const offset = await reader.offsetOf(rowKey(numberedRow(share * 5000)))
        expect(offset / end).toBeCloseTo(share, 1)
        const row = Buffer.from(await reader.rowNear(offset)).toString()
        expect(Math.abs(Number(row.slice(4).padEnd(7, '0')) - share * 5000)).toBeLessThan(10)
      }
    },
  )
})
