import type { Catalog, TableEntry } from '../catalog/catalog.js'
import type { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import type { NamespaceDescriptor } from '../model/descriptors.js'
import type { Random } from '../model/environment.js'
import { invalid } from '../model/errors.js'
import { Sessions } from '../model/sessions.js'
import type { StoreImage } from '../region/image.js'
import { Restore } from './restore.js'
import type { SnapshotOperations } from './snapshot-operations.js'
import type { Sweeper } from './sweeper.js'
import type { TableOperations } from './table-operations.js'

/** Brings a backup's tables and snapshots in beside those that the store has, in one catalog edit. */
export class RestoreOperations {
  readonly sessions: Sessions<Restore>

  constructor(
    private readonly storage: { fs: FileSystem; root: string; catalog: Catalog; random: Random },
    private readonly snapshotFiles: SnapshotFiles,
    private readonly tables: TableOperations,
    private readonly snapshots: SnapshotOperations,
    private readonly sweeper: Sweeper,
  ) {
    this.sessions = new Sessions('restore', storage.random, invalid)
  }

  async start(image: StoreImage): Promise<string> {
    const { fs, root, catalog } = this.storage
    const restore = new Restore(fs, root, image, () => catalog.newId())
    this.checkNames(restore.image)
    await catalog.commit({})
    const id = this.sessions.start(restore)
    restore.holdFiles(this.sweeper)
    return id
  }

  async apply(restore: Restore): Promise<void> {
    const { catalog } = this.storage
    const { image } = restore
    restore.checkWhole()
    const namespaces = this.checkNames(image)
    const snapshots = image.snapshots.map(({ name, table, createdAtMs }) => ({
      id: catalog.newId(),
      name,
      table: table.name,
      createdAtMs,
    }))
    await catalog.commit({})
    const entries: TableEntry[] = []
    for (const { table, regions } of image.tables) {
      entries.push({ table, regions: await this.tables.layOut(table, regions) })
    }
    for (const [i, { table, regions }] of image.snapshots.entries()) {
      await this.snapshotFiles.put(snapshots[i]!.id, { table, regions })
    }
    restore.mayBeApplied = true
    await catalog.commit({
      namespaces,
      tables: [...catalog.contents.tables, ...entries],
      snapshots: [...catalog.contents.snapshots, ...snapshots],
    })
  }

  /** Returns the namespaces that the store will have. Its own attributes win over the backup's. */
  private checkNames(image: StoreImage): NamespaceDescriptor[] {
    const byName = new Map<string, NamespaceDescriptor>()
    for (const { name, attributes } of [
      ...image.namespaces,
      ...this.storage.catalog.contents.namespaces,
    ]) {
      byName.set(name, { name, attributes: { ...byName.get(name)?.attributes, ...attributes } })
    }
    const namespaces = [...byName.values()]
    const tableNames = image.tables.map(({ table }) =>
      this.tables.checkNameIsFree(table.name, namespaces),
    )
    const snapshotNames = image.snapshots.map(({ name }) => name)
    for (const name of snapshotNames) this.snapshots.checkNameIsFree(name)
    if ([tableNames, snapshotNames].some((names) => new Set(names).size < names.length)) {
      throw invalid('A restore names a table or a snapshot twice')
    }
    return namespaces
  }
}
