import type { FileSystem } from '../../fs/file-system.js'
import { BlockCache } from '../../hfile/block-cache.js'
import { InfoKey } from '../../hfile/format.js'
import { lastKeyOf, readMetadata } from '../../hfile/metadata.js'
import { HFileReader } from '../../hfile/reader.js'
import { NO_BYTES, successor } from '../../model/bytes.js'
import { familyName } from '../../model/cell.js'
import { intersect } from '../../model/key-range.js'
import { rowKey } from '../../region/row-bounds.js'
import type { FilePart } from './source-folder.js'

/** An HFile to load. Its range is narrowed to the rows that it has. */
export interface SourceFile extends FilePart {
  readonly family: string
  readonly sizeBytes: number
  /** For cells that have none, as HBase leaves them in old or loaded files. */
  readonly sequenceId: number
}

/** HBase names a file so when it loads it. */
const LOADED_AT = /_SeqId_(\d+)_$/

/** Undefined if it has no cells in the part's range. */
export async function surveyFile(fs: FileSystem, part: FilePart): Promise<SourceFile | undefined> {
  const { path } = part
  const file = await fs.open(path)
  try {
    const { info } = await readMetadata(file, path)
    const cursor = (await HFileReader.open(file, path, new BlockCache(0))).cursor()
    await cursor.seek(rowKey(NO_BYTES))
    if (!cursor.cell) return undefined
    const stored = {
      startRow: new Uint8Array(cursor.cell.row()),
      endRow: successor(lastKeyOf(info).row()),
    }
    const rows = intersect(part, stored)
    const sequenceId = Number(LOADED_AT.exec(path)?.[1] ?? info.integer(InfoKey.maxSequenceId) ?? 0)
    return (
      rows && { ...rows, path, family: familyName(cursor.cell), sizeBytes: file.size, sequenceId }
    )
  } finally {
    await file.close()
  }
}

/** Sets of files that share rows, in order. No row is in two sets. */
export function overlapping(files: readonly SourceFile[]): SourceFile[][] {
  const sets: SourceFile[][] = []
  let endRow: Uint8Array = NO_BYTES
  for (const file of files.toSorted((a, b) => Buffer.compare(a.startRow, b.startRow))) {
    if (Buffer.compare(file.startRow, endRow) >= 0) sets.push([])
    sets.at(-1)!.push(file)
    if (Buffer.compare(file.endRow, endRow) > 0) endRow = file.endRow
  }
  return sets
}
