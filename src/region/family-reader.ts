import { Verdict } from '../filter/filter-run.js'
import { compareBytes, Slab } from '../model/bytes.js'
import {
  Cell,
  CellType,
  compareQualifiers,
  compareWithinRow,
  isFamilyMarker,
  sameRow,
} from '../model/cell.js'
import type { Wait } from '../model/cursor.js'
import { yieldToEventLoop } from '../model/environment.js'
import { markerTime, Trait } from './markers.js'
import type { ForwardCursor } from './merged-cursor.js'
import type { ReadSpec } from './read-spec.js'
import type { RowSink } from './row-sink.js'
import type { Store } from './store.js'
import { Fate, Visibility } from './visibility.js'

/** A seek costs about as much as this many steps, so short stretches are stepped over. */
const STEPS_BEFORE_SEEK = 8
/** About a millisecond's work. */
const STEPS_BETWEEN_YIELDS = 16_384

/** What all the families of one read share. */
export interface ReadContext {
  readonly spec: ReadSpec
  readonly sink: RowSink
  readonly nowMs: number
  /** The seek key of the row being read. */
  readonly row: Cell
  /** Whether each row is sought by itself, so that a cursor need not be left at the next one. */
  readonly seeksRows: boolean
  steps: number
  /** If present, gathers each column's newest put that is past VERSIONS or the TTL. */
  readonly pushedOut: Cell[] | undefined
}

function halves(timestamp: bigint): { high: number; low: number } {
  return { high: Number(timestamp >> 32n), low: Number(timestamp & 0xffffffffn) }
}

/** Reads one family, a row at a time: offers the sink what the read asks for, and skips the rest. */
export class FamilyReader {
  private readonly visibility: Visibility
  private readonly traits: number
  /** The oldest and the newest timestamp in the time range. */
  private readonly oldest: { high: number; low: number } | undefined = undefined
  private readonly newest: { high: number; low: number } | undefined = undefined
  /** Under the classic rules a filter is shown versions until one too many has passed it. */
  private readonly versionsShown: number
  private needsSeek = false
  private isRowDone = false
  private nextQualifier = 0

  /** A cell of the current column, if `isInColumn`. */
  private readonly column = new Cell()
  private isInColumn = false
  private versionsTaken = 0
  private resumedState: readonly number[] | undefined = undefined

  /** While `isSkipping`, nothing before this key is wanted. */
  private target: Cell | undefined = undefined
  private isSkipping = false
  private stepsSkipped = 0
  private stepsDeleted = 0

  constructor(
    readonly store: Store,
    readonly cursor: ForwardCursor,
    private readonly qualifiers: readonly Slab[] | undefined,
    private readonly read: ReadContext,
  ) {
    const { raw, timeRange, versions } = read.spec
    const showsOneMore = read.sink.needsAllVerdicts && !raw && !store.family.newVersionBehavior
    this.versionsShown = showsOneMore ? versions + 1 : versions
    this.visibility = new Visibility(store.family, raw ? 'raw' : 'read', read.nowMs, timeRange?.[1])
    this.traits = store.traits
    if (timeRange) {
      this.oldest = halves(timeRange[0])
      this.newest = halves(timeRange[1] - 1n)
    }
  }

  startRow(): void {
    this.visibility.startRow()
    this.needsSeek = this.read.seeksRows
    this.isRowDone = this.isInColumn = this.isSkipping = false
    this.resumedState = undefined
    this.nextQualifier = this.stepsDeleted = 0
  }

  /** After `startRow`: wants nothing more of this row. */
  finishRow(): void {
    this.isRowDone = true
    if (!this.read.seeksRows) this.startSkipping().aimPastRowOf(this.read.row)
  }

  /** After `startRow`: goes on after `key`, with what `saveColumn` returned there. */
  resumeAfter(key: Cell, state: readonly number[]): void {
    const isColumnDone = state[0] === Infinity
    if (isColumnDone) return void this.startSkipping().aimPastColumnOf(key)
    this.startSkipping().aimPastKeyOf(key)
    this.resumedState = state
  }

