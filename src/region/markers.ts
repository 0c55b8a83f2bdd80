import { type Cell, CellType, isFamilyMarker, readUint64 } from '../model/cell.js'

/*
 * HBase's delete markers have no value. Ours use it to say where their timestamp came from:
 *
 *   no value   The user gave it.
 *   8 bytes    The user gave none, and this is the time of the delete. The timestamp is as high as
 *              it must be to cover all earlier writes: 2^63-1, or in a classic family the highest
 *              that the region had given out.
 *   1 byte     The engine took it from a cell that it read. Such a marker hides only earlier
 *              writes, even in a classic family.
 */
export const DELETE_TIME_BYTES = 8
export const EARLIER_WRITES_ONLY = new Uint8Array(1)

/** When the delete counts as made, for time ranges, TTL and display. */
export function markerTime(marker: Cell): bigint {
  if (marker.valueLength !== DELETE_TIME_BYTES) return marker.timestamp
  return marker.view.getBigInt64(marker.valueOffset)
}

/** In a classic family, the marker hides what is dated before this, whenever it is written. */
export function deleteTimeMs(marker: Cell): number {
  return marker.valueLength === DELETE_TIME_BYTES ? readUint64(marker.view, marker.valueOffset) : 0
}

/** What a MemStore or file holds that stands in the way of a short cut. Stored in manifests. */
export const Trait = {
  /** They lie among the versions of the empty qualifier, which a read must then step through. */
  DatedFamilyMarkers: 1,
  /** They lie among a column's versions, so a read cannot jump to the start of its time range. */
  DatedColumnMarkers: 2,
  /** A major compaction may free something, though nothing new was written. */
  ExpiringCells: 4,
} as const

export function traitsOf(cell: Cell): number {
  if (cell.type === CellType.Put) return cell.tagsLength > 0 ? Trait.ExpiringCells : 0
  if (cell.hasLatestTimestamp || cell.type === CellType.Delete) return 0
  return isFamilyMarker(cell.type) ? Trait.DatedFamilyMarkers : Trait.DatedColumnMarkers
}
