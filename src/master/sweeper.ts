import { basename, dirname } from 'node:path/posix'
import type { Catalog } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { mapConcurrently } from '../model/concurrency.js'
import { CorruptionError } from '../model/errors.js'
import {
  DATA_DIRECTORY,
  isHFile,
  regionDirectory,
  regionDirectoryOf,
  WAL_DIRECTORY,
  walDirectory,
} from '../region/layout.js'
import { removeSegments } from '../wal/segments.js'
import type { Assigner } from './assigner.js'

const NAMED_FOLDER = /^\w+-\d+$/
const REGION_FOLDER = /^\d+$/
const SERVER_FOLDER = /^[0-9a-f]{16}$/
const FOLDERS_AT_ONCE = 8

/**
 * The only code that deletes an HFile that a commit may have named. It is safe because:
 *
 * - It runs in the master's turn, with the catalog reconciled. So every region is open, and no split,
 *   merge, snapshot or clone is between reading references and committing them.
 * - A server holds each file that its regions list, read, write or may have committed.
 * - It lists files before it asks what is held, so it never sees a file that was begun after that.
 * - It then confirms that this master still leads. What was of no use at that moment never will be,
 *   so it does not matter how much later the deleting happens.
 */
export class Sweeper {
  /** The region folders that may have something to delete. */
  private readonly suspects = new Set<string>()
  private isAllSuspect = true

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly catalog: Catalog,
    private readonly snapshots: SnapshotFiles,
    private readonly assigner: Assigner,
  ) {}

  get hasWork(): boolean {
    return this.isAllSuspect || this.suspects.size > 0
  }

  /** With no folder, the whole store. */
  suspect(regionFolder?: string): void {
    if (regionFolder === undefined) this.isAllSuspect = true
    else this.suspects.add(regionFolder)
  }

  /**
   * Ids are committed before anything is stored under them. So a higher one means that the catalog
   * was copied or restored without its data, and a sweep would take the newer tables for garbage.
   */
  async checkCatalogIsWhole(): Promise<void> {
    const idOf = (folder: string): number => Number(basename(folder))
    const newer = (await this.allRegionFolders()).find(
      (folder) => !this.catalog.hasGivenOut(idOf(folder)),
    )
    if (newer === undefined) return
    await this.catalog.confirmLead()
    const message = `${this.root}/${newer} is newer than the catalog. Restore the whole store from one moment.`
    throw new CorruptionError('CORRUPT', message)
  }

  async sweep(): Promise<void> {
    if (!this.assigner.isSettled) return
    const { isAllSuspect } = this
    const suspects = [...this.suspects]
    this.isAllSuspect = false
    this.suspects.clear()
    try {
      await this.sweepRegions(isAllSuspect ? await this.allRegionFolders() : suspects, isAllSuspect)
      if (isAllSuspect) await this.sweepBesideData()
    } catch (error) {
      this.isAllSuspect = true
      throw error
    }
  }

  /** With every region claimed, the logs of dead servers are no longer needed. */
  private async sweepBesideData(): Promise<void> {
    const live = this.assigner.members.map(({ id }) => walDirectory(id))
    const logs = await this.folders(WAL_DIRECTORY, SERVER_FOLDER)
    const snapshotIds = await this.snapshots.storedIds()
    await this.catalog.confirmLead()
    for (const log of logs) {
      if (!live.includes(log)) await removeSegments(this.fs, `${this.root}/${log}`, Infinity)
    }
    for (const id of snapshotIds) {
      if (!this.catalog.contents.snapshots.some((kept) => kept.id === id))
        await this.snapshots.remove(id)
    }
  }

  private async sweepRegions(folders: readonly string[], isAll: boolean): Promise<void> {
    const listed = await mapConcurrently(folders, FOLDERS_AT_ONCE, (folder) =>
      this.hfilesIn(folder),
    )
    const { needed, referenced } = await this.neededFiles()
    if (isAll) await this.checkExist(referenced, new Set(listed.flat()))
    const neededFolders = new Set([...needed].map(regionDirectoryOf))
    for (const { table, regions } of this.catalog.contents.tables) {
      for (const { id } of regions) neededFolders.add(regionDirectory(table, id))
    }
    const neededTables = new Set([...neededFolders].map((folder) => dirname(folder)))
    const doomed = folders.flatMap((folder, i) => {
      if (neededFolders.has(folder)) return listed[i]!.filter((path) => !needed.has(path))
      return neededTables.has(dirname(folder)) ? folder : dirname(folder)
    })
    await this.catalog.confirmLead()
    await mapConcurrently([...new Set(doomed)], FOLDERS_AT_ONCE, (path) =>
      this.fs.remove(`${this.root}/${path}`),
    )
  }

  private async neededFiles(): Promise<{ needed: Set<string>; referenced: Set<string> }> {
    const referenced = new Set<string>()
    for (const { id } of this.catalog.contents.snapshots) {
      for (const { contents } of (await this.snapshots.get(id)).regions) {
        for (const file of contents.files) referenced.add(file.path)
      }
    }
    const needed = new Set(referenced)
    for (const { control } of this.assigner.members) {
      const { held, listed } = await control.filesInUse()
      for (const path of held) needed.add(path)
      for (const path of listed) referenced.add(path)
    }
    return { needed, referenced }
  }

  /** If a manifest is older than the files, what looks like an orphan may be the only copy. */
  private async checkExist(paths: Set<string>, seen: Set<string>): Promise<void> {
    for (const path of paths) {
      // It may have been written since the listing.
      if (seen.has(path) || (await this.hfilesIn(regionDirectoryOf(path))).includes(path)) continue
      await this.catalog.confirmLead()
      const message = `${this.root}/${path} is missing. No file is deleted until it is restored or its table is dropped.`
      throw new CorruptionError('CORRUPT', message)
    }
  }

  private async allRegionFolders(): Promise<string[]> {
    const tables = await this.folders(DATA_DIRECTORY, NAMED_FOLDER)
    return (
      await mapConcurrently(tables, FOLDERS_AT_ONCE, (table) => this.folders(table, REGION_FOLDER))
    ).flat()
  }

  private async hfilesIn(regionFolder: string): Promise<string[]> {
    const paths: string[] = []
    for (const family of await this.folders(regionFolder, NAMED_FOLDER)) {
      for (const { name } of await this.fs.list(`${this.root}/${family}`)) {
        if (isHFile(`${family}/${name}`)) paths.push(`${family}/${name}`)
      }
    }
    return paths
  }

  /** Only those named as we name them: anything else is not ours to delete. */
  private async folders(parent: string, form: RegExp): Promise<string[]> {
    const entries = await this.fs.list(`${this.root}/${parent}`)
    return entries
      .filter(({ name, isDirectory }) => isDirectory && form.test(name))
      .map(({ name }) => `${parent}/${name}`)
  }
}
