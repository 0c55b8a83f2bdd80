import { basename, dirname } from 'node:path/posix'
import type { FileSystem } from '../../fs/file-system.js'
import { invalid } from '../../model/errors.js'
import { ALL_ROWS, coverAllRows, intersect, type KeyRange } from '../../model/key-range.js'
import type { FamilyOptions } from '../../model/table-options.js'
import { TABLE_FILE } from '../table-file.js'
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

/** After a split or merge, `<hfile>.<region>` or `<table>=<region>-<hfile>` stands for a parent's file. */
const REFERENCE = /^(?<name>[0-9a-f]+(?:_SeqId_\d+_)?)\.(?<parent>[0-9a-f]{32})$/
const LINK = /=(?<parent>[0-9a-f]+)-(?<name>[0-9a-f]+(?:_SeqId_\d+_)?)(?:\.[0-9a-f]{32})?$/
const REGION_NAME = /\/[0-9a-f]{32}\/[^/]+$/
const UNREPLAYED = 'recovered.edits'
/** What Hadoop and macOS add. Other folders that start with `_` may be families. */
const LITTER = new Set(['_temporary', '_logs', '__MACOSX'])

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
  live.sort((a, b) => Buffer.compare(a.startRow, b.startRow))
  const families = await familiesIn(fs, root)
  if (families ? !coverAllRows(live) : live.length > 0) {
    const lacking = families ? 'some of its regions' : 'its .tabledesc'
    throw invalid(
      `${root} is a table of HBase's without ${lacking}. Disable it, and copy all of its folder.`,
    )
  }
  const isLive = new Set(live)
  const regionPaths = new Set(walk.regions.map(({ path }) => path))
  const files = walk.files
    .filter(({ region }) => !region || isLive.has(region))
    .map(({ path, region }) => {
      const { startRow, endRow } = region ?? ALL_ROWS
      return { path: resolveReference(path, root, regionPaths), startRow, endRow }
    })
  return { files, families, splits: live.slice(1).map(({ startRow }) => startRow) }
}

function resolveReference(path: string, root: string, regionPaths: ReadonlySet<string>): string {
  const { name, parent } =
    (REFERENCE.exec(basename(path)) ?? LINK.exec(basename(path)))?.groups ?? {}
  if (parent === undefined) return path
  if (regionPaths.has(`${root}/${parent}`))
    return `${root}/${parent}/${basename(dirname(path))}/${name}`
  throw invalid(
    `${path} only refers to a file elsewhere. Run major_compact in HBase, and copy the table again.`,
  )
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
    const isOtherTable = depth > 1 && (has('.tabledesc') || has(TABLE_FILE))
    if (isOtherTable || depth > 3 || (depth === 3 && !REGION_NAME.test(folder))) {
      throw invalid(`${folder} lies too deep: give the folder of one table, or of one job's output`)
    }
    const region = has('.regioninfo') ? await this.regionIn(folder) : within
    for (const { name, isDirectory } of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = `${folder}/${name}`
      if (name.startsWith('.') || (isDirectory ? LITTER.has(name) : name.startsWith('_'))) continue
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
