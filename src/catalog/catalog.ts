import type { FileSystem } from '../fs/file-system.js'
import { NumberedValue, superseded } from '../fs/numbered-value.js'
import { SerialQueue } from '../model/concurrency.js'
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
  readonly isBalancing: boolean
}

export interface Leader {
  readonly id: string
  readonly url: string
}

interface StoredCatalog extends CatalogContents {
  /** The cluster's master that made this edit; undefined for a process that holds the folder's lock. */
  readonly leader: Leader | undefined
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
  private readonly calls = new SerialQueue()

  private constructor(
    private readonly edits: NumberedValue<StoredCatalog>,
    private stored: StoredCatalog,
  ) {
    this.lastId = stored.lastId
  }

  /** Undefined if the folder has none. It changes nothing. */
  static async read(fs: FileSystem, root: string): Promise<Catalog | undefined> {
    const [edits, latest] = await openEdits(fs, root)
    return latest && new Catalog(edits, latest)
  }

  /** The same, or else an empty one that is stored by the first commit. */
  static async readOrStart(fs: FileSystem, root: string, random: Random): Promise<Catalog> {
    const [edits, latest] = await openEdits(fs, root)
    const namespaces = [DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].map((name) => ({
      name,
      attributes: {},
    }))
    const contents = { namespaces, tables: [], snapshots: [], isBalancing: true }
    return new Catalog(
      edits,
      latest ?? { ...contents, storeId: randomId(random), lastId: 0, leader: undefined },
    )
  }

  /**
   * Commits an edit, after which no earlier master can commit. It also makes durable what was read,
   * which the last master may have died before syncing.
   */
  takeOver(leader: Leader | undefined): Promise<void> {
    this.stored = { ...this.stored, leader }
    return this.commit({})
  }

  /** Whether no other process has committed since this was read or taken over. */
  isLatest(): Promise<boolean> {
    return this.calls.run(() => this.edits.isLatest())
  }

  /** Fails unless this master led at some moment during the call. */
  async confirmLead(): Promise<void> {
    await this.calls.idle()
    if (this.isInDoubt) await this.commit({})
    if (!(await this.isLatest())) throw superseded(CATALOG_DIRECTORY)
  }

  get isStored(): boolean {
    return this.edits.isStored
  }

  get leader(): Leader | undefined {
    return this.stored.leader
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

  hasGivenOut(id: number): boolean {
    return id <= this.lastId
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

  tableOf(regionId: number): TableEntry {
    const entry = this.stored.tables.find(({ regions }) =>
      regions.some(({ id }) => id === regionId),
    )
    if (!entry) throw new StateError('REGION_MOVED', `Region ${regionId} no longer exists`)
    return entry
  }

  commit(changes: Partial<CatalogContents>): Promise<void> {
    return this.calls.run(async () => {
      const next = { ...this.stored, ...changes, lastId: this.lastId }
      await this.edits.commit(next)
      this.stored = next
    })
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
