import type { FileSystem } from '../fs/file-system.js'
import { NumberedValue } from '../fs/numbered-value.js'
import type {
  NamespaceDescriptor,
  RegionDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import { type Random, randomId } from '../model/environment.js'
import { StateError } from '../model/errors.js'
import { checkTableName, DEFAULT_NAMESPACE, SYSTEM_NAMESPACE } from '../model/names.js'

export const CATALOG_DIRECTORY = 'catalog'
const CATALOG_FORMAT = { magic: 'WCAT', version: 1 }

export interface TableEntry {
  readonly table: TableDescriptor
  /** In order, covering all rows. */
  readonly regions: readonly RegionDescriptor[]
}

export interface CatalogContents {
  readonly namespaces: readonly NamespaceDescriptor[]
  readonly tables: readonly TableEntry[]
  readonly snapshots: readonly SnapshotDescriptor[]
}

interface StoredCatalog extends CatalogContents {
  readonly storeId: string
  /** No table, family, region or snapshot has, or ever had, a higher id. */
  readonly lastId: number
}

function openEdits(
  fs: FileSystem,
  root: string,
): Promise<[NumberedValue<StoredCatalog>, StoredCatalog | undefined]> {
  return NumberedValue.open<StoredCatalog>(fs, `${root}/${CATALOG_DIRECTORY}`, CATALOG_FORMAT)
}

/** What the store consists of. Each change to it is one atomic edit on storage. */
export class Catalog {
  private lastId: number

  private constructor(
    private readonly edits: NumberedValue<StoredCatalog>,
    private stored: StoredCatalog,
  ) {
    this.lastId = stored.lastId
  }

  /** Whether the folder has a catalog. It fails on one that cannot be read, and changes nothing. */
  static async exists(fs: FileSystem, root: string): Promise<boolean> {
    return (await openEdits(fs, root))[1] !== undefined
  }

  /** Starts an empty one if there is none. */
  static async open(fs: FileSystem, root: string, random: Random): Promise<Catalog> {
    const [edits, latest] = await openEdits(fs, root)
    const namespaces = [DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].map((name) => ({
      name,
      attributes: {},
    }))
    const catalog = new Catalog(
      edits,
      latest ?? { storeId: randomId(random), lastId: 0, namespaces, tables: [], snapshots: [] },
    )
    // The last master may have died before its last edit was durable, and we are about to act on it.
    await catalog.commit({})
    return catalog
  }

  get storeId(): string {
    return this.stored.storeId
  }

  get contents(): CatalogContents {
    return this.stored
  }

  /** Whether an edit that failed might still take effect at a restart. Any commit rules that out. */
  get isInDoubt(): boolean {
    return this.edits.isInDoubt
  }

  /** Nothing may be stored under the id before a commit has recorded that it is taken. */
  newId(): number {
    return ++this.lastId
  }

  findTable(name: string): TableEntry | undefined {
    const canonical = checkTableName(name)
    return this.stored.tables.find(({ table }) => table.name === canonical)
  }

  table(name: string): TableEntry {
    const entry = this.findTable(name)
    if (!entry) throw new StateError('TABLE_NOT_FOUND', `Table ${name} does not exist`)
    return entry
  }

  /** One at a time. */
  async commit(changes: Partial<CatalogContents>): Promise<void> {
    const next = { ...this.stored, ...changes, lastId: this.lastId }
    await this.edits.commit(next)
    this.stored = next
  }

  /** Adds the table, or replaces the one of its name. */
  putTable(entry: TableEntry): Promise<void> {
    return this.commit({ tables: [...this.tablesOtherThan(entry.table.name), entry] })
  }

  removeTable(name: string): Promise<void> {
    return this.commit({ tables: this.tablesOtherThan(name) })
  }

  private tablesOtherThan(name: string): TableEntry[] {
    return this.stored.tables.filter(({ table }) => table.name !== name)
  }
}
