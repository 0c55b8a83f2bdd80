import { type FilterRun, Verdict } from '../filter/filter-run.js'
import { startFilter } from '../filter/start.js'
import { spansRows } from '../filter/tree.js'
import { NO_BYTES, printable, Slab } from '../model/bytes.js'
import type { CellWriter } from '../model/cell-writer.js'
import { Cell } from '../model/cell.js'
import { InputError, invalid } from '../model/errors.js'
import { MAX_WHOLE_ROW_BYTES, MIB } from '../model/limits.js'
import type { ReadSpec, ScanRequest } from './read-spec.js'

/** A row that may be sent in parts is cut at this size. Any smaller row is read at one moment. */
const ROW_PART_BYTES = MIB

/** Puts the visible cells of each row through the filter, and packs those that pass. */
export class RowSink {
  /** No more of this row is wanted. */
  isRowDone = false
  /** The filter turned the row down at its first cell. */
  isRowRefused = false
  /** The row goes on, but in the next batch: after this cell. */
  cutAfter: Cell | undefined = undefined
  isCut = false
  private rowStart = 0
  private hasFilterStarted = false
  private hasCell = false
  /** Whether cells must be kept for the filter, which may take some back at the end of the row. */
  private readonly holdsRows: boolean
  /** Whether a cell that is not returned can still change the result. */
  readonly needsAllVerdicts: boolean
  private readonly keysOnly: boolean
  readonly filter: FilterRun | undefined

  constructor(
    readonly writer: CellWriter,
    spec: ReadSpec,
    private readonly output: ScanRequest['output'],
    reversed: boolean,
    filterState: readonly number[] | undefined,
  ) {
    if (output === 'tagged' && (spec.filter || spec.keysOnly)) {
      throw invalid('A scan for cells with their tags takes no filter')
    }
    this.filter = spec.filter && startFilter(spec.filter, { reversed, state: filterState })
    this.keysOnly = spec.keysOnly
    this.holdsRows = this.filter?.holdsRows ?? false
    this.needsAllVerdicts = this.holdsRows || (spec.filter !== undefined && spansRows(spec.filter))
  }

  get nextQualifier(): Uint8Array {
    return this.filter!.nextQualifier
  }

  startRow(isResumed: boolean): void {
    this.isRowDone = this.isRowRefused = this.hasCell = false
    this.hasFilterStarted = isResumed
    this.rowStart = this.writer.length
  }

  /** A cell that is not wanted is only shown to the filter. */
  offer(cell: Cell, isWanted: boolean): Verdict {
    const { filter } = this
    if (filter === undefined) {
      this.include(cell, undefined)
      return Verdict.Include
    }
    if (!this.hasFilterStarted) {
      this.hasFilterStarted = true
      this.isRowDone = this.isRowRefused = !filter.startRow(cell) || filter.finished
      if (this.isRowRefused) return Verdict.NextFamily
    }
    const verdict = filter.judge(cell)
    if (isWanted && verdict <= Verdict.IncludeAndNextColumn)
      this.include(cell, filter.replacedValue)
    this.isRowDone ||= filter.finished
    return verdict
  }

  /** Returns whether the row, or this part of it, has any cell. */
  endRow(): boolean {
    const { filter } = this
    if (filter === undefined || !this.hasFilterStarted || this.isRowRefused || this.isCut)
      return this.hasCell
    if (filter.pruneRow) this.rewriteRow(filter.pruneRow(this.takeRow()))
    if (!filter.endRow()) this.hasCell = false
    if (!this.hasCell || this.output === 'count') this.writer.truncate(this.rowStart)
    return this.hasCell
  }

  private include(cell: Cell, replacedValue: Uint8Array | undefined): void {
    const { writer } = this
    const isFirst = !this.hasCell
    this.hasCell = true
    if ((this.keysOnly || this.output === 'count') && !this.filter?.pruneRow) {
      if (isFirst && this.output !== 'count') writer.addWithValue(cell, NO_BYTES)
      // A filter's later verdicts may still drop the row, or end the scan.
      this.isRowDone = this.keysOnly && !this.needsAllVerdicts
      return
    }
    if (replacedValue === undefined) writer.add(cell)
    else writer.addWithValue(cell, replacedValue)
    if (this.output === 'tagged') writer.addTags(cell.ttlMs())
    if (writer.length - this.rowStart > ROW_PART_BYTES) this.limitRow(cell)
  }

  private limitRow(cell: Cell): void {
    if ((this.output === 'cells' || this.output === 'tagged') && !this.holdsRows) {
      this.isCut = !this.filter?.finished
      this.cutAfter = new Cell().assign(cell)
    } else if (this.writer.length - this.rowStart > MAX_WHOLE_ROW_BYTES) {
      const remedy = this.holdsRows ? 'which this filter needs whole' : 'so read it with cells()'
      const message = `Row '${printable(cell.row())}' has over ${MAX_WHOLE_ROW_BYTES} bytes, ${remedy}`
      throw new InputError('LIMIT_EXCEEDED', message)
    }
  }

  /** Moves the row's cells out of the writer. */
  private takeRow(): Cell[] {
    const { writer, rowStart } = this
    const slab = new Slab(writer.slab.copyOf(writer.start + rowStart, writer.length - rowStart))
    const cells: Cell[] = []
    for (let at = 0; at < slab.bytes.length; at = cells.at(-1)!.valueEnd)
      cells.push(new Cell().pointAt(slab, at))
    writer.truncate(rowStart)
    return cells
  }

  private rewriteRow(cells: readonly Cell[]): void {
    this.hasCell = cells.length > 0
    if (!this.keysOnly) for (const cell of cells) this.writer.add(cell)
    else if (this.hasCell) this.writer.addWithValue(cells[0]!, NO_BYTES)
  }
}
