import { type Cell, CellType, isFamilyMarker, LATEST_HIGH, LATEST_LOW } from '../model/cell.js'
import { deleteTimeMs } from './markers.js'

/** Hides every write, also those that come after the marker. */
const ALL_WRITES = Infinity

interface FamilyRange {
  readonly timeHigh: number
  readonly timeLow: number
  readonly before: number
}

/**
 * The delete markers met so far in one row of one family. Cells come in order, so a marker comes
 * before all that it covers. It hides those of them whose sequence id is below a bound, `before`:
 * its own id, or under the classic rules no bound at all.
 */
export class Tombstones {
  /** Timestamps fall and bounds rise along this list; a marker that adds nothing is left out. */
  private familyRanges: FamilyRange[] = []
  private familyVersions: Map<bigint, number> | undefined = undefined
  private familyDeleteTime = 0
  private columnBefore = 0
  private columnDeleteTime = 0
  private versionHigh = -1
  private versionLow = 0
  private versionBefore = 0

  constructor(private readonly isClassic: boolean) {}

  startRow(): void {
    if (this.familyRanges.length > 0) this.familyRanges = []
    this.familyVersions = undefined
    this.familyDeleteTime = 0
  }

  startColumn(): void {
    this.columnBefore = this.columnDeleteTime = this.versionBefore = 0
  }

  add(marker: Cell): void {
    const { timeHigh, timeLow } = marker
    const before = this.isClassic && marker.valueLength === 0 ? ALL_WRITES : marker.sequenceId
    const deleteTime = this.isClassic ? deleteTimeMs(marker) : 0
    switch (marker.type) {
      case CellType.DeleteFamily:
        if (before > this.familyBound(marker)) this.familyRanges.push({ timeHigh, timeLow, before })
        this.familyDeleteTime = Math.max(this.familyDeleteTime, deleteTime)
        break
      case CellType.DeleteColumn:
        this.columnBefore = Math.max(this.columnBefore, before)
        this.columnDeleteTime = Math.max(this.columnDeleteTime, deleteTime)
        break
      case CellType.DeleteFamilyVersion: {
        const versions = (this.familyVersions ??= new Map())
        versions.set(marker.timestamp, Math.max(versions.get(marker.timestamp) ?? 0, before))
        break
      }
      case CellType.Delete:
        this.versionBefore = Math.max(this.columnVersionBound(marker), before)
        this.versionHigh = timeHigh
        this.versionLow = timeLow
    }
  }

  hides(put: Cell): boolean {
    const { sequenceId } = put
    return (
      sequenceId < this.rangeBound(put) ||
      sequenceId < this.columnVersionBound(put) ||
      (this.familyVersions !== undefined &&
        sequenceId < (this.familyVersions.get(put.timestamp) ?? 0))
    )
  }

  /** Whether markers already met hide all that this one would. */
  covers(marker: Cell): boolean {
    const bound = isFamilyMarker(marker.type) ? this.familyBound(marker) : this.rangeBound(marker)
    return this.isClassic ? bound === ALL_WRITES : marker.sequenceId < bound
  }

  /** From `cell` to the end of its column, all that has a lower sequence id than this is hidden. */
  rangeBound(cell: Cell): number {
    if (this.columnDeleteTime > 0 && cell.timeMs < this.columnDeleteTime) return ALL_WRITES
    return Math.max(this.columnBefore, this.familyBound(cell))
  }

  /** The same, by family markers alone. */
  familyBound(cell: Cell): number {
    const ranges = this.familyRanges
    if (ranges.length === 0) return 0
    if (cell.timeMs < this.familyDeleteTime) return ALL_WRITES
    let low = 0
    let high = ranges.length
    while (low < high) {
      const middle = (low + high) >>> 1
      const { timeHigh, timeLow } = ranges[middle]!
      if ((timeHigh - cell.timeHigh || timeLow - cell.timeLow) >= 0) low = middle + 1
      else high = middle
    }
    return low === 0 ? 0 : ranges[low - 1]!.before
  }

  /** The same, to the end of the row: only a marker at 2^63-1 reaches every column's newest cell. */
  rowBound(): number {
    const first = this.familyRanges[0]
    return first?.timeHigh === LATEST_HIGH && first.timeLow === LATEST_LOW ? first.before : 0
  }

  saveColumn(): number[] {
    return [this.columnBefore, this.columnDeleteTime]
  }

  restoreColumn([before = 0, deleteTime = 0]: readonly number[]): void {
    this.columnBefore = before
    this.columnDeleteTime = deleteTime
  }

  private columnVersionBound(cell: Cell): number {
    return cell.timeLow === this.versionLow && cell.timeHigh === this.versionHigh
      ? this.versionBefore
      : 0
  }
}
