import { compareBytes, copyBytes, EMPTY_SLAB, NO_BYTES, Slab } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'
import { FilterNode, type Saved } from './node.js'

/* Filters that pass cells by their place in the row. */

export class FirstKeyOnlyNode extends FilterNode {
  override watchesCells = true
  private found = false

  override startRow(): boolean {
    this.found = false
    return true
  }

  override judge(): Verdict {
    if (this.found) return Verdict.NextFamily
    this.found = true
    return Verdict.Include
  }

  override leeway(): Verdict {
    return this.found ? Verdict.NextFamily : Verdict.Skip
  }

  override save(state: number[]): void {
    state.push(Number(this.found))
  }

  override restore(saved: Saved): void {
    this.found = saved() === 1
  }
}

/** A copy of a cell's familyLength(1) family qualifier, which lie together in its key. */
class RememberedColumn {
  private slab = EMPTY_SLAB
  private length = 0

  is(cell: Cell): boolean {
    const start = cell.familyOffset - 1
    const length = cell.qualifierOffset + cell.qualifierLength - start
    return (
      length === this.length &&
      compareBytes(cell.view, start, length, this.slab.view, 0, length) === 0
    )
  }

  set(cell: Cell): void {
    const start = cell.familyOffset - 1
    this.resize(cell.qualifierOffset + cell.qualifierLength - start)
    copyBytes(cell.slab, start, this.length, this.slab, 0)
  }

  clear(): void {
    this.length = 0
  }

  save(state: number[]): void {
    state.push(this.length)
    for (let i = 0; i < this.length; i++) state.push(this.slab.bytes[i]!)
  }

  restore(saved: Saved): void {
    // The length may be anything, so nothing is allocated on its word.
    const bytes: number[] = []
    for (let left = saved(); left > 0; left--) bytes.push(saved())
    this.resize(bytes.length)
    this.slab.bytes.set(bytes)
  }

  private resize(length: number): void {
    if (length > this.slab.bytes.length) this.slab = new Slab(Buffer.allocUnsafe(2 * length))
    this.length = length
  }
}

/** As in HBase, a page that has begun runs on into later families, whatever their qualifiers. */
export class ColumnPaginationNode extends FilterNode {
  override watchesCells = true
  private readonly offset: number
  private readonly end: number
  private readonly firstQualifier: Slab
  private counted = 0
  private readonly lastCounted = new RememberedColumn()

  constructor(limit: number, from: number | Uint8Array) {
    super()
    this.offset = typeof from === 'number' ? from : 0
    this.end = this.offset + limit
    this.nextQualifier = typeof from === 'number' ? NO_BYTES : from
    this.firstQualifier = typeof from === 'number' ? EMPTY_SLAB : new Slab(from)
  }

  override startRow(): boolean {
    this.counted = 0
    this.lastCounted.clear()
    return true
  }

  override judge(cell: Cell): Verdict {
    const leeway = this.leeway(cell)
    if (leeway !== Verdict.Skip) return leeway
    this.lastCounted.set(cell)
    return this.counted++ < this.offset ? Verdict.NextColumn : Verdict.Include
  }

  override leeway(cell: Cell): Verdict {
    if (this.counted >= this.end) return Verdict.NextFamily
    if (this.counted > 0) return this.lastCounted.is(cell) ? Verdict.NextColumn : Verdict.Skip
    const { view, bytes } = this.firstQualifier
    const { qualifierOffset, qualifierLength } = cell
    const order = compareBytes(cell.view, qualifierOffset, qualifierLength, view, 0, bytes.length)
    return order < 0 ? Verdict.SeekColumn : Verdict.Skip
  }

  override save(state: number[]): void {
    state.push(this.counted)
    this.lastCounted.save(state)
  }

  override restore(saved: Saved): void {
    this.counted = saved()
    this.lastCounted.restore(saved)
  }
}
