import type { Catalog } from '../catalog/catalog.js'
import { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { Coordinator } from '../coordination/coordinator.js'
import type { FileSystem } from '../fs/file-system.js'
import { SerialQueue } from '../model/concurrency.js'
import type {
  NamespaceDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import type { Clock } from '../model/environment.js'
import { StateError } from '../model/errors.js'
import { compareNames } from '../model/names.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import { regionDirectoryOf } from '../region/layout.js'
import type {
  MasterReportService,
  MasterService,
  ServerControlService,
  StoreStatus,
  TableLocation,
} from '../rpc/services.js'
import { Assigner } from './assigner.js'
import { alterNamespace, createNamespace, dropNamespace } from './namespace-operations.js'
import { SnapshotOperations } from './snapshot-operations.js'
import { Sweeper } from './sweeper.js'
import { TableOperations } from './table-operations.js'

export interface MasterOptions {
  readonly fs: FileSystem
  readonly root: string
  readonly catalog: Catalog
  readonly coordinator: Coordinator
  readonly connect: (serverId: string) => ServerControlService
  readonly clock: Clock
  readonly onError: (error: unknown) => void
}

const TICK_MS = 1000
const TICKS_AFTER_FAILURE = 10

function byName<T extends { readonly name: string }>(items: readonly T[]): T[] {
  return items.toSorted((a, b) => compareNames(a.name, b.name))
}

/** Changes the catalog one operation at a time, and after each makes the servers match it. */
export class Master implements MasterService, MasterReportService {
  private readonly catalog: Catalog
  private readonly assigner: Assigner
  private readonly sweeper: Sweeper
  private readonly tables: TableOperations
  private readonly snapshots: SnapshotOperations
  private readonly turns = new SerialQueue()
  private readonly outgrown = new Set<number>()
  private stopTicking: (() => void) | undefined
  private isDoingChores = false
  private restTicks = 0
  private isClosed = false

  constructor(private readonly options: MasterOptions) {
    const { fs, root, catalog, coordinator, connect, clock } = options
    const snapshotFiles = new SnapshotFiles(fs, root)
    this.catalog = catalog
    this.assigner = new Assigner(catalog, coordinator, connect, (folder) =>
      this.sweeper.suspect(folder),
    )
    this.sweeper = new Sweeper(fs, root, catalog, snapshotFiles, this.assigner)
    this.tables = new TableOperations(fs, root, catalog, this.assigner, this.sweeper)
    this.snapshots = new SnapshotOperations(
      catalog,
      snapshotFiles,
      this.assigner,
      this.tables,
      clock,
    )
  }

  /** Resolves once every region is recovered and served. */
  async start(): Promise<void> {
    await this.inTurn(async () => {})
    this.stopTicking = this.options.clock.every(TICK_MS, () => {
      if (this.restTicks > 0) this.restTicks--
      this.startChores()
    })
    this.startChores()
  }

  /** Finishes the operations that have been asked for. */
  async close(): Promise<void> {
    this.stopTicking?.()
    this.isClosed = true
    await this.turns.idle()
  }

  async locate(table: string): Promise<TableLocation> {
    this.checkOpen()
    const locate = (): TableLocation | undefined => this.assigner.locate(this.catalog.table(table))
    return locate() ?? this.inTurn(async () => locate()!)
  }

  async status(): Promise<StoreStatus> {
    this.checkOpen()
    const servers = await Promise.all(
      (await this.assigner.servers()).map((server) => server.serverStatus()),
    )
    return {
      storeId: this.catalog.storeId,
      tableCount: this.catalog.contents.tables.length,
      servers,
    }
  }

  async listTables(): Promise<TableDescriptor[]> {
    this.checkOpen()
    return byName(this.catalog.contents.tables.map(({ table }) => table))
  }

  createTable(name: string, options: TableOptions): Promise<void> {
    return this.change(() => this.tables.create(name, options))
  }

  alterTable(name: string, changes: TableChanges): Promise<void> {
    return this.change(() => this.tables.alter(name, changes))
  }

  setTableEnabled(name: string, enabled: boolean): Promise<void> {
    return this.change(() => this.tables.setEnabled(name, enabled))
  }

  truncateTable(name: string, keepSplits: boolean): Promise<void> {
    return this.change(() => this.tables.truncate(name, keepSplits))
  }

  dropTable(name: string): Promise<void> {
    return this.change(() => this.tables.drop(name))
  }

  splitRegion(regionId: number, row: Uint8Array | undefined): Promise<boolean> {
    return this.change(() => this.tables.split(regionId, row))
  }

  mergeRegions(table: string, regionIds: readonly number[]): Promise<void> {
    return this.change(() => this.tables.merge(table, regionIds))
  }

  sweep(): Promise<void> {
    return this.inTurn(() => this.sweeper.sweep())
  }

  async listNamespaces(): Promise<NamespaceDescriptor[]> {
    this.checkOpen()
    return byName(this.catalog.contents.namespaces)
  }

  createNamespace(name: string, attributes: AttributeChanges): Promise<void> {
    return this.change(() => createNamespace(this.catalog, name, attributes))
  }

  alterNamespace(name: string, attributes: AttributeChanges): Promise<void> {
    return this.change(() => alterNamespace(this.catalog, name, attributes))
  }

  dropNamespace(name: string): Promise<void> {
    return this.change(() => dropNamespace(this.catalog, name))
  }

  async listSnapshots(): Promise<SnapshotDescriptor[]> {
    this.checkOpen()
    return byName(this.catalog.contents.snapshots)
  }

  createSnapshot(table: string, name: string): Promise<void> {
    return this.change(() => this.snapshots.create(table, name))
  }

  cloneSnapshot(name: string, table: string): Promise<void> {
    return this.change(() => this.snapshots.clone(name, table))
  }

  restoreSnapshot(name: string): Promise<void> {
    return this.change(() => this.snapshots.restore(name))
  }

  deleteSnapshot(name: string): Promise<void> {
    return this.change(() => this.snapshots.delete(name).finally(() => this.sweeper.suspectAll()))
  }

  regionOutgrown(regionId: number): void {
    this.outgrown.add(regionId)
    this.startChores()
  }

  filesReleased(paths: readonly string[]): void {
    for (const path of paths) this.sweeper.suspect(regionDirectoryOf(path))
    this.startChores()
  }

  private checkOpen(): void {
    if (this.isClosed) throw new StateError('CLOSED', 'The store is closed')
  }

  /** Runs `task` alone, on a store whose servers match its catalog. */
  private async inTurn<T>(task: () => Promise<T>): Promise<T> {
    this.checkOpen()
    return this.turns.run(async () => {
      if (!this.assigner.isSettled) await this.assigner.reconcile()
      return task()
    })
  }

  /** Runs an operation that may edit the catalog or freeze regions, and whatever came of it, reconciles. */
  private change<T>(operation: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      try {
        return await operation()
      } finally {
        await this.assigner.reconcile()
        this.startChores()
      }
    })
  }

  private startChores(): void {
    const hasChores = !this.assigner.isSettled || this.outgrown.size > 0 || this.sweeper.hasWork
    if (
      !hasChores ||
      !this.stopTicking ||
      this.isClosed ||
      this.isDoingChores ||
      this.restTicks > 0
    )
      return
    this.isDoingChores = true
    this.doChores()
      .catch((error: unknown) => {
        this.restTicks = this.assigner.isSettled ? TICKS_AFTER_FAILURE : 1
        if (!this.isClosed) this.options.onError(error)
      })
      .finally(() => {
        this.isDoingChores = false
        this.startChores()
      })
  }

  private async doChores(): Promise<void> {
    await this.sweep()
    for (const regionId of this.outgrown) {
      // The region may have been split, dropped or disabled since it asked.
      await this.splitRegion(regionId, undefined)
        .catch((error: unknown) => {
          if (!(error instanceof StateError)) throw error
        })
        .finally(() => this.outgrown.delete(regionId))
    }
  }
}
