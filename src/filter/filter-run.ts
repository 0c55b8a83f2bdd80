import type { Cell } from '../model/cell.js'

/** What becomes of a cell, and where the reader goes next. */
export const Verdict = {
  Include: 0,
  IncludeAndNextColumn: 1,
  Skip: 2,
  NextColumn: 3,
  /** Nothing more of this family in this row. Later families are still offered, as in HBase. */
  NextFamily: 4,
  /** Skip, and go on at `nextQualifier` in this family. */
  SeekColumn: 5,
} as const
export type Verdict = (typeof Verdict)[keyof typeof Verdict]

/**
 * One filter at work on one get or scan. It sees only visible cells, so that flushes and
 * compactions cannot change its answer. For each row that has any, the reader calls `startRow`,
 * then `judge` for each cell in order, then `endRow` (not for a row that `startRow` refused).
 */
export interface FilterRun {
  /** True if `endRow` or `pruneRow` may take back cells, so that a row cannot be sent in parts. */
  readonly holdsRows: boolean
  /** Once true, no later row can pass. True from the start, or set by `startRow` or `endRow`. */
  readonly finished: boolean

  /** `cell` is the row's first visible one. False skips the row. */
  startRow(cell: Cell): boolean
  /**
   * After `startRow` said no, where the next row that can pass is, if known. Going forward it is at
   * or after these bytes; in reverse it is below them.
   */
  readonly nextRow: Uint8Array | undefined

  judge(cell: Cell): Verdict
  /** After `SeekColumn`: a qualifier above the judged cell's. */
  readonly nextQualifier: Uint8Array
  /** After an include: the value to return in place of the cell's own, if any. Borrowed. */
  readonly replacedValue: Uint8Array | undefined

  /** If present, it is given the row's included cells before `endRow`, and returns those to keep. */
  readonly pruneRow: ((cells: Cell[]) => Cell[]) | undefined
  /** False drops the row. Unless `holdsRows`, it is false only if no cell was included. */
  endRow(): boolean

  /**
   * All that a new run needs to go on from here, in another batch or on another server. Called
   * between rows, or between cells unless `holdsRows`; a run resumed inside a row gets no second
   * `startRow` for it.
   */
  save(): number[]
}
