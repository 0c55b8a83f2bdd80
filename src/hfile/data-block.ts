import { copyBytes } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { type Cell, KEY_OVERHEAD_BYTES, LENGTHS_BYTES, TAGS_LENGTH_BYTES } from '../model/cell.js'
import { Block } from './block.js'
import type { ByteReader } from './byte-reader.js'
import { Magic } from './format.js'
import { MAX_VLONG_BYTES, readVlong, vlongBytes, writeVlong } from './numbers.js'

/*
 * A data block is HBase's ROW_INDEX_V1 with tags and sequence ids. Blocks in any other form are
 * turned into this one as they load.
 *
 *   encodingId(2) cell... rowCount(4) rowOffset(4)... cellBytes(4)
 *   cell = a packed cell with tags (model/cell.ts), then its sequence id as a vlong
 */
export const ROW_INDEX_ENCODING = 'ROW_INDEX_V1'
export const ROW_INDEX_ID = 7
export const ENCODING_ID_BYTES = 2

export class DataBlockBuilder {
  private readonly out: CellWriter
  /** The first `rowCount` are in use. */
  private readonly rowOffsets: number[] = []
  private rowCount = 0

  constructor(expectedBytes: number) {
    this.out = new CellWriter(expectedBytes)
    this.out.skip(ENCODING_ID_BYTES)
    this.out.slab.view.setUint16(0, ROW_INDEX_ID)
  }

  get isEmpty(): boolean {
    return this.rowCount === 0
  }

  get sizeBytes(): number {
    return this.out.end + 4 * this.rowCount
  }

  /** Aims `copy` at the key in the block, where it stays until the next block is begun. */
  add(cell: Cell, startsRow: boolean, copy: Cell): void {
    const out = this.out
    const { tagsLength } = cell
    const length = cell.valueEnd - cell.offset
    out.reserve(length + TAGS_LENGTH_BYTES + tagsLength + MAX_VLONG_BYTES)
    const { slab, end: start } = out
    if (startsRow || this.isEmpty) this.rowOffsets[this.rowCount++] = start - ENCODING_ID_BYTES
    copyBytes(cell.slab, cell.offset, length, slab, start)
    slab.view.setUint16(start + length, tagsLength)
    const tagsOffset = start + length + TAGS_LENGTH_BYTES
    if (tagsLength > 0) {
      copyBytes(cell.slab, cell.valueEnd + TAGS_LENGTH_BYTES, tagsLength, slab, tagsOffset)
    }
    out.end = writeVlong(slab.view, tagsOffset + tagsLength, cell.sequenceId)
    copy.pointAt(slab, start)
  }

  /** Returns the payload, which the next `add` overwrites. */
  finish(): Buffer {
    const { out, rowCount } = this
    const cellsEnd = out.end
    out.skip(4 * (rowCount + 2))
    const { slab, end } = out
    slab.view.setInt32(cellsEnd, rowCount)
    for (let i = 0; i < rowCount; i++) slab.view.setInt32(cellsEnd + 4 + 4 * i, this.rowOffsets[i]!)
    slab.view.setInt32(end - 4, cellsEnd - ENCODING_ID_BYTES)
    out.truncate(ENCODING_ID_BYTES)
    this.rowCount = 0
    return slab.bytes.subarray(0, end)
  }
}

/** Takes the cells from a ROW_INDEX_V1 payload that has been read up to them. */
export function takeCells(payload: ByteReader): ByteReader {
  if (payload.remaining < 4) throw payload.damage('a data block has no row index')
  return payload.part(payload.slab.view.getUint32(payload.end - 4))
}

/** The payload has been read up to its cells. Each cell is checked later, by `readCell`. */
export function parseDataBlock(payload: ByteReader): Block {
  const { slab, at, end } = takeCells(payload)
  const rowCount = payload.uint32()
  const tableOffset = payload.skip(4 * rowCount)
  const block = new Block(Magic.encodedData, slab, at, end, tableOffset, rowCount, LENGTHS_BYTES)
  if (!block.hasSoundTable()) throw payload.damage('the row index does not fit its block')
  return block
}

/** Whether a key's row and family leave room for the rest of it. The key lies within `view`. */
function isSoundKey(view: DataView, offset: number, length: number): boolean {
  if (length < KEY_OVERHEAD_BYTES) return false
  const rowLength = view.getUint16(offset)
  const room = length - KEY_OVERHEAD_BYTES - rowLength
  return room >= 0 && view.getUint8(offset + 2 + rowLength) <= room
}

/** Blames `source` for a key that is not sound. */
export function checkKey(source: ByteReader, view: DataView, offset: number, length: number): void {
  if (!isSoundKey(view, offset, length)) throw source.damage('a key is too short for its parts')
}

/** Aims `cell` at `offset` and returns the offset after it, or -1 if no sound cell is there. */
export function readCell(block: Block, offset: number, cell: Cell): number {
  const { view, end } = block
  // The row index follows the cells, so the two lengths lie within the view.
  const keyLength = view.getInt32(offset)
  const valueLength = view.getInt32(offset + 4)
  const room = end - offset - LENGTHS_BYTES - TAGS_LENGTH_BYTES
  if (valueLength < 0 || keyLength > room - valueLength) return -1
  if (!isSoundKey(view, offset + LENGTHS_BYTES, keyLength)) return -1
  const tagsEnd = cell.pointAtTagged(block.slab, offset)
  if (tagsEnd >= end) return -1
  const cellEnd = tagsEnd + vlongBytes(view.getUint8(tagsEnd))
  if (cellEnd < tagsEnd || cellEnd > end) return -1
  cell.sequenceId = readVlong(view, tagsEnd)
  return cellEnd
}
