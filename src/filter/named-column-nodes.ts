import { compareBytes, Slab } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import { type ByteTest, byteTest } from './byte-test.js'
import { Verdict } from './filter-run.js'
import { FilterNode } from './node.js'
import { TimestampSet } from './timestamp-set.js'
import type { DependentColumn, NamedColumn, SingleColumnValue, Test } from './tree.js'

/* Filters that test the value of one column. Those with a state hold rows, so none saves it. */

abstract class NamedColumnNode extends FilterNode {
  /** The family, then the qualifier. */
  private readonly name: DataView
  private readonly familyLength: number
  private readonly test: ByteTest | undefined

  constructor({ family, qualifier }: NamedColumn, test: Test | undefined) {
    super()
    this.name = new Slab(Buffer.concat([Buffer.from(family), qualifier])).view
    this.familyLength = Buffer.byteLength(family)
    this.nextQualifier = qualifier
    this.test = test && byteTest(test)
  }

  /** The way to the column. Skip, for one of its own cells, leads to its next version. */
  override leeway(cell: Cell): Verdict {
    const { name, familyLength } = this
    const { view, qualifierOffset, qualifierLength } = cell
    if (compareBytes(view, cell.familyOffset, cell.familyLength, name, 0, familyLength) !== 0) {
      return Verdict.NextFamily
    }
    const length = this.nextQualifier.length
    const order = compareBytes(view, qualifierOffset, qualifierLength, name, familyLength, length)
    return order < 0 ? Verdict.SeekColumn : order > 0 ? Verdict.NextFamily : Verdict.Skip
  }

  protected isInColumn(cell: Cell): boolean {
    return cell.qualifierLength === this.nextQualifier.length && this.leeway(cell) === Verdict.Skip
  }

  protected passes(cell: Cell): boolean {
    return !this.test || this.test(cell.slab, cell.valueOffset, cell.valueLength)
  }
}

export class ColumnValueNode extends NamedColumnNode {
  override guides = true

  override judge(cell: Cell): Verdict {
    const way = this.leeway(cell)
    return way === Verdict.Skip && this.passes(cell) ? Verdict.Include : way
  }
}

export class SingleColumnValueNode extends NamedColumnNode {
  override mayDropRow = true
  override watchesCells = true
  private found = false
  private matched = false

  constructor(private readonly filter: SingleColumnValue) {
    super(filter, filter)
    this.mayPrune = filter.type === 'singleColumnValueExclude'
  }

  override startRow(): boolean {
    this.found = this.matched = false
    return true
  }

  override judge(cell: Cell): Verdict {
    if (this.matched) return Verdict.Include
    const latestOnly = this.filter.latestVersionOnly
    if (this.found && latestOnly) return Verdict.NextFamily
    if (!this.isInColumn(cell)) return Verdict.Include
    this.found = true
    this.matched = this.passes(cell)
    return !this.matched && latestOnly ? Verdict.NextFamily : Verdict.Include
  }

  override prune(cells: Cell[]): Cell[] {
    return this.mayPrune ? cells.filter((cell) => !this.isInColumn(cell)) : cells
  }

  override keepsRow(): boolean {
    return this.found ? this.matched : !this.filter.filterIfMissing
  }
}

export class DependentColumnNode extends NamedColumnNode {
  override mayPrune = true
  override watchesCells = true
  private readonly timestamps = new TimestampSet()

  constructor(private readonly filter: DependentColumn) {
    super(filter, filter.test)
  }

  override startRow(): boolean {
    this.timestamps.clear()
    return true
  }

  override judge(cell: Cell): Verdict {
    if (!this.isInColumn(cell)) return Verdict.Include
    if (!this.passes(cell)) return Verdict.Skip
    this.timestamps.add(cell.timeHigh, cell.timeLow)
    return this.filter.dropDependentColumn ? Verdict.Skip : Verdict.Include
  }

  override prune(cells: Cell[]): Cell[] {
    return cells.filter((cell) => this.timestamps.has(cell))
  }
}
