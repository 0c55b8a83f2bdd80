import type { Filter } from '../filter/tree.js'
import type { Durability } from '../model/descriptors.js'

/** A string stands for its UTF-8. */
export type Bytes = string | Uint8Array

/** From 0 to 2^63-2. A number must be a safe integer. */
export type Timestamp = bigint | number

/** The form for qualifiers that are not text. */
export interface ColumnName {
  readonly family: string
  readonly qualifier: Bytes
}

/**
 * `'family:qualifier'`, split at the first colon. A bare `'family'` is the whole family in a list
 * of columns, and elsewhere its empty qualifier, which is always `'family:'`.
 */
export type Column = string | ColumnName

export interface CellOptions {
  /** Defaults to the server's time. */
  readonly timestamp?: Timestamp | undefined
  /** The cell expires this long after its timestamp. It cannot outlast the family's TTL. */
  readonly ttlMs?: number | undefined
}

export interface CellInput extends ColumnName, CellOptions {
  readonly value: Bytes
}

/** Values by `'family:qualifier'`, or a list of cells. */
export type Cells = Readonly<Record<string, Bytes>> | readonly CellInput[]

export interface CallOptions {
  /** Ends the call with the signal's reason, or with `OUTCOME_UNKNOWN` if it may have changed something. */
  readonly signal?: AbortSignal | undefined
}

export interface WriteOptions extends CallOptions {
  /** Defaults to the table's. */
  readonly durability?: Durability | undefined
}

export interface PutOptions extends CellOptions, WriteOptions {}

export interface RowPut extends CellOptions {
  readonly row: Bytes
  readonly cells: Cells
}

/** With nothing set, the whole row. */
export interface Deletion {
  readonly columns?: readonly Column[] | undefined
  /** Only the versions at or below this timestamp. */
  readonly upTo?: Timestamp | undefined
  /** Only this version. `'latest'` is the newest one of each column named. */
  readonly version?: Timestamp | 'latest' | undefined
}

export interface DeleteOptions extends Deletion, WriteOptions {}

export interface RowDelete extends Deletion {
  readonly row: Bytes
}

export interface UpdateOptions extends WriteOptions, Pick<CellOptions, 'ttlMs'> {}

/** One step of `mutate`. Each sees the steps before it. */
export type Mutation =
  | ({ readonly put: Cells } & CellOptions)
  | { readonly delete: Deletion }
  | { readonly increment: Column; readonly by?: bigint | number; readonly ttlMs?: number }
  | { readonly append: Column; readonly value: Bytes; readonly ttlMs?: number }

export type Comparison = '<' | '<=' | '=' | '!=' | '>=' | '>'

export type Condition =
  /** The newest value `op` (by default, equals) this one, bytewise. A missing cell fails. */
  | { readonly column: Column; readonly op?: Comparison; readonly value: Bytes }
  | { readonly column: Column; readonly exists: boolean }
  /** The filter passes some cell of the row. */
  | { readonly filter: Bytes | Filter }

export interface GetOptions extends CallOptions {
  readonly columns?: readonly Column[] | undefined
  /** The most versions of each column, newest first. Defaults to 1. */
  readonly versions?: number | 'all' | undefined
  /** Only the versions with `min <= timestamp < max`. */
  readonly timeRange?: readonly [min: Timestamp, max: Timestamp] | undefined
  /** Only the version with this timestamp. */
  readonly timestamp?: Timestamp | undefined
  /** In HBase's filter language, or built with `filters`. */
  readonly filter?: Bytes | Filter | undefined
}

export interface ScanOptions extends GetOptions {
  /** Where the scan starts: the high end, if reversed. Included by default. */
  readonly startRow?: Bytes | undefined
  /** Where it stops. Left out by default. */
  readonly stopRow?: Bytes | undefined
  readonly includeStartRow?: boolean | undefined
  readonly includeStopRow?: boolean | undefined
  /** Only rows that start with this, within the bounds if there are any. */
  readonly prefix?: Bytes | undefined
  readonly reversed?: boolean | undefined
  /** The most rows. */
  readonly limit?: number | undefined
  /** Shows what is stored: delete markers, and the cells that they hide. */
  readonly raw?: boolean | undefined
  /** Only each row's key and first cell, without its value. */
  readonly keysOnly?: boolean | undefined
}

export interface RegionOptions extends CallOptions {
  /** The id of one region. */
  readonly region?: number | undefined
}

export interface CompactOptions extends RegionOptions {
  /** Rewrites everything, which frees what is deleted or expired. */
  readonly major?: boolean | undefined
  readonly family?: string | undefined
}
