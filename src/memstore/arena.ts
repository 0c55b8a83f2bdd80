import { copyBytes, EMPTY_SLAB, type Slab } from '../model/bytes.js'
import { type Cell, TAGS_LENGTH_BYTES } from '../model/cell.js'
import { assert } from '../model/errors.js'
import type { ChunkPool } from './chunk-pool.js'

/*
 * An entry is a sequence id (a float64) and a packed cell with tags, padded to 8 bytes.
 * It is named by a 31-bit reference: chunk index (14 bits), offset / 8 (17 bits).
 */
const HEADER_BYTES = 8
const OFFSET_BITS = 17
const OFFSET_MASK = (1 << OFFSET_BITS) - 1
const MAX_CHUNKS = 1 << 14

/** Chunks grow with the arena, so that thousands of nearly empty regions cost little. */
const FIRST_CHUNK_BYTES = 1024
const FULL_CHUNK_BYTES = 8 << OFFSET_BITS

/** Cells in order of arrival, off the heap, where a worker thread can read them. */
export class Arena {
  sizeBytes = 0
  private current = EMPTY_SLAB
  private currentIndex = 0
  private used = 0

  constructor(readonly chunks: Slab[] = []) {}

  /** Copies a cell that tags follow, and returns its reference. */
  add(cell: Cell, sequenceId: number, pool: ChunkPool): number {
    const length = cell.valueEnd + TAGS_LENGTH_BYTES + cell.tagsLength - cell.offset
    const size = (HEADER_BYTES + length + 7) & ~7
    if (this.used + size > this.current.bytes.length || this.used >= FULL_CHUNK_BYTES) {
      assert(this.chunks.length < MAX_CHUNKS, 'a MemStore is flushed before it has 16,384 chunks')
      const usual = Math.min(Math.max(this.sizeBytes / 2, FIRST_CHUNK_BYTES), FULL_CHUNK_BYTES)
      this.current = pool.take(Math.max(usual, size))
      this.currentIndex = this.chunks.push(this.current) - 1
      this.sizeBytes += this.current.bytes.length
      this.used = 0
    }
    const at = this.used
    this.used += size
    this.current.view.setFloat64(at, sequenceId, true)
    copyBytes(cell.slab, cell.offset, length, this.current, at + HEADER_BYTES)
    return (this.currentIndex << OFFSET_BITS) | (at >> 3)
  }

  /** Aims `cell` at an entry's key, which is all that a comparison needs. */
  pointAtKey(reference: number, cell: Cell): Cell {
    const chunk = this.chunks[reference >> OFFSET_BITS]!
    return cell.pointAt(chunk, ((reference & OFFSET_MASK) << 3) + HEADER_BYTES)
  }

  pointAt(reference: number, cell: Cell): Cell {
    const chunk = this.chunks[reference >> OFFSET_BITS]!
    const at = (reference & OFFSET_MASK) << 3
    cell.pointAtTagged(chunk, at + HEADER_BYTES)
    cell.sequenceId = chunk.view.getFloat64(at, true)
    return cell
  }

  setSequenceId(reference: number, sequenceId: number): void {
    const chunk = this.chunks[reference >> OFFSET_BITS]!
    chunk.view.setFloat64((reference & OFFSET_MASK) << 3, sequenceId, true)
  }
}
