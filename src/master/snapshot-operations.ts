import type { Catalog } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { show } from '../model/check.js'
import { mapConcurrently, SerialQueue } from '../model/concurrency.js'
import type { SnapshotDescriptor } from '../model/descriptors.js'
import type { Clock } from '../model/environment.js'
import { StateError } from '../model/errors.js'
import { checkSnapshotName } from '../model/names.js'
import { filesOf, type TableImage } from '../region/image.js'
import { FILE_PART_BYTES, type FilePart } from '../rpc/services.js'
import type { Assigner } from './assigner.js'
import type { TableOperations } from './table-operations.js'

const REGIONS_AT_ONCE = 16

/** A snapshot is a table's schema and references to its files. Making or using one copies no data. */
export class SnapshotOperations {
  private readonly paths = new WeakMap<TableImage, Set<string>>()
  /** One at a time, so that a caller who asks for many parts at once takes no more memory. */
  private readonly fileReads = new SerialQueue()

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly catalog: Catalog,
    private readonly files: SnapshotFiles,
    private readonly assigner: Assigner,
    private readonly tables: TableOperations,
    private readonly clock: Clock,
  ) {}

  checkNameIsFree(name: string): void {
    if (this.find(name)) throw new StateError('SNAPSHOT_EXISTS', `Snapshot ${name} already exists`)
  }

  async create(tableName: string, name: string): Promise<void> {
    const { catalog } = this
    const { table, regions } = catalog.table(tableName)
    this.checkNameIsFree(name)
    const snapshot = { id: catalog.newId(), name, table: table.name, createdAtMs: this.clock.now() }
    await catalog.commit({})
    const plans = await mapConcurrently(regions, REGIONS_AT_ONCE, async ({ id, ...range }) => {
      const [contents] = await this.assigner.serverOf(id).captureRegion(id, [range])
      return { ...range, contents: contents! }
    })
    await this.files.put(snapshot.id, { table, regions: plans })
    await catalog.commit({ snapshots: [...catalog.contents.snapshots, snapshot] })
  }

  async clone(name: string, tableName: string): Promise<void> {
    await this.install(this.named(name), this.tables.checkNameIsFree(tableName), true)
  }

  async restore(name: string): Promise<void> {
    const snapshot = this.named(name)
    const current = this.catalog.findTable(snapshot.table)
    if (!current) return this.clone(name, snapshot.table)
    if (current.table.enabled) {
      throw new StateError('TABLE_ENABLED', `Table ${snapshot.table} is enabled. Disable it first.`)
    }
    await this.install(snapshot, snapshot.table, false)
  }

  async delete(name: string): Promise<void> {
    const snapshot = this.named(name)
    await this.catalog.commit({
      snapshots: this.catalog.contents.snapshots.filter((each) => each !== snapshot),
    })
  }

  async read(name: string): Promise<TableImage> {
    return this.files.get(this.named(name).id)
  }

  async readFile(name: string, path: string, offset: number): Promise<FilePart> {
    const image = await this.read(name)
    if (!this.paths.has(image)) this.paths.set(image, filesOf([image]))
    if (!this.paths.get(image)!.has(path))
      throw new StateError('SNAPSHOT_NOT_FOUND', `No snapshot ${name} has the file ${show(path)}`)
    return this.fileReads.run(async () => {
      const file = await this.fs.open(`${this.root}/${path}`)
      try {
        const bytes = Buffer.allocUnsafeSlow(
          Math.max(Math.min(file.size - offset, FILE_PART_BYTES), 0),
        )
        await file.read(bytes, offset)
        return { bytes, fileBytes: file.size }
      } finally {
        await file.close()
      }
    })
  }

  private async install(
    snapshot: SnapshotDescriptor,
    name: string,
    enabled: boolean,
  ): Promise<void> {
    const { table, regions } = await this.files.get(snapshot.id)
    await this.tables.install({ ...table, id: this.catalog.newId(), name, enabled }, [], regions)
  }

  private find(name: string): SnapshotDescriptor | undefined {
    checkSnapshotName(name)
    return this.catalog.contents.snapshots.find((snapshot) => snapshot.name === name)
  }

  private named(name: string): SnapshotDescriptor {
    const snapshot = this.find(name)
    if (!snapshot) throw new StateError('SNAPSHOT_NOT_FOUND', `Snapshot ${name} does not exist`)
    return snapshot
  }
}
