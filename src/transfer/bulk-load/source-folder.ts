import { basename } from 'node:path/posix'
import type { FileSystem } from '../../fs/file-system.js'
import { invalid } from '../../model/errors.js'
import { ALL_ROWS, intersect, type KeyRange } from '../../model/key-range.js'
import type { FamilyOptions } from '../../model/table-options.js'
import { type HBaseRegion, readRegionInfo, readTableInfo } from './hbase-metadata.js'

/** The rows to take from an HFile. */
export interface FilePart extends KeyRange {
  readonly path: string
}

/** What a folder offers: a job's output, `<family>/<hfile>`, or a table of HBase's, `<region>/<family>/<hfile>`. */
export interface SourceFolder {
  readonly files: readonly FilePart[]
  /** Set if it is the folder of a whole table. */
  readonly families: Record<string, FamilyOptions> | undefined
  /** Where that table's regions start. */
  readonly splits: readonly Uint8Array[]
}

const MAX_DEPTH = 3
/** After a split or merge, `<hfile>.<region>` stands for the part of a parent's file. */
const REFERENCE = /^([0-9a-f]+(?:_SeqId_\d+_)?)\.([0-9a-f]{32})$/
/** A clone of a snapshot has `<table>=<region>-<hfile>` for a file elsewhere. */
const LINK = /=[0-9a-f]+-[0-9a-f]+/
const UNREPLAYED = 'recovered.edits'

interface RegionFolder extends HBaseRegion {
  readonly path: string
}

export async function readSourceFolder(fs: FileSystem, root: string): Promise<SourceFolder> {
  const walk = new Walk(fs)
  await walk.visit(root, 1, undefined)
  // A parent stays in the folder for a while after its split, with rows that are out of date.
  const live: RegionFolder[] = []
  for (const region of walk.regions.toSorted((a, b) => b.id - a.id)) {
    if (!live.some((newer) => intersect(newer, region))) live.push(region)
  }
  const isLive = new Set(live)
  const files = walk.files.flatMap(({ path, region }) =>
    !region || isLive.has(region) ? partOf(path, region) : [],
  )
  const splits = live.map(({ startRow }) => startRow).filter((row) => row.length > 0)
  return { files, families: await familiesIn(fs, root), splits }
}

function partOf(path: string, region: RegionFolder | undefined): FilePart {
  const { startRow, endRow } = region ?? ALL_ROWS
  const [, name, parent] = REFERENCE.exec(basename(path)) ?? []
  if (LINK.test(basename(path)) || (parent && !region)) {
    throw invalid(
      `${path} only refers to a file elsewhere. Run major_compact in HBase, and copy the table again.`,
    )
  }
  if (!parent) return { path, startRow, endRow }
  const family = path.split('/').at(-2)!
  return {
    path: region!.path.replace(/[^/]+$/, () => `${parent}/${family}/${name}`),
    startRow,
    endRow,
  }
}

async function familiesIn(fs: FileSystem, root: string): Promise<SourceFolder['families']> {
  const names = (await fs.list(`${root}/.tabledesc`)).map(({ name }) => name)
  const latest = names
    .filter((name) => name.startsWith('.tableinfo.'))
    .sort()
    .at(-1)
  return latest === undefined ? undefined : readTableInfo(fs, `${root}/.tabledesc/${latest}`)
}

class Walk {
  readonly regions: RegionFolder[] = []
  readonly files: { path: string; region: RegionFolder | undefined }[] = []

  constructor(private readonly fs: FileSystem) {}

  async visit(folder: string, depth: number, within: RegionFolder | undefined): Promise<void> {
    const entries = await this.fs.list(folder)
    const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted)
    if (has('.manifest') || (has('catalog') && has('data'))) {
      throw invalid(
        `${folder} belongs to a Windrow store. Use windrow export, or backup and restore.`,
      )
    }
    if (depth > MAX_DEPTH || (depth > 1 && has('.tabledesc'))) {
      throw invalid(`${folder} lies too deep: give the folder of one table, or of one job's output`)
    }
    const region = has('.regioninfo') ? await this.regionIn(folder) : within
    for (const { name, isDirectory } of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = `${folder}/${name}`
      // Hadoop keeps its own files under such names, and a family may start with `_` too.
      if (
        name.startsWith('.') ||
        (name.startsWith('_') && (!isDirectory || name === '_temporary' || name === '_logs'))
      )
        continue
      if (name === UNREPLAYED) await this.checkNothingToReplay(path)
      else if (isDirectory) await this.visit(path, depth + 1, region)
      else this.files.push({ path, region })
    }
  }

  private async regionIn(path: string): Promise<RegionFolder> {
    const region = { ...(await readRegionInfo(this.fs, `${path}/.regioninfo`)), path }
    this.regions.push(region)
    return region
  }

  private async checkNothingToReplay(folder: string): Promise<void> {
    if (!(await this.fs.list(folder)).some(({ name }) => /^\d+$/.test(name))) return
    throw invalid(
      `${folder} holds writes that are in no HFile. Enable the table in HBase, disable it, and copy it again.`,
    )
  }
}