  saveColumn(): number[] {
    return [this.versionsTaken, ...this.visibility.saveColumn()]
  }

  /** Call again after each wait. It ends with the row, or when the sink cuts the row short. */
  readRow(): Wait {
    const { cursor, read } = this
    const { row, sink } = read
    if (sink.isRowDone && !this.isRowDone) this.finishRow()
    while (!sink.isCut && !(this.isRowDone && read.seeksRows)) {
      let wait: Wait
      if (this.needsSeek) {
        this.needsSeek = false
        wait = cursor.seek(row)
      } else {
        const { cell } = cursor
        if (cell === undefined || !sameRow(cell, row)) break
        wait = this.isSkipping ? this.skip(cell) : this.visit(cell)
      }
      if (wait) return wait
      if (++read.steps % STEPS_BETWEEN_YIELDS === 0) return yieldToEventLoop()
    }
    return undefined
  }

  private visit(cell: Cell): Wait {
    if (!this.isInColumn || compareQualifiers(cell, this.column) !== 0) {
      this.enterColumn(cell)
      if (this.qualifiers && !this.isWanted(cell, this.qualifiers)) return undefined
    } else if (this.versionsTaken === Infinity) {
      this.startSkipping().aimPastColumnOf(cell)
      return this.skip(cell)
    }
    switch (this.visibility.admit(cell)) {
      case Fate.Visible:
        this.stepsDeleted = 0
        this.offer(cell)
        if (this.isRowDone && this.read.seeksRows) return undefined
        break
      case Fate.Overwritten:
        this.startSkipping().aimPastKeyOf(cell)
        break
      case Fate.PushedOut:
        this.read.pushedOut?.push(new Cell().assign(cell))
        this.finishColumn()
        break
      case Fate.Deleted:
        return this.passDeleted(cell)
      case Fate.Gone:
      case Fate.KeyOnly:
    }
    return this.cursor.next()
  }

  private enterColumn(cell: Cell): void {
    this.column.assign(cell)
    this.isInColumn = true
    this.versionsTaken = 0
    this.visibility.startColumn()
  }

  /** If the column is not among those asked for, starts skipping to the next one that is. */
  private isWanted(cell: Cell, qualifiers: readonly Slab[]): boolean {
    for (; this.nextQualifier < qualifiers.length; this.nextQualifier++) {
      const { view } = qualifiers[this.nextQualifier]!
      const order = compareBytes(
        view,
        0,
        view.byteLength,
        cell.view,
        cell.qualifierOffset,
        cell.qualifierLength,
      )
      if (order === 0) return true
      if (order > 0) {
        this.startSkipping().aimAtColumn(cell, view, 0, view.byteLength)
        return false
      }
    }
    this.finishRow()
    return false
  }

  private offer(cell: Cell): void {
    const { sink, spec } = this.read
    if (this.newest && !this.isInTimeRange(cell)) return
    const isPut = cell.type === CellType.Put
    // Only a raw read gets here with no version left to take: it goes on for the markers.
    if (isPut && this.versionsTaken === this.versionsShown) return this.finishColumn()
    const verdict = sink.offer(cell, !isPut || this.versionsTaken < spec.versions)
    if (sink.isRowDone || verdict === Verdict.NextFamily) return this.finishRow()
    if (verdict === Verdict.SeekColumn) {
      const { view } = new Slab(sink.nextQualifier)
      return void this.startSkipping().aimAtColumn(cell, view, 0, view.byteLength)
    }
    // Under the classic rules a filter is shown older versions until enough have passed it.
    if (isPut && (verdict !== Verdict.Skip || this.store.family.newVersionBehavior))
      this.versionsTaken++
    const hasEnough = this.versionsTaken === this.versionsShown && !spec.raw
    if (hasEnough || verdict === Verdict.NextColumn || verdict === Verdict.IncludeAndNextColumn) {
      this.finishColumn()
    }
  }

