import { checkBoolean, checkRecord } from '../model/check.js'
import type {
  NamespaceDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import { hasCode } from '../model/errors.js'
import { checkTableName } from '../model/names.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import type {
  Connection,
  Listener,
  ListenOptions,
  MasterService,
  StoreStatus,
  TableLocation,
} from '../rpc/services.js'
import { Dispatcher } from './dispatcher.js'
import type { CallOptions } from './options.js'
import { checkCallOptions } from './read-options.js'
import type { CallKind } from './retry.js'
import { Table } from './table.js'
import type { TypedTable } from './typed/typed-table.js'
import type { TableDefinition } from './typed/types.js'

/** An open store: its tables and their administration. Get it from `open`. */
export class Database implements AsyncDisposable {
  readonly #dispatcher: Dispatcher
  readonly #tables = new Map<string, Table>()

  /** @internal */
  constructor(connection: Connection) {
    this.#dispatcher = new Dispatcher(connection)
  }

  /** A handle by name. The table need not exist until the handle is used. */
  table(name: string): Table {
    let table = this.#tables.get(name)
    if (!table) this.#tables.set(name, (table = new Table(this.#dispatcher, checkTableName(name))))
    return table
  }

  /** With `ifNotExists`, a table of that name is left as it is, whatever its schema. */
  async createTable(
    name: string,
    schema: TableOptions,
    options?: CallOptions & { readonly ifNotExists?: boolean },
  ): Promise<Table> {
    const signal = checkCallOptions('createTable', options, 'ifNotExists')
    const mayExist = checkBoolean('ifNotExists', options?.ifNotExists ?? false)
    await this.#ask(mayExist ? 'repeatable' : 'once', { signal }, (master) =>
      master.createTable(name, schema).catch((error: unknown) => {
        if (!mayExist || !hasCode(error, 'TABLE_EXISTS')) throw error
      }),
    )
    return this.table(name)
  }

  /**
   * The table of a `defineTable`: created, or given what is new in the schema. A change that would
   * lose data is refused. Any number of processes may call it at once.
   */
  async ensure<D extends TableDefinition>(
    definition: D,
    options?: CallOptions,
  ): Promise<TypedTable<D>> {
    const signal = checkCallOptions('ensure', options)
    const { ensure } = await import('./typed/ensure.js')
    return ensure(this, this.#dispatcher, definition, { signal })
  }

  /** The table stays online. */
  alterTable(name: string, changes: TableChanges, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.alterTable(name, changes))
  }

  /** Sorted names. */
  async listTables(options?: CallOptions): Promise<string[]> {
    const tables = await this.#ask('read', options, (master) => master.listTables())
    return tables.map((table) => table.name)
  }

  async tableExists(name: string, options?: CallOptions): Promise<boolean> {
    return (await this.listTables(options)).includes(checkTableName(name))
  }

  async describeTable(name: string, options?: CallOptions): Promise<TableDescriptor> {
    return structuredClone(
      (await this.#ask('read', options, (master) => master.locate(name))).table,
    )
  }

  /** Where the table's regions are, or what they are waiting for. It asks none of their servers. */
  async locate(name: string, options?: CallOptions): Promise<TableLocation> {
    const { table, regions } = await this.#ask('read', options, (master) => master.locate(name))
    const copies = regions.map((region) => ({
      ...region,
      startRow: new Uint8Array(region.startRow),
      endRow: new Uint8Array(region.endRow),
    }))
    return { table: structuredClone(table), regions: copies }
  }

  /** A disabled table keeps its data and refuses reads and writes. */
  disableTable(name: string, options?: CallOptions): Promise<void> {
    return this.#ask('repeatable', options, (master) => master.setTableEnabled(name, false))
  }

  enableTable(name: string, options?: CallOptions): Promise<void> {
    return this.#ask('repeatable', options, (master) => master.setTableEnabled(name, true))
  }

  /** Removes all rows and keeps the schema. The table is then enabled. */
  async truncateTable(
    name: string,
    options?: CallOptions & { readonly keepSplits?: boolean },
  ): Promise<void> {
    const signal = checkCallOptions('truncateTable', options, 'keepSplits')
    const keepSplits = checkBoolean('keepSplits', options?.keepSplits ?? false)
    await this.#ask('once', { signal }, (master) => master.truncateTable(name, keepSplits))
  }

  /** Removes the table with its data. Its snapshots stay. */
  dropTable(name: string, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.dropTable(name))
  }

  async listNamespaces(options?: CallOptions): Promise<NamespaceDescriptor[]> {
    return structuredClone(await this.#ask('read', options, (master) => master.listNamespaces()))
  }

  createNamespace(
    name: string,
    attributes: AttributeChanges = {},
    options?: CallOptions,
  ): Promise<void> {
    return this.#ask('once', options, (master) => master.createNamespace(name, attributes))
  }

  alterNamespace(name: string, attributes: AttributeChanges, options?: CallOptions): Promise<void> {
    return this.#ask('repeatable', options, (master) => master.alterNamespace(name, attributes))
  }

  /** It must have no tables. */
  dropNamespace(name: string, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.dropNamespace(name))
  }

  /** Records a table as it is now, copying no data. Each region is taken at its own moment. */
  createSnapshot(table: string, snapshot: string, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.createSnapshot(table, snapshot))
  }

  async listSnapshots(options?: CallOptions): Promise<SnapshotDescriptor[]> {
    return structuredClone(await this.#ask('read', options, (master) => master.listSnapshots()))
  }

  /** Makes a new table from a snapshot, copying no data. */
  async cloneSnapshot(snapshot: string, table: string, options?: CallOptions): Promise<Table> {
    await this.#ask('once', options, (master) => master.cloneSnapshot(snapshot, table))
    return this.table(table)
  }

  /** Returns the snapshot's table to what it was. The table must be disabled, or gone. */
  restoreSnapshot(snapshot: string, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.restoreSnapshot(snapshot))
  }

  deleteSnapshot(snapshot: string, options?: CallOptions): Promise<void> {
    return this.#ask('once', options, (master) => master.deleteSnapshot(snapshot))
  }

  /** The servers, and what any region that is not served is waiting for. */
  status(options?: CallOptions): Promise<StoreStatus> {
    return this.#ask('read', options, (master) => master.status())
  }

  /** Evens out a cluster's regions now, and returns how many it moved. */
  balance(options?: CallOptions): Promise<number> {
    return this.#ask('repeatable', options, (master) => master.balance())
  }

  /** Whether a cluster evens out its regions by itself. Returns what the setting was. */
  setBalancing(isBalancing: boolean, options?: CallOptions): Promise<boolean> {
    return this.#ask('repeatable', options, (master) => master.setBalancing(isBalancing))
  }

  /** Lets other processes use a store that is open in this one, until either is closed. */
  async listen(options: ListenOptions = {}): Promise<Listener> {
    checkRecord('The options of listen', options)
    return this.#dispatcher.runWhole(() => this.#dispatcher.connection.listen(options))
  }

  /** Finishes the calls under way. An embedded store then flushes, and lets another process open it. */
  close(): Promise<void> {
    return this.#dispatcher.close()
  }

  /** @internal For backups and restores, which have no public interface. */
  askMaster<T>(
    kind: CallKind,
    signal: AbortSignal | undefined,
    call: (master: MasterService) => Promise<T>,
  ): Promise<T> {
    return this.#ask(kind, { signal }, call)
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #ask<T>(
    kind: CallKind,
    options: CallOptions | undefined,
    call: (master: MasterService) => Promise<T>,
  ): Promise<T> {
    const { master } = this.#dispatcher.connection
    return this.#dispatcher.run(kind, checkCallOptions('this call', options), () => call(master))
  }
}
