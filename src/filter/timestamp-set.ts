import type { Cell } from '../model/cell.js'

/** Timestamps, newest first, each in the two halves that a Cell has. */
export class TimestampSet {
  private readonly highs: number[] = []
  private readonly lows: number[] = []
  private size = 0

  static of(timestamps: readonly bigint[]): TimestampSet {
    const set = new TimestampSet()
    for (const timestamp of timestamps.toSorted((a, b) => Number(b - a))) {
      set.add(Number(timestamp >> 32n), Number(BigInt.asUintN(32, timestamp)))
    }
    return set
  }

  /** It must be no newer than any that was added before. */
  add(high: number, low: number): void {
    this.highs[this.size] = high
    this.lows[this.size++] = low
  }

  clear(): void {
    this.size = 0
  }

  has(cell: Cell): boolean {
    let from = 0
    let to = this.size
    while (from < to) {
      const middle = (from + to) >>> 1
      const order = this.compare(middle, cell)
      if (order === 0) return true
      if (order > 0) from = middle + 1
      else to = middle
    }
    return false
  }

  hasOlderThan(cell: Cell): boolean {
    return this.size > 0 && this.compare(this.size - 1, cell) < 0
  }

  private compare(index: number, cell: Cell): number {
    return this.highs[index]! - cell.timeHigh || this.lows[index]! - cell.timeLow
  }
}
