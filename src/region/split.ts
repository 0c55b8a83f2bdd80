import { successor } from '../model/bytes.js'
import { containsRange, containsRow, intersect, type KeyRange } from '../model/key-range.js'
import type { FileReference } from './manifest.js'
import { RowBounds, rowKey } from './row-bounds.js'
import type { StoreFile } from './store.js'

/* What a split needs to know of a region's files, which must be loaded. */

const MAX_CANDIDATES = 8

async function offsets(
  { held }: StoreFile,
  { startRow, endRow }: KeyRange,
): Promise<[number, number]> {
  const reader = held.reader!
  return [
    await reader.offsetOf(rowKey(startRow)),
    endRow.length > 0 ? await reader.offsetOf(rowKey(endRow)) : reader.sizeBytes,
  ]
}

async function bytesWithin(file: StoreFile, rows: KeyRange): Promise<number> {
  const range = intersect(file.reference, rows)
  const [start, end] = range ? await offsets(file, range) : [0, 0]
  return end - start
}

async function firstRowWithin(file: StoreFile, rows: KeyRange): Promise<Uint8Array | undefined> {
  const range = intersect(file.reference, rows)
  if (!range) return undefined
  const bounds = new RowBounds(range)
  const cursor = file.held.reader!.cursor()
  await cursor.seek(bounds.start)
  const { cell } = cursor
  return cell && bounds.isBelowEnd(cell) ? new Uint8Array(cell.row()) : undefined
}

async function firstRowOfAll(
  files: readonly StoreFile[],
  rows: KeyRange,
): Promise<Uint8Array | undefined> {
  let first: Uint8Array | undefined
  for (const file of files) {
    const row = await firstRowWithin(file, rows)
    if (row && (!first || Buffer.compare(row, first) < 0)) first = row
  }
  return first
}

/** References to the parts of the files that lie in `rows`. */
export async function referencesWithin(
  files: readonly StoreFile[],
  rows: KeyRange,
): Promise<FileReference[]> {
  const references: FileReference[] = []
  for (const file of files) {
    const { reference } = file
    if (containsRange(rows, reference)) {
      references.push(reference)
    } else if (await firstRowWithin(file, rows)) {
      const sizeBytes = Math.max(await bytesWithin(file, rows), 1)
      references.push({ ...reference, ...intersect(reference, rows), sizeBytes, isMajor: false })
    }
  }
  return references
}

/** A stored row, not the first, with about half of the bytes below it. */
export async function middleRow(
  files: readonly StoreFile[],
  region: KeyRange,
): Promise<Uint8Array | undefined> {
  const first = await firstRowOfAll(files, region)
  if (!first) return undefined
  const afterFirst = { startRow: successor(first), endRow: region.endRow }
  const half = files.reduce((sum, file) => sum + file.reference.sizeBytes, 0) / 2
  const largest = files.toSorted((a, b) => b.reference.sizeBytes - a.reference.sizeBytes)

  let best = { row: afterFirst.startRow, error: Infinity }
  for (const candidate of largest.slice(0, MAX_CANDIDATES)) {
    const [start, end] = await offsets(candidate, candidate.reference)
    const row = await candidate.held.reader!.rowNear((start + end) / 2)
    if (!row || !containsRow(afterFirst, row)) continue
    let below = 0
    for (const file of files)
      below += await bytesWithin(file, { startRow: region.startRow, endRow: row })
    if (Math.abs(below - half) < best.error) best = { row, error: Math.abs(below - half) }
  }
  const from = (startRow: Uint8Array): Promise<Uint8Array | undefined> =>
    firstRowOfAll(files, { startRow, endRow: region.endRow })
  return (await from(best.row)) ?? from(afterFirst.startRow)
}
