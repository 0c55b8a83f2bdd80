import type { Database } from '../../client/database.js'
import type { CellSource } from '../../client/load.js'
import type { FileSystem } from '../../fs/file-system.js'
import { BlockCache } from '../../hfile/block-cache.js'
import type { HFileReader } from '../../hfile/reader.js'
import type { Cell } from '../../model/cell.js'
import { type CellSink, drive, type Wait } from '../../model/cursor.js'
import type { FamilyDescriptor, TableDescriptor } from '../../model/descriptors.js'
import { invalid } from '../../model/errors.js'
import { intersect } from '../../model/key-range.js'
import { MIB } from '../../model/limits.js'
import { newTable, type TableOptions, unknownFamily } from '../../model/table-options.js'
import { mergeCursors } from '../../region/merged-cursor.js'
import { openHFile } from '../../region/open-files.js'
import { BoundedCursor, RowBounds } from '../../region/row-bounds.js'
import { type Rewrite, Survivors } from '../../region/survivors.js'
import { describeTarget, prepareTable } from '../import/target.js'
import { counted, type OnProgress } from '../progress.js'
import { CheckedCursor, checkLoadable, deletesOneVersion } from './cell-check.js'
import { overlapping, type SourceFile, surveyFile } from './source-file.js'
import { readSourceFolder, type SourceFolder } from './source-folder.js'

export interface BulkLoadOptions {
  readonly signal?: AbortSignal | undefined
  readonly onProgress?: OnProgress | undefined
  readonly onNote?: (note: string) => void
}

export interface BulkLoadSummary {
  readonly fileCount: number
  readonly cellCount: number
}

interface Rules extends Omit<Rewrite, 'range'> {
  readonly family: FamilyDescriptor
}

const INDEX_CACHE_BYTES = 16 * MIB
const PROGRESS_BYTES = MIB

/** The HFiles in a folder, surveyed and ready to load. The folder is only read. */
export class BulkLoad {
  private constructor(
    private readonly fs: FileSystem,
    private readonly folder: SourceFolder,
    private readonly files: readonly SourceFile[],
    /** Of the table that the files came from, if that is known. */
    private readonly schema: TableOptions | undefined,
  ) {}

  /** `exported` is the schema that came with the files, if they are an export of ours. */
  static async from(fs: FileSystem, root: string, exported?: TableOptions): Promise<BulkLoad> {
    const folder = await readSourceFolder(fs, root)
    const files: SourceFile[] = []
    for (const part of folder.files) {
      const file = await surveyFile(fs, part)
      if (file) files.push(file)
    }
    const known =
      exported ?? (folder.families && { families: folder.families, splits: folder.splits })
    if (files.length === 0 && !known) throw invalid(`There are no HFiles in ${root}`)
    return new BulkLoad(fs, folder, files, known)
  }

  /** Each region takes all of its share or none. */
  async into(
    db: Database,
    name: string,
    { signal, onProgress, onNote = () => {} }: BulkLoadOptions = {},
  ): Promise<BulkLoadSummary> {
    const table = await this.prepare(db, name, onNote)
    const families = Array.from(new Set(this.files.map(({ family }) => family)), (family) => ({
      rules: this.rulesFor(table, family),
      sets: overlapping(this.files.filter((file) => file.family === family)),
    }))

    /** By the first row of each region, so that one which is loaded again counts once. */
    const tallies = new Map<string, number>()
    const cellCount = (): number => [...tallies.values()].reduce((sum, count) => sum + count, 0)
    let bytes = 0
    let reportAt = 0
    let isCompacted = false
    const source: CellSource = async (range, sink) => {
      const region = Buffer.from(range.startRow).toString('hex')
      let count = 0
      const add = (cell: Cell): Wait => {
        checkLoadable(cell)
        count++
        if ((bytes += cell.valueEnd - cell.offset) >= reportAt) {
          reportAt = bytes + PROGRESS_BYTES
          onProgress?.({ bytes, note: counted(cellCount() + count, 'cell') })
        }
        const added = sink.add(cell)
        if (isCompacted || !deletesOneVersion(cell)) return added
        // Such a marker would uncover versions that are pushed out but still stored.
        const compacted = db.table(name).compact({ major: true, signal })
        return Promise.all([added, compacted]).then(() => void (isCompacted = true))
      }
      tallies.delete(region)
      for (const { rules, sets } of families) {
        for (const files of sets) await this.merge(files, { ...rules, range }, { add }, signal)
      }
      tallies.set(region, count)
    }
    await db.table(name).load(source, signal)
    return { fileCount: new Set(this.files.map(({ path }) => path)).size, cellCount: cellCount() }
  }

  private async prepare(
    db: Database,
    name: string,
    onNote: (note: string) => void,
  ): Promise<TableDescriptor> {
    const target = await describeTarget(db, name)
    const keepingAll = this.files.map(({ family }) => [family, { versions: 'all' }] as const)
    const guessed = { families: target.families ? {} : Object.fromEntries(keepingAll) }
    return prepareTable(db, target, this.schema ?? guessed, onNote)
  }

  /**
   * A load is one write, whose markers cannot hide its own cells. So those are dropped here, by the
   * rules that the files were written under. A whole table's markers have then done their work, and a
   * job's are kept, since they are meant for what the table already holds.
   */
  private rulesFor(table: TableDescriptor, name: string): Rules {
    const target = table.families.find((family) => family.name === name)
    if (!target) throw unknownFamily(table, name)
    const stored = this.folder.families?.[name]
    const source = stored
      ? newTable(table.name, { families: { [name]: stored } }, () => 0).families[0]!
      : { ...target, newVersionBehavior: false }
    const areMarkersFinal = !source.newVersionBehavior && !target.newVersionBehavior
    const family = { ...source, keepDeletedCells: areMarkersFinal && source.keepDeletedCells }
    return { family, isComplete: stored !== undefined, nowMs: Date.now() }
  }

  private async merge(
    files: readonly SourceFile[],
    rewrite: Rules & Rewrite,
    sink: CellSink,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const needed = files.filter((file) => intersect(file, rewrite.range))
    if (needed.length === 0) return
    const cache = new BlockCache(INDEX_CACHE_BYTES)
    const readers: HFileReader[] = []
    try {
      for (const { path } of needed) readers.push(await openHFile(this.fs, path, cache))
      const cursors = needed.map(
        (file, i) =>
          new BoundedCursor(
            readers[i]!.cursor({ cacheBlocks: false }, file.sequenceId),
            new RowBounds(file),
          ),
      )
      const survivors = new Survivors(
        new CheckedCursor(mergeCursors(cursors), rewrite.family),
        rewrite,
        signal,
      )
      await survivors.start()
      await drive(() => survivors.copyTo(sink))
    } finally {
      await Promise.allSettled(readers.map((reader) => reader.close()))
    }
  }
}
