import { checkBoolean, checkKeys } from '../model/check.js'
import type {
  NamespaceDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import { checkTableName } from '../model/names.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import type { Connection, MasterService, StoreStatus } from '../rpc/services.js'
import { Table } from './table.js'

/** An open store: its tables and their administration. Get it from `open`. */
export class Database implements AsyncDisposable {
  readonly #connection: Connection
  readonly #master: MasterService
  readonly #tables = new Map<string, Table>()

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection
    this.#master = connection.master
  }

  /** A handle by name. The table need not exist until the handle is used. */
  table(name: string): Table {
    let table = this.#tables.get(name)
    if (!table) this.#tables.set(name, (table = new Table(this.#connection, checkTableName(name))))
    return table
  }

  async createTable(name: string, options: TableOptions): Promise<Table> {
    await this.#master.createTable(name, options)
    return this.table(name)
  }

  /** The table stays online. */
  alterTable(name: string, changes: TableChanges): Promise<void> {
    return this.#master.alterTable(name, changes)
  }

  /** Sorted names. */
  async listTables(): Promise<string[]> {
    return (await this.#master.listTables()).map((table) => table.name)
  }

  async tableExists(name: string): Promise<boolean> {
    return (await this.listTables()).includes(checkTableName(name))
  }

  async describeTable(name: string): Promise<TableDescriptor> {
    return structuredClone((await this.#master.locate(name)).table)
  }

  /** A disabled table keeps its data and refuses reads and writes. */
  disableTable(name: string): Promise<void> {
    return this.#master.setTableEnabled(name, false)
  }

  enableTable(name: string): Promise<void> {
    return this.#master.setTableEnabled(name, true)
  }

  /** Removes all rows and keeps the schema. The table is then enabled. */
  async truncateTable(
    name: string,
    options: { readonly keepSplits?: boolean } = {},
  ): Promise<void> {
    checkKeys('the options of truncateTable', options, ['keepSplits'])
    await this.#master.truncateTable(name, checkBoolean('keepSplits', options.keepSplits ?? false))
  }

  /** Removes the table with its data. Its snapshots stay. */
  dropTable(name: string): Promise<void> {
    return this.#master.dropTable(name)
  }

  async listNamespaces(): Promise<NamespaceDescriptor[]> {
    return structuredClone(await this.#master.listNamespaces())
  }

  createNamespace(name: string, attributes: AttributeChanges = {}): Promise<void> {
    return this.#master.createNamespace(name, attributes)
  }

  alterNamespace(name: string, attributes: AttributeChanges): Promise<void> {
    return this.#master.alterNamespace(name, attributes)
  }

  /** It must have no tables. */
  dropNamespace(name: string): Promise<void> {
    return this.#master.dropNamespace(name)
  }

  /** Records a table as it is now, copying no data. Each region is taken at its own moment. */
  createSnapshot(table: string, snapshot: string): Promise<void> {
    return this.#master.createSnapshot(table, snapshot)
  }

  async listSnapshots(): Promise<SnapshotDescriptor[]> {
    return structuredClone(await this.#master.listSnapshots())
  }

  /** Makes a new table from a snapshot, copying no data. */
  async cloneSnapshot(snapshot: string, table: string): Promise<Table> {
    await this.#master.cloneSnapshot(snapshot, table)
    return this.table(table)
  }

  /** Returns the snapshot's table to what it was. The table must be disabled, or gone. */
  restoreSnapshot(snapshot: string): Promise<void> {
    return this.#master.restoreSnapshot(snapshot)
  }

  deleteSnapshot(snapshot: string): Promise<void> {
    return this.#master.deleteSnapshot(snapshot)
  }

  status(): Promise<StoreStatus> {
    return this.#master.status()
  }

  /** Finishes the writes under way, flushes, and lets another process open the store. */
  close(): Promise<void> {
    return this.#connection.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }
}
