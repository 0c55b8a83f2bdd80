import { LENGTHS_BYTES } from '../../model/cell.js'

const ROW_OFFSET = LENGTHS_BYTES + 2
const HEAD_BYTES = 4

/**
 * Sorts packed cells by row, four bytes of it at a time, with the engine's own sort of integers. That
 * calls no comparator, and reads each row about once.
 */
export class RowSort {
  /** The low half of each is an index into `starts`, and the high half is what it is being sorted by. */
  private readonly keys: BigUint64Array
  /** On a little-endian machine, as all of Node's that we run on are. */
  private readonly halves: Uint32Array

  constructor(
    private readonly view: DataView,
    private readonly starts: Int32Array,
    /** Gets each row in order, as the places in that order of the cells that have it. */
    private readonly onRow: (from: number, to: number) => void,
  ) {
    this.keys = new BigUint64Array(starts.length)
    this.halves = new Uint32Array(this.keys.buffer)
    for (let i = 0; i < starts.length; i++) this.halves[2 * i] = i
  }

  /** Which of `starts` is at a place that `onRow` has been given. Cells of one row keep their order. */
  indexAt(place: number): number {
    return this.halves[2 * place]!
  }

  /** These rows share their first `depth` bytes, if they are padded with zeros. */
  run(from = 0, to = this.starts.length, depth = 0): void {
    if (to - from === 1) return this.onRow(from, to)
    const { halves } = this
    const isUsedUp = this.readHeads(from, to, depth) <= depth
    if (isUsedUp) for (let i = from; i < to; i++) halves[2 * i + 1] = this.rowLengthAt(i)
    this.keys.subarray(from, to).sort()
    for (let first = from, i = from + 1; i <= to; i++) {
      if (i < to && halves[2 * i + 1] === halves[2 * first + 1]) continue
      if (isUsedUp) this.onRow(first, i)
      else this.run(first, i, depth + HEAD_BYTES)
      first = i
    }
  }

  /** Returns the length of the longest row. */
  private readHeads(from: number, to: number, depth: number): number {
    let longest = 0
    for (let i = from; i < to; i++) {
      const length = this.rowLengthAt(i)
      const left = length - depth
      longest = Math.max(longest, length)
      // A key goes on for more than four bytes after its row.
      const head = left > 0 ? this.view.getUint32(this.startAt(i) + ROW_OFFSET + depth) : 0
      this.halves[2 * i + 1] = left >= HEAD_BYTES ? head : head & ~(-1 >>> (8 * left))
    }
    return longest
  }

  private startAt(place: number): number {
    return this.starts[this.indexAt(place)]!
  }

  private rowLengthAt(place: number): number {
    return this.view.getUint16(this.startAt(place) + LENGTHS_BYTES)
  }
}
