import { describe, expect, it } from 'vitest'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { readMetadata } from '../../src/hfile/metadata.js'
import { Cell, CellType, compareKeys } from '../../src/model/cell.js'
import { COMPRESSIONS } from '../../src/model/descriptors.js'
import { seededRandom } from '../support/random.js'
import {
  fileOf,
  makeCell,
  numberedCells,
  numberedRow,
  open,
  PATH,
  randomCells,
  rowKey,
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
  it.each(Array.from({ length: 80 }, (_, i) => i))(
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
      expect(reader.cellCount).toBe(cells.length)
      expect(await scan(reader)).toEqual(cells.map(show))

      const cursor = reader.cursor({ cacheBlocks: random.int(4) > 0 })
      for (let step = 0, at = -1; step < 400; step++) {
        const near = cells[at + random.int(9) - 4]
        const key = randomKey(random, (random.int(3) && near) || random.pick(cells))
        const move = random.pick(
          cells[at] ? ['seek', 'seekBefore', 'next'] : ['seek', 'seekBefore'],
        )
        const wait = cursor[move](key)
        if (slowPercent === 0) expect(wait).toBeUndefined()
        await wait
        at = move === 'next' ? at + 1 : firstAtOrAfter(cells, key) - (move === 'seek' ? 0 : 1)
        expect(show(cursor.cell), `${move} at step ${step}`).toBe(show(cells[at]))
      }
      expect(cells.filter((cell) => !reader.mayContainRow(cell))).toEqual([])
    },
  )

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

  it.each(['none', 'lz4'])(
    'holds the largest keys under a small root, with codec %s',
    async (compression) => {
      const row = Buffer.alloc(32_767, 'r')
      const qualifier = Buffer.alloc(10 * 2 ** 20 - 40_000, 'q')
      const cells = [3n, 2n, 1n].map((timestamp) => makeCell({ row, qualifier, timestamp }))
      const bytes = await write(cells, { compression, blockSizeBytes: 16_384 })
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
    },
  )

  it('finds the first of equal keys that fill many blocks', async () => {
    const equal = Array.from({ length: 500 }, (_, i) => makeCell({ row: 'b', sequenceId: 500 - i }))
    const bytes = await write([makeCell({ row: 'a' }), ...equal], { blockSizeBytes: 16 })
    expect((await readMetadata(fileOf(bytes), PATH)).trailer.indexLevels).toBeGreaterThan(3)
    const cursor = (await open(bytes)).cursor()
    await cursor.seek(equal[250])
    expect(cursor.cell.sequenceId).toBe(500)
  })

  it('refuses cells out of order', async () => {
    await expect(write(numberedCells(2).reverse())).rejects.toThrow('in order')
    const versions = [1n, 2n].map((timestamp) => makeCell({ row: 'a', timestamp }))
    await expect(write(versions)).rejects.toThrow('in order')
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
      const { values } = (await readMetadata(fileOf(bytes), PATH)).info
      const { hasFamilyMarkers, maxSequenceId } = await open(bytes)
      const times = Buffer.concat([values.get('TIMERANGE'), values.get('EARLIEST_PUT_TS')])
      return [hasFamilyMarkers, maxSequenceId, ...[0, 8, 16].map((at) => times.readBigInt64BE(at))]
    }
    expect(await facts([put, marker])).toEqual([true, 9, 7n, put.timestamp, put.timestamp])
    expect(await facts([column])).toEqual([false, 1, 0n, 8n, 2n ** 63n - 1n])
  })

  it('skips only if none of its cells is newer', async () => {
    const cells = numberedCells(100)
    const cursor = (await open(await write(cells))).cursor()
    await cursor.seek(START)
    await cursor.skipWrittenUpTo(99, cells[50])
    expect(show(cursor.cell)).toBe(show(cells[0]))
    await cursor.skipWrittenUpTo(100, cells[50])
    expect(show(cursor.cell)).toBe(show(cells[50]))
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
