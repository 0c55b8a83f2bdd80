import type { Catalog } from '../catalog/catalog.js'
import { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { Coordinator } from '../coordination/coordinator.js'
import type { FileSystem } from '../fs/file-system.js'
import { checkBoolean } from '../model/check.js'
import { SerialQueue } from '../model/concurrency.js'
import type {
  NamespaceDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import type { Clock, Random } from '../model/environment.js'
import { invalid, StateError } from '../model/errors.js'
import { compareNames } from '../model/names.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import type { StoreImage, TableImage } from '../region/image.js'
import { regionDirectoryOf } from '../region/layout.js'
import type {
  FilePart,
  MasterReportService,
  MasterService,
  StoreStatus,
  TableLocation,
  Verdict,
} from '../rpc/services.js'
import { Assigner } from './assigner.js'
import { Chores } from './chores.js'
import { storeStatus } from './locations.js'
import { alterNamespace, createNamespace, dropNamespace } from './namespace-operations.js'
import { RestoreOperations } from './restore-operations.js'
import type { Roster } from './roster.js'
import { Shaper } from './shaper.js'
import { SnapshotOperations } from './snapshot-operations.js'
import { Sweeper } from './sweeper.js'
import { TableOperations } from './table-operations.js'

export interface MasterOptions {
  readonly fs: FileSystem
  readonly root: string
  readonly catalog: Catalog
  readonly coordinator: Coordinator
  readonly roster: Roster
  readonly clock: Clock
  readonly random: Random
  readonly onError: (error: unknown) => void
}

/** For garbage that nobody reported. */
const TICKS_BETWEEN_FULL_SWEEPS = 3600
/** The last master may go on leaving files until it notices that it has been replaced. */
const TICKS_TO_SECOND_SWEEP = 30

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
  private readonly restores: RestoreOperations
  private readonly turns = new SerialQueue()
  private readonly sweeps = new SerialQueue()
  private readonly shaper: Shaper
  private readonly chores: Chores
  private isReconcileQueued = false
  private isClosed = false

  constructor(private readonly options: MasterOptions) {
    const { fs, root, catalog, coordinator, roster, clock, onError } = options
    const snapshotFiles = new SnapshotFiles(fs, root)
    this.catalog = catalog
    this.assigner = new Assigner(catalog, roster, coordinator, clock, (folder) =>
      this.sweeper.suspect(folder),
    )
    this.sweeper = new Sweeper(fs, root, catalog, snapshotFiles, this.assigner)
    this.tables = new TableOperations(fs, root, catalog, this.assigner, this.sweeper)
    this.snapshots = new SnapshotOperations(
      fs,
      root,
      catalog,
      snapshotFiles,
      this.assigner,
      this.tables,
      clock,
    )
    this.restores = new RestoreOperations(
      options,
      snapshotFiles,
      this.tables,
      this.snapshots,
      this.sweeper,
    )
    this.shaper = new Shaper(catalog, this.assigner, this.tables, (operation) =>
      this.change(operation),
    )
    const { assigner, sweeper } = this
    const sweep = (): Promise<void> | undefined =>
      assigner.isSettled && sweeper.hasWork ? this.sweep() : undefined
    this.chores = new Chores([sweep, ...this.shaper.chores], onError)
  }

  /** Resolves once every region that can be is recovered and served. */
  async start(): Promise<void> {
    await this.turns.run(() => this.sweeper.checkCatalogIsWhole())
    await this.inTurn(async () => {})
    this.checkOpen()
    let ticks = 0
    this.chores.start(this.options.clock, () => {
      if (++ticks % TICKS_BETWEEN_FULL_SWEEPS === 0) this.sweeper.suspect()
      if (ticks === TICKS_TO_SECOND_SWEEP && !this.options.roster.isSole) this.sweeper.suspect()
      this.restores.sessions.tick()
      if (!this.assigner.isSettled || !this.assigner.isCurrent) this.serversChanged()
    })
  }

  /** Finishes the operations that have been asked for. */
  async close(): Promise<void> {
    this.chores.stop()
    this.isClosed = true
    await this.turns.idle()
    await this.restores.sessions.endAll()
    await this.sweeps.idle()
  }

  serversChanged(): void {
    if (this.isReconcileQueued || this.isClosed) return
    this.isReconcileQueued = true
    const reconcile = async (): Promise<void> => {
      this.isReconcileQueued = false
      await this.assigner.reconcile()
      this.shaper.reviewBalance()
      this.chores.wake()
    }
    this.turns
      .run(reconcile)
      .catch((error: unknown) => this.isClosed || this.options.onError(error))
  }

  async locate(table: string): Promise<TableLocation> {
    this.checkOpen()
    const locate = (): TableLocation => this.assigner.locate(this.catalog.table(table))
    const location = locate()
    // In a cluster, one region's trouble must not hold up those who want the others.
    const isUsable =
      !this.options.roster.isSole || location.regions.every(({ server }) => server !== undefined)
    return isUsable ? location : this.inTurn(async () => locate())
  }

  async status(): Promise<StoreStatus> {
    this.checkOpen()
    const { assigner, catalog } = this
    const dead = [...assigner.deadAddresses]
    const answers = await Promise.all(
      assigner.members.map(({ control, address, isDraining }) =>
        control.serverStatus().then(
          (status) => ({ ...status, address, isDraining }),
          () => void dead.push(address),
        ),
      ),
    )
    const servers = answers.filter((answer) => answer !== undefined)
    const processes = { master: catalog.leader?.url, servers, dead }
    return storeStatus(catalog, this.options.coordinator, processes, (entry) =>
      assigner.locate(entry),
    )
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

  async splitRegion(
    table: string,
    regionId: number,
    row: Uint8Array | undefined,
  ): Promise<boolean> {
    this.checkRegion(table, regionId)
    return (await this.shaper.split(regionId, row)).length > 0
  }

  async moveRegion(table: string, regionId: number, server: string | undefined): Promise<void> {
    this.checkRegion(table, regionId)
    await this.shaper.moveTo(regionId, server)
  }

  async balance(): Promise<number> {
    this.checkOpen()
    return this.shaper.balance()
  }

  setBalancing(isBalancing: boolean): Promise<boolean> {
    return this.change(async () => {
      const wasBalancing = this.catalog.contents.isBalancing
      await this.catalog.commit({ isBalancing: checkBoolean('isBalancing', isBalancing) })
      return wasBalancing
    })
  }

  async mergeRegions(table: string, regionIds: readonly number[]): Promise<void> {
    const { regions } = this.catalog.table(table)
    await this.shaper.flushAhead(regions.map(({ id }) => id).filter((id) => regionIds.includes(id)))
    return this.change(() => this.tables.merge(table, regionIds))
  }

  sweep(): Promise<void> {
    return this.sweeps.run(async () => (await this.inTurn(() => this.sweeper.plan()))())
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

  async createSnapshot(table: string, name: string): Promise<void> {
    await this.shaper.flushAhead(this.catalog.table(table).regions.map(({ id }) => id))
    return this.change(() =>
      this.snapshots.create(table, name).catch((error: unknown) => {
        this.sweeper.suspect()
        throw error
      }),
    )
  }

  cloneSnapshot(name: string, table: string): Promise<void> {
    return this.change(() => this.snapshots.clone(name, table))
  }

  restoreSnapshot(name: string): Promise<void> {
    return this.change(() => this.snapshots.restore(name))
  }

  deleteSnapshot(name: string): Promise<void> {
    return this.change(() => this.snapshots.delete(name).finally(() => this.sweeper.suspect()))
  }

  async readSnapshot(name: string): Promise<TableImage> {
    this.checkOpen()
    return this.snapshots.read(name)
  }

  async readSnapshotFile(name: string, path: string, offset: number): Promise<FilePart> {
    this.checkOpen()
    return this.snapshots.readFile(name, path, offset)
  }

  startRestore(image: StoreImage): Promise<string> {
    return this.change(() => this.restores.start(image))
  }

  addToRestore(restoreId: string, path: string, part: FilePart): Promise<void> {
    return this.restores.sessions.run(restoreId, (restore) => restore.add(path, part))
  }

  endRestore(restoreId: string, shouldApply: boolean): Promise<void> {
    const { restores } = this
    if (!shouldApply) return restores.sessions.end(restoreId)
    return restores.sessions.run(
      restoreId,
      (restore) => this.change(() => restores.apply(restore)),
      true,
    )
  }

  async verify(): Promise<Verdict> {
    this.checkOpen()
    const { verifyStore } = await import('./verification.js')
    return verifyStore(this.options.fs, this.options.root)
  }

  regionOutgrown(regionId: number): void {
    this.shaper.outgrown.add(regionId)
    this.chores.wake()
  }

  regionOverloaded(regionId: number, row: Uint8Array): void {
    this.shaper.overloaded.set(regionId, row)
    this.chores.wake()
  }

  filesReleased(paths: readonly string[]): void {
    for (const path of paths) this.sweeper.suspect(regionDirectoryOf(path))
    this.chores.wake()
  }

  /** Any file may have been released. */
  reportsLost(): void {
    this.sweeper.suspect()
  }

  private checkOpen(): void {
    if (this.isClosed) throw new StateError('CLOSED', 'The store is closed')
  }

  private checkRegion(table: string, regionId: number): void {
    this.checkOpen()
    if (this.catalog.table(table) === this.catalog.tableOf(regionId)) return
    throw invalid(`Table ${table} has no region ${regionId}`)
  }

  /** Runs `task` alone, on a store whose servers match its catalog. */
  private async inTurn<T>(task: () => Promise<T>): Promise<T> {
    this.checkOpen()
    return this.turns.run(async () => {
      if (!this.assigner.isCurrent) await this.assigner.reconcile()
      return task()
    })
  }

  /** Runs an operation that may edit the catalog or freeze regions, and whatever came of it, reconciles. */
  private change<T>(operation: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const before = this.catalog.contents
      try {
        return await operation()
      } finally {
        await this.assigner.reconcile()
        if (this.catalog.contents !== before) this.shaper.reviewBalance()
        this.chores.wake()
      }
    })
  }
}
