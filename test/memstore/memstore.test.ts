import { expect, test } from 'vitest'
import { MutationEncoder } from '../../src/client/mutation-encoder.js'
import { ChunkPool } from '../../src/memstore/chunk-pool.js'
import { imageCursor, MemStore } from '../../src/memstore/memstore.js'
import { Cell, compareKeys } from '../../src/model/cell.js'
import type { CellCursor } from '../../src/model/cursor.js'
import { type SeededRandom, seededRandom } from '../support/random.js'

const COUNT = 12_000
const encoder = new MutationEncoder()

type Key = [row: string | Uint8Array, qualifier: string | Uint8Array, timestamp: number]

const SHAPES: Record<string, (random: SeededRandom, i: number) => Key> = {
  'binary keys': (random) => [
    random.bytes(1 + random.int(6)).map((byte) => byte & 0x81),
    random.bytes(random.int(2)),
    random.int(3),
  ],
  'rising keys': (_, i) => [String(1e6 + i), '', 1],
  'falling keys': (_, i) => [String(1e6 - i), '', 1],
  URLs: (random) => [`org.example.www/wiki/${'x'.repeat(random.int(9))}${random.int(999)}`, 'q', 1],
  'one wide row': (random) => ['row', `anchor:${random.int(1e5)}`, 1],
  'one hot cell': (random, i) => ['row', 'q', random.chance(0.5) ? i : 7],
}

function cellOf([row, qualifier, timestamp]: Key, sequenceId = 0) {
  const cells = [{ family: 'f', qualifier, timestamp, value: String(sequenceId) }]
  const { slab, start } = encoder.start().startRow(row).put(cells, {}).finish().pieces[0]!
  const cell = new Cell()
  cell.pointAtTagged(slab, start)
  cell.sequenceId = sequenceId
  return cell
}

function idsFrom(cursor: CellCursor, between = () => {}) {
  const ids: number[] = []
  for (void cursor.seek(cellOf(['\0', '', 99])); cursor.cell; void cursor.next()) {
    ids.push(Number(Buffer.from(cursor.cell.value())))
    between()
  }
  return ids
}

test.for(Object.entries(SHAPES))(
  'it sorts, seeks and keeps its read point with %s',
  ([, shape]) => {
    const random = seededRandom(1)
    const pool = new ChunkPool(0)
    const memstore = new MemStore(pool)
    const cells = Array.from({ length: COUNT }, (_, i) => cellOf(shape(random, i), i + 1))
    for (const cell of cells) memstore.add(cell, cell.sequenceId)
    cells.sort((a, b) => compareKeys(a, b) || b.sequenceId - a.sequenceId)
    const sortedIds = cells.map((cell) => cell.sequenceId)
    expect(idsFrom(imageCursor(memstore.image()))).toEqual(sortedIds)

    const cursor = memstore.cursor(COUNT)
    let lastId = COUNT
    const addAnother = () => memstore.add(cellOf(shape(random, random.int(COUNT))), ++lastId)
    expect(idsFrom(cursor, addAnother)).toEqual(sortedIds)
    for (let i = 0; i < 100; i++) {
      const key = cellOf(shape(random, random.int(COUNT)))
      const index = cells.findLastIndex((cell) => compareKeys(cell, key) < 0)
      void cursor.seekBefore(key)
      expect(cursor.cell?.sequenceId).toBe(sortedIds[index])
      void cursor.seek(key)
      expect(cursor.cell?.sequenceId).toBe(sortedIds[index + 1])
    }

    memstore.revokeAfter(COUNT)
    expect(idsFrom(memstore.cursor(lastId))).toEqual(sortedIds)
    memstore.free()
    expect(pool.usedBytes).toBe(0)
  },
)
