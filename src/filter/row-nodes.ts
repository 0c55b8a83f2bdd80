import { prefixEnd } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import type { ByteTest } from './byte-test.js'
import { FilterNode, type Saved } from './node.js'
import type { RangeSet } from './ranges.js'
import type { FuzzyKey } from './tree.js'

/* Filters that take or refuse a row before they see its cells. */

export class RowTestNode extends FilterNode {
  override testsRowKeys = true

  constructor(private readonly test: ByteTest) {
    super()
  }

  override startRow(cell: Cell): boolean {
    return this.test(cell.slab, cell.rowOffset, cell.rowLength)
  }
}

export class RowRangesNode extends FilterNode {
  override testsRowKeys = true

  constructor(
    private readonly ranges: RangeSet,
    private readonly reversed: boolean,
  ) {
    super()
  }

  override startRow(cell: Cell): boolean {
    const rank = this.ranges.rank(cell.view, cell.rowOffset, cell.rowLength)
    if (rank % 2 === 1) return true
    this.nextRow = this.ranges.edges[this.reversed ? rank - 1 : rank]
    this.finished = this.nextRow === undefined
    return false
  }
}

export class FuzzyRowNode extends FilterNode {
  override testsRowKeys = true
  private readonly mask: Uint8Array
  /** The first key that matches, in the direction of the scan, up to its last fixed byte. */
  private readonly first: Uint8Array

  constructor(
    { key, mask }: FuzzyKey,
    private readonly reversed: boolean,
  ) {
    super()
    this.mask = mask
    this.first = Buffer.from(key.subarray(0, mask.lastIndexOf(0) + 1))
    for (let i = 0; i < this.first.length; i++) if (mask[i]) this.first[i] = reversed ? 0xff : 0
  }

  override startRow(cell: Cell): boolean {
    const { first, mask } = this
    const bytes = cell.slab.bytes
    const shared = Math.min(first.length, cell.rowLength)
    let matched = 0
    while (
      matched < shared &&
      (mask[matched] === 1 || bytes[cell.rowOffset + matched] === first[matched])
    ) {
      matched++
    }
    if (matched === first.length) return true
    const next = this.nextMatch(cell, matched)
    this.nextRow = next && this.reversed ? prefixEnd(next) : next
    this.finished = next === undefined
    return false
  }

  /** How the next match starts, given a row whose first `matched` bytes fit and no more. */
  private nextMatch(cell: Cell, matched: number): Uint8Array | undefined {
    const { first, mask, reversed } = this
    const bytes = cell.slab.bytes
    const next = Buffer.from(first)
    for (let i = 0; i < matched; i++) next[i] = bytes[cell.rowOffset + i]!
    const isBelow = matched === cell.rowLength || bytes[cell.rowOffset + matched]! < first[matched]!
    if (isBelow !== reversed) return next
    // The row is past all matches that start as it does: turn the free bytes like an odometer.
    for (let i = matched - 1; i >= 0; i--) {
      if (mask[i] === 0) continue
      next[i]! += reversed ? -1 : 1
      if (next[i] !== first[i]) return next
    }
    return undefined
  }
}

export class PageNode extends FilterNode {
  constructor(private rowsLeft: number) {
    super()
    this.finished = rowsLeft === 0
  }

  override countRow(): void {
    this.finished = --this.rowsLeft === 0
  }

  override save(state: number[]): void {
    state.push(this.rowsLeft)
  }

  override restore(saved: Saved): void {
    this.rowsLeft = saved()
  }
}
