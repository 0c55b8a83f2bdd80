import type { NumberedValue } from '../fs/numbered-value.js'
import { SerialQueue } from '../model/concurrency.js'
import type { FamilyDescriptor, RegionDescriptor, TableDescriptor } from '../model/descriptors.js'
import { randomId } from '../model/environment.js'
import type { HFileJob } from './hfile-job.js'
import type { RegionHost } from './host.js'
import { hfilePath, regionDirectory } from './layout.js'
import { type FileReference, filesInUse, type Manifest } from './manifest.js'
import type { HeldFile } from './open-files.js'
import { HeldMemStore, Store, StoreFile } from './store.js'
import { View } from './view.js'

export type JobInputs = Omit<HFileJob, 'root' | 'outputPath' | 'family' | 'range'>

/** A file that is written but not yet in the manifest. */
export interface NewFile {
  readonly reference: FileReference
  readonly held: HeldFile
}

/** A region's files and MemStores, and the one way in which they change. */
export class RegionState {
  view: View
  private readonly commits = new SerialQueue()
  /** By family id, newest first. */
  private readonly memstores = new Map<number, HeldMemStore[]>()
  /** The files of manifests whose commit failed, which a crash may yet bring to life. */
  private doubtfulFiles: HeldFile[] = []

  constructor(
    readonly host: RegionHost,
    readonly descriptor: RegionDescriptor,
    table: TableDescriptor,
    private readonly manifests: NumberedValue<Manifest>,
    public manifest: Manifest,
  ) {
    this.view = this.buildView(table)
  }

  get table(): TableDescriptor {
    return this.view.table
  }

  /** Whether a commit that failed might still take effect at a crash. Any commit rules that out. */
  get isInDoubt(): boolean {
    return this.manifests.isInDoubt && this.commits.size === 0
  }

  setTable(table: TableDescriptor): void {
    const previous = this.view
    this.view = this.buildView(table)
    previous.release()
  }

  /** Gives each family that has recent writes a fresh MemStore. */
  sealMemStores(): void {
    for (const memstores of this.memstores.values()) {
      if (!memstores[0]!.cells.isEmpty) memstores.unshift(new HeldMemStore(this.host.pool))
    }
    this.setTable(this.table)
  }

  /** A file is held from before it exists, so that no sweep takes it for an orphan. */
  holdNewFile(family: FamilyDescriptor): HeldFile {
    const { files, random } = this.host
    const folder = regionDirectory(this.table, this.descriptor.id)
    return files.hold(hfilePath(folder, family, randomId(random)))
  }

  /** Runs a job, and opens what it wrote. The caller keeps the inputs alive, and commits or releases the result. */
  async writeFile(
    family: FamilyDescriptor,
    inputs: JobInputs,
    agedFromMs: number,
    signal?: AbortSignal,
  ): Promise<NewFile | undefined> {
    const { root, executor } = this.host
    const { startRow, endRow } = this.descriptor
    const range = { startRow, endRow }
    const held = this.holdNewFile(family)
    const { path } = held
    try {
      const result = await executor.run(
        { ...inputs, root, outputPath: path, family, range },
        signal,
      )
      if (!result) return undefined
      await held.load()
      const reference = {
        path,
        familyId: family.id,
        ...range,
        ...result,
        agedFromMs,
        isMajor: inputs.isComplete,
      }
      return { reference, held: held.retain() }
    } catch (error) {
      await this.discardFile(held.retain())
      throw error
    } finally {
      held.release()
    }
  }

  /** Releases a new file that no commit has named. On a full disk, a sweep might never come. */
  async discardFile(held: HeldFile): Promise<void> {
    await this.host.fs.remove(`${this.host.root}/${held.path}`).catch(() => {})
    held.release()
  }

  /** Makes an edit durable, and only then lets reads see it. It takes over the holds of `added`. */
  commit(
    edit: (manifest: Manifest) => Manifest,
    added: readonly NewFile[],
    flushed: readonly HeldMemStore[] = [],
  ): Promise<void> {
    return this.commits.run(async () => {
      this.doubtfulFiles.push(...added.map((file) => file.held))
      const edited = edit(this.manifest)
      const next = { ...edited, files: filesInUse(edited, this.table) }
      await this.manifests.commit(next)

      this.manifest = next
      for (const [familyId, memstores] of this.memstores) {
        this.memstores.set(
          familyId,
          memstores.filter((memstore) => !flushed.includes(memstore)),
        )
      }
      this.setTable(this.table)
      for (const file of this.doubtfulFiles.splice(0)) file.release()
    })
  }

  /** No commit may be under way, or follow. */
  dispose(): void {
    this.view.release()
    for (const file of this.doubtfulFiles.splice(0)) file.release()
  }

  private buildView(table: TableDescriptor): View {
    const { pool, files: openFiles } = this.host
    const previous = new Map(this.memstores)
    this.memstores.clear()
    const stores = table.families.map((family) => {
      const memstores = previous.get(family.id) ?? [new HeldMemStore(pool)]
      this.memstores.set(family.id, memstores)
      const files = this.manifest.files
        .filter((file) => file.familyId === family.id)
        .map((file) => new StoreFile(file, openFiles.hold(file.path), this.descriptor))
      return new Store(family, [...memstores], files)
    })
    const view = new View(table, stores)
    for (const store of stores) for (const file of store.files) file.held.release()
    return view
  }
}
