import {
  type Cell,
  CellType,
  isFamilyMarker,
  LATEST_HIGH,
  LATEST_LOW,
  LENGTHS_BYTES,
} from '../model/cell.js'
import { InfoKey } from './format.js'
import { int32, int64 } from './numbers.js'

/** The least and the greatest of some timestamps, in halves. It starts as HBase's empty range. */
class TimeRange {
  private minHigh = LATEST_HIGH
  private minLow = LATEST_LOW
  private maxHigh = -1
  private maxLow = LATEST_LOW

  include(high: number, low: number): void {
    if (high < this.minHigh || (high === this.minHigh && low < this.minLow)) {
      this.minHigh = high
      this.minLow = low
    }
    if (high > this.maxHigh || (high === this.maxHigh && low > this.maxLow)) {
      this.maxHigh = high
      this.maxLow = low
    }
  }

  get min(): bigint {
    return (BigInt(this.minHigh) << 32n) + BigInt(this.minLow)
  }

  get max(): bigint {
    return (BigInt(this.maxHigh) << 32n) + BigInt(this.maxLow)
  }
}

/** Gathers what the file info says about the cells. HBase skips whole files on its word. */
export class CellStatistics {
  cellCount = 0
  private keyBytes = 0
  private valueBytes = 0
  private maxTagsLength = 0
  private maxSequenceId = 0
  private familyMarkerCount = 0
  private readonly puts = new TimeRange()
  private readonly markers = new TimeRange()

  add(cell: Cell): void {
    const type = cell.type
    this.cellCount++
    this.keyBytes += cell.valueOffset - cell.offset - LENGTHS_BYTES
    this.valueBytes += cell.valueLength
    if (cell.tagsLength > this.maxTagsLength) this.maxTagsLength = cell.tagsLength
    if (cell.sequenceId > this.maxSequenceId) this.maxSequenceId = cell.sequenceId
    if (type === CellType.Put) return this.puts.include(cell.timeHigh, cell.timeLow)
    this.markers.include(cell.timeHigh, cell.timeLow)
    // These two bear on all earlier times.
    if (type === CellType.DeleteColumn || type === CellType.DeleteFamily) this.markers.include(0, 0)
    if (isFamilyMarker(type)) this.familyMarkerCount++
  }

  toFileInfo(): Record<string, Uint8Array> {
    const { puts, markers } = this
    const average = (total: number): Buffer => int32(Math.floor(total / (this.cellCount || 1)))
    return {
      [InfoKey.averageKeyLength]: average(this.keyBytes),
      [InfoKey.averageValueLength]: average(this.valueBytes),
      [InfoKey.maxTagsLength]: int32(this.maxTagsLength),
      [InfoKey.maxCellSequenceId]: int64(this.maxSequenceId),
      [InfoKey.familyMarkerCount]: int64(this.familyMarkerCount),
      [InfoKey.earliestPut]: int64(puts.min),
      [InfoKey.timeRange]: Buffer.concat([
        int64(puts.min < markers.min ? puts.min : markers.min),
        int64(puts.max > markers.max ? puts.max : markers.max),
      ]),
    }
  }
}
