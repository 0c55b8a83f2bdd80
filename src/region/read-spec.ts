import type { Filter } from '../filter/tree.js'
import type { Span } from '../model/bytes.js'
import type { Durability } from '../model/descriptors.js'
import type { KeyRange } from '../model/key-range.js'

/* What is asked of a region, and what it answers: plain data, so that it can cross a socket. */

export interface ColumnSelection {
  readonly family: string
  /** Sorted and distinct. Undefined takes the whole family. */
  readonly qualifiers: readonly Uint8Array[] | undefined
}

export interface ReadSpec {
  /** One entry for a family, in the order of families. Undefined takes all. */
  readonly columns: readonly ColumnSelection[] | undefined
  readonly versions: number
  /** [min, max) */
  readonly timeRange: readonly [bigint, bigint] | undefined
  /** Shows what is stored: delete markers, and the cells that they hide. */
  readonly raw: boolean
  readonly filter: Filter | undefined
  /** Only each row's first cell, without its value. */
  readonly keysOnly: boolean
}

export const LATEST_OF_EVERYTHING: ReadSpec = {
  columns: undefined,
  versions: 1,
  timeRange: undefined,
  raw: false,
  filter: undefined,
  keysOnly: false,
}

/** Where in a row a scan stopped. */
export interface RowPosition {
  /** The packed key of the last cell that was sent, and what was known of its column by then. */
  readonly key: Uint8Array
  readonly columnState: readonly number[]
}

/** What is left of a scan. The server keeps nothing between batches. */
export interface ScanPosition {
  readonly range: KeyRange
  /** Set if the first row of the range (the last, in reverse) was sent in part. */
  readonly withinRow?: RowPosition | undefined
  readonly filterState?: readonly number[] | undefined
}

export interface ScanRequest {
  readonly spec: ReadSpec
  readonly position: ScanPosition
  readonly reversed: boolean
  /** A row that was sent in part is finished even if this is 0. */
  readonly maxRows: number
  /** The batch ends with the row that takes it past this. */
  readonly maxBytes: number
  /**
   * 'cells' lets a wide row be sent in parts, and 'tagged' also follows each cell with its tags,
   * which hold its own TTL. 'count' sends no cells at all.
   */
  readonly output: 'rows' | 'cells' | 'tagged' | 'count'
}

export interface ScanBatch {
  readonly cells: Span
  /** Where each row, or part of a row, ends, counted from the start of `cells`. */
  readonly rowEnds: readonly number[]
  /** The rows that this batch begins. It may have none though the scan goes on. */
  readonly rowCount: number
  /** Undefined once the scan is over. */
  readonly next: ScanPosition | undefined
}

/** A mutation applies only if reading its row this way finds a cell, or finds none. */
export interface ConditionSpec {
  readonly read: ReadSpec
  readonly expectsCell: boolean
}

export interface CallId {
  /** ASCII. A client has one caller for each call that it has under way. */
  readonly caller: string
  readonly call: number
}

/** Lets a region tell a retry from a new write. */
export interface CallTag extends CallId {
  /** How long ago the write was first sent, if an earlier attempt may have been applied; else 0. */
  readonly ageMs: number
  /** Calls that held these rows among others, and may have been applied before a split. */
  readonly partOf: readonly CallId[]
}

export interface WriteSpec {
  /** Undefined takes the table's. */
  readonly durability: Durability | undefined
  readonly condition: ConditionSpec | undefined
  /** Only calls that cross a network have one. */
  readonly tag: CallTag | undefined
}

export interface MutationResult {
  /** False if the condition did not hold. */
  readonly applied: boolean
  /** The cells that increments and appends wrote, in the order of the operations. */
  readonly cells: Span | undefined
}
