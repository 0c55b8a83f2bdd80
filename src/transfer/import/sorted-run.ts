import type { LoadSink } from '../../client/load.js'
import { Slab } from '../../model/bytes.js'
import { Cell, compareRows } from '../../model/cell.js'
import type { KeyRange } from '../../model/key-range.js'
import { rowKey } from '../../region/row-bounds.js'

/** Packed cells with tags, and their order. It can be moved to another thread. */
export interface SortedRun {
  readonly memory: ArrayBuffer
  /** For each family, in order, the start and end of stretches of cells, each within one row. */
  readonly families: readonly Int32Array[]
}

/** The index in `bounds` of the first stretch at or after `row`. */
function seek(slab: Slab, bounds: Int32Array, row: Uint8Array): number {
  const key = rowKey(row)
  const cell = new Cell()
  let low = 0
  for (let high = bounds.length / 2; low < high;) {
    const middle = (low + high) >>> 1
    if (compareRows(cell.pointAt(slab, bounds[2 * middle]!), key) < 0) low = middle + 1
    else high = middle
  }
  return 2 * low
}

const PREFETCHED = 32
const CACHE_LINE_BYTES = 64
const PREFETCHED_BYTES = 8 * CACHE_LINE_BYTES
const touched = new Uint8Array(1)

/** Stretches lie anywhere in the run. Reads that do not depend on each other wait for memory side by side. */
function prefetch({ bytes }: Slab, bounds: Int32Array, from: number, to: number): void {
  let bits = 0
  for (let i = from; i < to; i += 2) {
    const end = Math.min(bounds[i + 1]!, bounds[i]! + PREFETCHED_BYTES)
    for (let at = bounds[i]!; at < end; at += CACHE_LINE_BYTES) bits |= bytes[at]!
  }
  touched[0] = bits
}

export async function feedRun(run: SortedRun, rows: KeyRange, sink: LoadSink): Promise<void> {
  const slab = new Slab(Buffer.from(run.memory))
  for (const bounds of run.families) {
    const end = rows.endRow.length === 0 ? bounds.length : seek(slab, bounds, rows.endRow)
    for (let i = seek(slab, bounds, rows.startRow); i < end; i += 2) {
      if (i % (2 * PREFETCHED) === 0) prefetch(slab, bounds, i, Math.min(i + 2 * PREFETCHED, end))
      const wait = sink.addPacked(slab, bounds[i]!, bounds[i + 1]!)
      if (wait) await wait
    }
  }
}
