import type { FileSystem } from '../fs/file-system.js'
import { NumberedValue } from '../fs/numbered-value.js'
import { printable } from '../model/bytes.js'
import type { RegionDescriptor, TableDescriptor } from '../model/descriptors.js'
import { assert, CorruptionError } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { NO_CALLS, type SavedCalls } from './call-log.js'
import { manifestDirectory, regionDirectory } from './layout.js'

const MANIFEST_FORMAT = { magic: 'WMAN', version: 1 }

/** The rows of one HFile that belong to a region. Other regions may refer to the same file. */
export interface FileReference extends KeyRange {
  /** From the store's folder. */
  readonly path: string
  readonly familyId: number
  /** An estimate, if the range leaves out part of the file. */
  readonly sizeBytes: number
  /** A union of `Trait`s. */
  readonly traits: number
  /** When the oldest of its data was flushed, or was last in a major compaction. */
  readonly agedFromMs: number
  /** Whether it is the whole output of a major compaction. */
  readonly isMajor: boolean
  /** Of every cell in a file that was loaded, which is written before its place among the writes is known. */
  readonly sequenceId?: number | undefined
}

/** All that a region's data consists of, beside the WAL. */
export interface RegionContents {
  /** Where two files of a family share a row, the one with the earlier writes comes first. */
  readonly files: readonly FileReference[]
  /** The files hold every write up to this one. */
  readonly flushedSequenceId: number
  /** No timestamp that the region gave out by then is above this. */
  readonly highestStamp: number
  readonly calls: SavedCalls
}

export interface Manifest extends RegionContents {
  /** The server whose WAL may hold later writes; undefined once the region is released. */
  readonly owner: string | undefined
}

export const NO_CONTENTS: RegionContents = {
  files: [],
  flushedSequenceId: 0,
  highestStamp: 0,
  calls: NO_CALLS,
}

/** A dropped family's files stay listed until the region's next commit, and may be gone. */
export function filesInUse({ files }: RegionContents, table: TableDescriptor): FileReference[] {
  const familyIds = new Set(table.families.map(({ id }) => id))
  return files.filter(({ familyId }) => familyIds.has(familyId))
}

/** The contents of adjacent regions as one. */
export function joinContents(parts: readonly RegionContents[]): RegionContents {
  return parts.reduce((a, b) => ({
    files: [...a.files, ...b.files],
    flushedSequenceId: Math.max(a.flushedSequenceId, b.flushedSequenceId),
    highestStamp: Math.max(a.highestStamp, b.highestStamp),
    calls: {
      forgottenUpToMs: Math.max(a.calls.forgottenUpToMs, b.calls.forgottenUpToMs),
      calls: [...a.calls.calls, ...b.calls.calls],
    },
  }))
}

/** Lays out a region that is not yet in the catalog. */
export async function createRegion(
  fs: FileSystem,
  root: string,
  table: TableDescriptor,
  region: RegionDescriptor,
  contents: RegionContents,
): Promise<void> {
  const directory = `${root}/${regionDirectory(table, region.id)}`
  const [manifests, latest] = await NumberedValue.open<Manifest>(
    fs,
    manifestDirectory(directory),
    MANIFEST_FORMAT,
  )
  assert(latest === undefined, 'region ids are never used twice')
  // For people who look into the folder. The catalog is what counts, so this is not synced.
  const info = {
    table: table.name,
    region: region.id,
    startRow: printable(region.startRow),
    endRow: printable(region.endRow),
  }
  const file = await fs.create(`${directory}/.regioninfo`, 'table')
  try {
    await file.append(Buffer.from(`${JSON.stringify(info)}\n`))
  } finally {
    await file.close()
  }
  await manifests.commit({ ...contents, owner: undefined })
}

export async function openManifest(
  fs: FileSystem,
  regionPath: string,
): Promise<[NumberedValue<Manifest>, Manifest]> {
  const directory = manifestDirectory(regionPath)
  const [manifests, latest] = await NumberedValue.open<Manifest>(fs, directory, MANIFEST_FORMAT)
  if (latest === undefined)
    throw new CorruptionError('CORRUPT', `The manifest in ${directory} is missing`)
  return [manifests, latest]
}