  /** If the cell is not, may start skipping. */
  private isInTimeRange(cell: Cell): boolean {
    const [min, max] = this.read.spec.timeRange!
    if (cell.type !== CellType.Put) return markerTime(cell) >= min && markerTime(cell) < max
    const oldest = this.oldest!
    const newest = this.newest!
    if ((cell.timeHigh - oldest.high || cell.timeLow - oldest.low) < 0) {
      this.finishColumn()
      return false
    }
    if ((cell.timeHigh - newest.high || cell.timeLow - newest.low) <= 0) return true
    // Newer versions matter only for their rank, and for the markers among them.
    const { versions, minVersions } = this.store.family
    if (
      versions === Infinity &&
      minVersions === 0 &&
      (this.traits & Trait.DatedColumnMarkers) === 0
    ) {
      this.startSkipping().aimInColumnOf(cell, newest.high, newest.low)
    }
    return false
  }

  /** Most columns have no more cells, so skipping starts only if another is met. */
  private finishColumn(): void {
    this.versionsTaken = Infinity
    if (this.nextQualifier + 1 === this.qualifiers?.length) this.finishRow()
  }

  private startSkipping(): Cell {
    this.isSkipping = true
    this.stepsSkipped = 0
    return (this.target ??= new Cell())
  }

  private skip(cell: Cell): Wait {
    const target = this.target!
    if (compareWithinRow(cell, target) >= 0) {
      this.isSkipping = false
      if (this.resumedState) this.resumeColumn(cell, this.resumedState)
      return this.visit(cell)
    }
    if (cell.qualifierLength === 0 && this.mayPassFamilyMarker(cell)) {
      const isCovered = isFamilyMarker(cell.type) && this.visibility.admit(cell) === Fate.Deleted
      return isCovered ? this.passDeleted(cell) : this.cursor.next()
    }
    if (++this.stepsSkipped < STEPS_BEFORE_SEEK) return this.cursor.next()
    return this.cursor.skipWrittenUpTo(Infinity, target)
  }

  private resumeColumn(cell: Cell, state: readonly number[]): void {
    this.resumedState = undefined
    if (compareQualifiers(cell, this.target!) !== 0) return
    this.enterColumn(cell)
    if (this.qualifiers) this.isWanted(cell, this.qualifiers)
    this.versionsTaken = state[0]!
    this.visibility.restoreColumn(state.slice(1))
  }

  /** Family markers lie in the empty qualifier's column, and matter to every column after it. */
  private mayPassFamilyMarker(cell: Cell): boolean {
    if (this.isRowDone || this.read.spec.raw) return false
    if (cell.hasLatestTimestamp) return true
    if ((this.traits & Trait.DatedFamilyMarkers) === 0) return false
    const { tombstones, seesPastDeletes } = this.visibility
    return seesPastDeletes || tombstones?.familyBound(cell) !== Infinity
  }

  /** In a run of deleted cells, jumps over all that was written before the marker. */
  private passDeleted(cell: Cell): Wait {
    if (++this.stepsDeleted < STEPS_BEFORE_SEEK) return this.cursor.next()
    this.stepsDeleted = 0
    const tombstones = this.visibility.tombstones!
    const rowBound = tombstones.rowBound()
    if (cell.sequenceId < rowBound) return this.skipDeleted(rowBound, new Cell().aimPastRowOf(cell))
    const guardsFamily = cell.qualifierLength === 0 && this.mayPassFamilyMarker(cell)
    const bound = guardsFamily ? tombstones.familyBound(cell) : tombstones.rangeBound(cell)
    // A classic marker may hide later writes, so it can be passed only if they are all hidden.
    const isSafe = this.store.family.newVersionBehavior
      ? cell.sequenceId < bound
      : bound === Infinity
    return isSafe ? this.skipDeleted(bound, new Cell().aimPastColumnOf(cell)) : this.cursor.next()
  }

  /** The cursor may stay put. The cell is then admitted twice, which for a deleted one is harmless. */
  private skipDeleted(bound: number, key: Cell): Wait {
    return this.cursor.skipWrittenUpTo(bound - 1, key)
  }
}
