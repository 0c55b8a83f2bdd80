import { NO_BYTES } from './bytes.js'

/** The rows from `startRow` up to but not including `endRow`. An empty `endRow` has no limit. */
export interface KeyRange {
  readonly startRow: Uint8Array
  readonly endRow: Uint8Array
}

export const ALL_ROWS: KeyRange = { startRow: NO_BYTES, endRow: NO_BYTES }

/** Orders two upper bounds. */
export function compareEnds(a: Uint8Array, b: Uint8Array): number {
  if (a.length === 0 || b.length === 0) return b.length - a.length
  return Buffer.compare(a, b)
}

export function isBelowEnd(row: Uint8Array, endRow: Uint8Array): boolean {
  return endRow.length === 0 || Buffer.compare(row, endRow) < 0
}

export function containsRow(range: KeyRange, row: Uint8Array): boolean {
  return Buffer.compare(range.startRow, row) <= 0 && isBelowEnd(row, range.endRow)
}

export function containsRange(outer: KeyRange, inner: KeyRange): boolean {
  return (
    Buffer.compare(outer.startRow, inner.startRow) <= 0 &&
    compareEnds(inner.endRow, outer.endRow) <= 0
  )
}

/** Undefined if no row lies in both. */
export function intersect(a: KeyRange, b: KeyRange): KeyRange | undefined {
  const startRow = Buffer.compare(a.startRow, b.startRow) > 0 ? a.startRow : b.startRow
  const endRow = compareEnds(a.endRow, b.endRow) < 0 ? a.endRow : b.endRow
  return isBelowEnd(startRow, endRow) ? { startRow, endRow } : undefined
}

/** Whether each row lies in exactly one of the ranges, and they are in order. */
export function coverAllRows(ranges: readonly KeyRange[]): boolean {
  const follows = ({ startRow, endRow }: KeyRange, i: number): boolean =>
    Buffer.compare(startRow, ranges[i - 1]?.endRow ?? NO_BYTES) === 0 &&
    isBelowEnd(startRow, endRow) &&
    (endRow.length === 0) === (i === ranges.length - 1)
  return ranges.length > 0 && ranges.every(follows)
}

/** The ranges that sorted split rows cut `range` into. */
export function cutRange(range: KeyRange, splitRows: readonly Uint8Array[]): KeyRange[] {
  return [range.startRow, ...splitRows].map((startRow, i) => ({
    startRow,
    endRow: splitRows[i] ?? range.endRow,
  }))
}
