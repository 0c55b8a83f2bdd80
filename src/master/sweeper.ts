import { dirname } from 'node:path/posix'
import type { Catalog } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { mapConcurrently } from '../model/concurrency.js'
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
 * The only code that deletes an HFile. It is safe because:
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

  async sweep(): Promise<void> {
    if (!this.assigner.isSettled) return
    const { isAllSuspect } = this
    const suspects = [...this.suspects]
    this.isAllSuspect = false
    this.suspects.clear()
    try {
      if (isAllSuspect) await this.sweepBesideData()
      await this.sweepRegions(isAllSuspect ? await this.allRegionFolders() : suspects)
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

  private async sweepRegions(folders: readonly string[]): Promise<void> {
    const listed = await mapConcurrently(folders, FOLDERS_AT_ONCE, (folder) =>
      this.hfilesIn(folder),
    )
    const needed = await this.neededFiles()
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

  private async neededFiles(): Promise<Set<string>> {
    const needed = new Set<string>()
    for (const { id } of this.catalog.contents.snapshots) {
      for (const { contents } of (await this.snapshots.get(id)).regions) {
        for (const file of contents.files) needed.add(file.path)
      }
    }
    for (const { control } of this.assigner.members) {
      for (const path of await control.filesInUse()) needed.add(path)
    }
    return needed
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
