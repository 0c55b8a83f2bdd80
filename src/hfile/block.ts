import { compareBytes, type Slab } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import type { Magic } from './format.js'

/** The objects around a block's bytes and its entry in the cache, on the heap and in Node. */
const OVERHEAD_BYTES = 1024
/** A block that is searched this often earns its heads. */
const SEARCHES_BEFORE_HEADS = 3

/**
 * A block in memory, checked and expanded. Data and index blocks both have a table of 4-byte
 * offsets to keys in order, so one search serves both. A bloom chunk has an empty table.
 */
export class Block {
  readonly view: DataView
  /** Set on a hit in the cache, and cleared by its clock. */
  wasUsed = false
  /** In a data block, where the last cell starts; -1 until somebody needs it. */
  lastCellOffset = -1

  /**
   * Four bytes of each row, from after the prefix that all rows share. They lie side by side, so
   * a search touches a few lines of memory rather than one for each step.
   */
  private heads: Int32Array | undefined = undefined
  private prefixLength = 0
  private searches = 0

  constructor(
    readonly magic: Magic,
    readonly slab: Slab,
    /** The cells, entries or bits are [start, end) of the slab. */
    readonly start: number,
    readonly end: number,
    private readonly tableOffset: number,
    readonly count: number,
    /** What stands between the start of an entry and its key. */
    private readonly bytesBeforeKey: number,
  ) {
    this.view = slab.view
  }

  get memoryBytes(): number {
    return this.slab.bytes.buffer.byteLength + 4 * this.count + OVERHEAD_BYTES
  }

  /** Where row `i` of a data block starts, or entry `i` of an index block. */
  entryStart(i: number): number {
    return this.start + this.view.getInt32(this.tableOffset + 4 * i)
  }

  entryEnd(i: number): number {
    return i + 1 < this.count ? this.entryStart(i + 1) : this.end
  }

  /** Whether the entries tile the block, and each holds a row. All else here relies on that. */
  hasSoundTable(): boolean {
    let start = this.start
    if (this.count === 0 || this.entryStart(0) !== start) return false
    for (let i = 0; i < this.count; i++) {
      const end = this.entryEnd(i)
      const rowOffset = start + this.bytesBeforeKey + 2
      if (end > this.end || rowOffset > end) return false
      if (rowOffset + this.view.getUint16(rowOffset - 2) > end) return false
      start = end
    }
    return true
  }

  /** Orders the row of entry `i` against the row of `key`. */
  compareRow(i: number, key: Cell): number {
    const view = this.view
    const at = this.keyOffset(i)
    return compareBytes(view, at + 2, view.getUint16(at), key.view, key.rowOffset, key.rowLength)
  }

  /** The first entry whose row is not below the row of `key`, or `count`. */
  findRow(key: Cell): number {
    if (!this.heads && ++this.searches === SEARCHES_BEFORE_HEADS) this.makeHeads()
    const { heads, prefixLength } = this
    let head = 0
    if (heads) {
      const length = Math.min(prefixLength, key.rowLength)
      const prefixOffset = this.start + this.bytesBeforeKey + 2
      const order = compareBytes(
        this.view,
        prefixOffset,
        prefixLength,
        key.view,
        key.rowOffset,
        length,
      )
      if (order !== 0) return order > 0 ? 0 : this.count
      head = headOf(key.view, key.rowOffset + prefixLength, key.rowLength - prefixLength)
    }
    let low = 0
    let high = this.count
    while (low < high) {
      const middle = (low + high) >> 1
      const other = heads ? heads[middle]! : head
      if (other === head ? this.compareRow(middle, key) < 0 : other < head) low = middle + 1
      else high = middle
    }
    return low
  }

  keyOffset(i: number): number {
    return this.entryStart(i) + this.bytesBeforeKey
  }

  private makeHeads(): void {
    const view = this.view
    const first = this.keyOffset(0)
    const last = this.keyOffset(this.count - 1)
    const limit = Math.min(view.getUint16(first), view.getUint16(last))
    const shared = sharedLength(view, first + 2, view, last + 2, limit)
    const heads = new Int32Array(this.count)
    for (let i = 0; i < this.count; i++) {
      const at = this.keyOffset(i)
      heads[i] = headOf(view, at + 2 + shared, view.getUint16(at) - shared)
    }
    this.prefixLength = shared
    this.heads = heads
  }
}

/** Up to four bytes, padded with zeros, as a signed number that sorts as they do. */
function headOf(view: DataView, offset: number, length: number): number {
  let head = 0
  if (length >= 4) head = view.getInt32(offset)
  else for (let i = 0; i < length; i++) head |= view.getUint8(offset + i) << (24 - 8 * i)
  return head ^ (1 << 31)
}

/** How many leading bytes are equal, up to `limit`. */
export function sharedLength(
  a: DataView,
  aOffset: number,
  b: DataView,
  bOffset: number,
  limit: number,
): number {
  let i = 0
  while (i < limit && a.getUint8(aOffset + i) === b.getUint8(bOffset + i)) i++
  return i
}
