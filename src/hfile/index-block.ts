import { NO_BYTES, Slab } from '../model/bytes.js'
import {
  Cell,
  compareWithinRow,
  KEY_OVERHEAD_BYTES,
  LATEST_HIGH,
  LATEST_LOW,
  readUint64,
  writeUint64,
} from '../model/cell.js'
import { Block } from './block.js'
import { ByteReader } from './byte-reader.js'
import { checkKey } from './data-block.js'
import { type Extent, EXTENT_BYTES, Magic, SEPARATOR_TYPE } from './format.js'
import { int32, int64, vlong } from './numbers.js'

/*
 * An entry leads to a block. Its key is at or before the first key of that block, and at or after
 * the last key of the block before.
 *
 *   leaf or intermediate = count(4) entryOffset(4)... entryBytes(4) entry...
 *                entry   = blockOffset(8) blockSize(4) key
 *   root                 = (blockOffset(8) blockSize(4) keyLength(vlong) key)...
 *
 * A root is turned into the first form as it loads.
 */
export interface IndexEntry extends Extent {
  readonly key: Uint8Array
}

export function encodeIndexBlock(entries: readonly IndexEntry[]): Buffer {
  const start = 4 * (entries.length + 2)
  const size = entries.reduce((sum, { key }) => sum + EXTENT_BYTES + key.length, start)
  const { bytes, view } = Slab.allocate(size)
  view.setInt32(0, entries.length)
  view.setInt32(start - 4, size - start)
  let at = start
  entries.forEach((entry, i) => {
    view.setInt32(4 + 4 * i, at - start)
    writeUint64(view, at, entry.offset)
    view.setUint32(at + 8, entry.size)
    bytes.set(entry.key, at + EXTENT_BYTES)
    at += EXTENT_BYTES + entry.key.length
  })
  return bytes
}

export function encodeRootEntries(entries: readonly IndexEntry[]): Buffer {
  return Buffer.concat(
    entries.flatMap(({ offset, size, key }) => [
      int64(offset),
      int32(size),
      vlong(key.length),
      key,
    ]),
  )
}

export function parseIndexBlock(payload: ByteReader, magic: Magic): Block {
  const count = payload.uint32()
  const tableOffset = payload.skip(4 * count)
  const { slab, at, end } = payload.part(payload.uint32())
  const block = new Block(magic, slab, at, end, tableOffset, count, EXTENT_BYTES)
  if (!block.hasSoundTable())
    throw payload.damage('the entries of the index do not fit their block')
  for (let i = 0; i < count; i++) {
    const keyOffset = block.keyOffset(i)
    checkKey(payload, slab.view, keyOffset, block.entryEnd(i) - keyOffset)
  }
  return block
}

/** `toKey` makes a key of what an entry holds. */
export function parseRootEntries(
  payload: ByteReader,
  count: number,
  toKey = (stored: Uint8Array): Uint8Array => stored,
): Block {
  const entries: IndexEntry[] = []
  while (entries.length < count) {
    const [offset, size] = [payload.uint64(), payload.uint32()]
    entries.push({ offset, size, key: toKey(payload.bytes(payload.vlong())) })
  }
  const bytes = encodeIndexBlock(entries)
  const input = new ByteReader(new Slab(bytes), 0, bytes.length, payload.path, payload.fileOffset)
  return parseIndexBlock(input, Magic.rootIndex)
}

/** The key before all cells of a column or, given only a row, of that row. */
export function separatorKey(
  row: Uint8Array,
  family: Uint8Array = NO_BYTES,
  qualifier: Uint8Array = NO_BYTES,
): Buffer {
  const key = Buffer.allocUnsafe(KEY_OVERHEAD_BYTES + row.length + family.length + qualifier.length)
  key.writeUInt16BE(row.length)
  key.set(row, 2)
  key[2 + row.length] = family.length
  key.set(family, 3 + row.length)
  key.set(qualifier, 3 + row.length + family.length)
  key.writeUInt32BE(LATEST_HIGH, key.length - 9)
  key.writeUInt32BE(LATEST_LOW, key.length - 5)
  key[key.length - 1] = SEPARATOR_TYPE
  return key
}

export function childOffset(index: Block, entry: number): number {
  return readUint64(index.view, index.entryStart(entry))
}

export function childSize(index: Block, entry: number): number {
  return index.view.getUint32(index.entryStart(entry) + 8)
}

export function pointAtEntry(index: Block, entry: number, cell: Cell): Cell {
  const keyOffset = index.keyOffset(entry)
  return cell.pointAtKey(index.slab, keyOffset, index.entryEnd(entry) - keyOffset)
}

const entryKey = new Cell()

/** Whether every cell before the entry's block is below `key`. Its row is not below the key's. */
function followsOnlyLesserCells(index: Block, entry: number, key: Cell): boolean {
  if (index.compareRow(entry, key) !== 0) return false
  const order = compareWithinRow(pointAtEntry(index, entry, entryKey), key)
  // An entry that is a cell's key may have equals at the end of the block before.
  return order < 0 || (order === 0 && entryKey.type === SEPARATOR_TYPE)
}

/** The last entry before whose block all cells are below `key`. */
export function findEntry(index: Block, key: Cell): number {
  let low = index.findRow(key)
  let high = index.count
  // Few entries share a row, so the first probe is at the start.
  for (let probe = low; low < high; probe = (low + high) >> 1) {
    if (followsOnlyLesserCells(index, probe, key)) low = probe + 1
    else high = probe
  }
  return Math.max(low - 1, 0)
}
