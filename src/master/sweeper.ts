import { dirname } from 'node:path/posix'
import type { Catalog } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { mapConcurrently } from '../model/concurrency.js'
import { assert, CorruptionError } from '../model/errors.js'
import { filesOf, type TableImage } from '../region/image.js'
import { regionDirectory, regionDirectoryOf, walDirectory } from '../region/layout.js'
import { removeSegments } from '../wal/segments.js'
import type { Assigner } from './assigner.js'
import { Folders, FOLDERS_AT_ONCE } from './folders.js'

type Removal = () => Promise<void>

/**
 * The only code that deletes an HFile that a commit may have named. It is safe because:
 *
 * - It decides in the master's turn, with the catalog reconciled. So every region is open, and no split,
 *   merge, snapshot or clone is between reading references and committing them.
 * - A server holds each file that its regions list, read, write or may have committed, and a restore
 *   those that it brings.
 * - It lists files before it asks what is held, so it never sees a file that was begun after that.
 * - It then confirms that this master still leads. What was of no use at that moment never will be,
 *   so it does not matter how much later the deleting happens.
 */
export class Sweeper {
  /** The region folders that may have something to delete. */
  private readonly suspects = new Set<string>()
  private isAllSuspect = true
  private readonly folders: Folders
  private readonly holds = new Set<readonly string[]>()

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly catalog: Catalog,
    private readonly snapshots: SnapshotFiles,
    private readonly assigner: Assigner,
  ) {
    this.folders = new Folders(fs, root)
  }

  get hasWork(): boolean {
    return this.isAllSuspect || this.suspects.size > 0
  }

  /** With no folder, the whole store. */
  suspect(regionFolder?: string): void {
    if (regionFolder === undefined) this.isAllSuspect = true
    else this.suspects.add(regionFolder)
  }

  /** Keeps files that are yet to be written, until the result is called. Call it in the master's turn. */
  hold(paths: readonly string[]): () => void {
    this.holds.add(paths)
    return () => {
      this.holds.delete(paths)
      this.suspect()
    }
  }

  async checkCatalogIsWhole(): Promise<void> {
    const damage = await this.folders.findNewerThan(this.catalog)
    if (!damage) return
    await this.catalog.confirmLead()
    throw damage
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
      suspects ?? (await this.folders.regions()),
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
    const logs = (await this.folders.logs()).filter((log) => !live.includes(log))
    const snapshotIds = (await this.snapshots.storedIds()).filter((id) => !kept.includes(id))
    return [
      ...logs.map((log) => () => removeSegments(this.fs, `${this.root}/${log}`, Infinity)),
      ...snapshotIds.map((id) => () => this.snapshots.remove(id)),
    ]
  }

  private async garbageInRegions(folders: readonly string[], isAll: boolean): Promise<Removal[]> {
    const listed = await mapConcurrently(folders, FOLDERS_AT_ONCE, (folder) =>
      this.folders.hfilesIn(folder),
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
    const images: TableImage[] = []
    for (const { id } of this.catalog.contents.snapshots) images.push(await this.snapshots.get(id))
    const referenced = filesOf(images)
    const needed = new Set([...referenced, ...[...this.holds].flat()])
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
      if (seen.has(path) || (await this.folders.hfilesIn(regionDirectoryOf(path))).includes(path))
        continue
      await this.catalog.confirmLead()
      const message = `${this.root}/${path} is missing. No file is deleted until it is restored or its table is dropped.`
      throw new CorruptionError('CORRUPT', message)
    }
  }
}
