import { basename, dirname } from 'node:path/posix'
import type { Catalog } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { mapConcurrently } from '../model/concurrency.js'
import { assert, CorruptionError } from '../model/errors.js'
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

type Removal = () => Promise<void>

/**
 * The only code that deletes an HFile that a commit may have named. It is safe because:
 *
 * - It decides in the master's turn, with the catalog reconciled. So every region is open, and no split,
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

  /** Decides what to delete. The deleting need not hold up the master. */
  async plan(): Promise<() => Promise<void>> {
    const { isAllSuspect } = this
    if (!this.assigner.isSettled) return async () => {}
    const suspects = [...this.suspects]
    this.isAllSuspect = false
    this.suspects.clear()
    const giveUp = (error: unknown): never => {
      this.isAllSuspect = true
      throw error
    }
    const removals = await this.findGarbage(isAllSuspect ? undefined : suspects).catch(giveUp)
    return async () => {
      await mapConcurrently(removals, FOLDERS_AT_ONCE, (remove) => remove()).catch(giveUp)
    }
  }

  private async findGarbage(suspects: string[] | undefined): Promise<Removal[]> {
    const removals = await this.garbageInRegions(
      suspects ?? (await this.allRegionFolders()),
      !suspects,
    )
    if (!suspects) removals.push(...(await this.garbageBesideData()))
    await this.catalog.confirmLead()
    return removals
  }

  /** With every region claimed, the logs of dead servers are no longer needed. */
  private async garbageBesideData(): Promise<Removal[]> {
    const live = this.assigner.members.map(({ id }) => walDirectory(id))
    const kept = this.catalog.contents.snapshots.map(({ id }) => id)
    const logs = (await this.folders(WAL_DIRECTORY, SERVER_FOLDER)).filter(
      (log) => !live.includes(log),
    )
    const snapshotIds = (await this.snapshots.storedIds()).filter((id) => !kept.includes(id))
    return [
      ...logs.map((log) => () => removeSegments(this.fs, `${this.root}/${log}`, Infinity)),
      ...snapshotIds.map((id) => () => this.snapshots.remove(id)),
    ]
  }

  private async garbageInRegions(folders: readonly string[], isAll: boolean): Promise<Removal[]> {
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
    return Array.from(new Set(doomed), (path) => () => this.fs.remove(`${this.root}/${path}`))
  }

  private async neededFiles(): Promise<{ needed: Set<string>; referenced: Set<string> }> {
    const referenced = new Set<string>()
    for (const { id } of this.catalog.contents.snapshots) {
      for (const { contents } of (await this.snapshots.get(id)).regions) {
        for (const file of contents.files) referenced.add(file.path)
      }
    }
    const needed = new Set(referenced)
    const { tables } = this.catalog.contents
    const unheard = new Set(tables.flatMap(({ regions }) => regions.map(({ id }) => id)))
    for (const { control } of this.assigner.members) {
      const { regionIds, held, listed } = await control.filesInUse()
      for (const id of regionIds) assert(unheard.delete(id), 'a region is open on one server')
      for (const path of held) needed.add(path)
      for (const path of listed) referenced.add(path)
    }
    assert(unheard.size === 0, 'every region is open during a sweep')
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
