import { markAsUntransferable } from 'node:worker_threads'
import { copyBytes, EMPTY_SLAB, Slab, type Span } from './bytes.js'
import {
  type Cell,
  KEY_OVERHEAD_BYTES,
  LENGTHS_BYTES,
  TTL_TAG,
  TTL_TAG_BYTES,
  writeUint64,
} from './cell.js'

/**
 * Packs cells one after another and hands them out in spans. A span that was taken is never
 * written again, so it belongs to the taker; small spans share a slab, as Node's Buffers do.
 */
export class CellWriter {
  slab: Slab = EMPTY_SLAB
  /** What has been written since the last `take` is [start, end) of the slab. */
  start = 0
  end = 0

  constructor(private readonly slabBytes = 16 * 1024) {}

  get length(): number {
    return this.end - this.start
  }

  /** Makes room. It may move what is written so far, so keep positions relative to `start`. */
  reserve(bytes: number): void {
    if (this.end + bytes <= this.slab.bytes.length) return
    const length = this.length
    const slab = Slab.allocate(Math.max(this.slabBytes, length + bytes, 2 * length))
    // One holder must not be able to send the shared slab away to another thread.
    markAsUntransferable(slab.bytes.buffer)
    copyBytes(this.slab, this.start, length, slab, 0)
    this.slab = slab
    this.start = 0
    this.end = length
  }

  /** Keeps only the first `length` bytes written since the last `take`. */
  truncate(length: number): void {
    this.end = this.start + length
  }

  take(): Span {
    const span = { slab: this.slab, start: this.start, end: this.end }
    this.start = this.end
    // Holding on to a large slab would keep it alive, and the next small span would too.
    if (this.slab.bytes.length > this.slabBytes) {
      this.slab = EMPTY_SLAB
      this.start = this.end = 0
    }
    return span
  }

  /** Leaves room that the caller fills in. */
  skip(length: number): void {
    this.reserve(length)
    this.end += length
  }

  addBytes(from: Slab, offset: number, length: number): void {
    this.reserve(length)
    copyBytes(from, offset, length, this.slab, this.end)
    this.end += length
  }

  /** Adds the cell without its tags. */
  add(cell: Cell): void {
    this.addBytes(cell.slab, cell.offset, cell.valueEnd - cell.offset)
  }

  /** Adds the cell's key with another value. */
  addWithValue(cell: Cell, value: Uint8Array): void {
    const length = cell.valueOffset - cell.offset
    this.addBytes(cell.slab, cell.offset, length)
    this.slab.view.setInt32(this.end - length + 4, value.length)
    this.addValue(value)
  }

  /** Adds a cell that has the row, qualifier and timestamp of `key`. */
  addInFamily(key: Cell, family: Slab, type: number, value: Uint8Array): void {
    const familyLength = family.bytes.length
    const keyLength = KEY_OVERHEAD_BYTES + key.rowLength + familyLength + key.qualifierLength
    this.reserve(LENGTHS_BYTES + keyLength)
    const { view } = this.slab
    view.setInt32(this.end, keyLength)
    view.setInt32(this.end + 4, value.length)
    this.end += LENGTHS_BYTES
    this.addBytes(key.slab, key.rowOffset - 2, 2 + key.rowLength)
    view.setUint8(this.end++, familyLength)
    this.addBytes(family, 0, familyLength)
    this.addBytes(key.slab, key.qualifierOffset, key.qualifierLength + 8)
    view.setUint8(this.end++, type)
    this.addValue(value)
  }

  addValue(value: Uint8Array): void {
    if (value.length === 0) return
    this.reserve(value.length)
    this.slab.bytes.set(value, this.end)
    this.end += value.length
  }

  /** Ends a cell with its tags: none, or its own TTL. */
  addTags(ttlMs: number): void {
    const tagsLength = ttlMs === Infinity ? 0 : TTL_TAG_BYTES
    this.reserve(2 + tagsLength)
    const view = this.slab.view
    view.setUint16(this.end, tagsLength)
    if (tagsLength > 0) {
      view.setUint16(this.end + 2, TTL_TAG_BYTES - 2)
      view.setUint8(this.end + 4, TTL_TAG)
      writeUint64(view, this.end + 5, ttlMs)
    }
    this.end += 2 + tagsLength
  }
}
