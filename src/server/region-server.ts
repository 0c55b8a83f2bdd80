import type { FileSystem } from '../fs/file-system.js'
import { BlockCache } from '../hfile/block-cache.js'
import { ChunkPool } from '../memstore/chunk-pool.js'
import type { Span } from '../model/bytes.js'
import { LENGTHS_BYTES } from '../model/cell.js'
import { mapConcurrently } from '../model/concurrency.js'
import { type Clock, type Random } from '../model/environment.js'
import {
  type ErrorReport,
  reportError,
  reviveError,
  StateError,
  unavailable,
} from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { Sessions } from '../model/sessions.js'
import { chooseMinor } from '../region/compaction-policy.js'
import type { RegionHost } from '../region/host.js'
import { walDirectory } from '../region/layout.js'
import { Load } from '../region/load.js'
import { filesInUse, type RegionContents } from '../region/manifest.js'
import { OpenFiles } from '../region/open-files.js'
import type {
  MutationResult,
  ReadSpec,
  ScanBatch,
  ScanRequest,
  WriteSpec,
} from '../region/read-spec.js'
import type { ChooseFiles, Region } from '../region/region.js'
import type {
  CompactionRequest,
  FilesInUse,
  MasterReportService,
  RegionAssignment,
  RegionFailure,
  RegionService,
  RegionStatus,
  ServerControlService,
  ServerStatus,
} from '../rpc/services.js'
import { Wal } from '../wal/wal.js'
import { ThreadExecutor } from './executor.js'
import type { Lease } from './lease.js'
import { LoadMonitor } from './load-monitor.js'
import { Maintenance } from './maintenance.js'
import { Pacer } from './pacer.js'
import { Recovery } from './recovery.js'
import type { ServerSettings } from './settings.js'
import { WriteThrottle } from './write-throttle.js'

export interface RegionServerOptions {
  /** New at each start, so that a log has only ever one writer. */
  readonly id: string
  readonly fs: FileSystem
  readonly root: string
  readonly storeId: string
  readonly clock: Clock
  readonly random: Random
  readonly settings: ServerSettings
  readonly master: MasterReportService
  /** A process that holds the folder's lock needs none. */
  readonly lease: Lease | undefined
  readonly onError: (error: unknown) => void
}

const TICK_MS = 1000
/** After this many ticks without a write, threads and spare memory are given up. */
const IDLE_TICKS = 30
const REGIONS_AT_ONCE = 16

/** Serves regions, which share its log, its memory budget, its block cache and its threads. */
export class RegionServer implements RegionService, ServerControlService {
  private readonly host: RegionHost
  private readonly settings: ServerSettings
  private readonly regions = new Map<number, Region>()
  private readonly executor: ThreadExecutor
  private readonly maintenance: Maintenance
  private readonly throttle: WriteThrottle
  private readonly lease: Lease | undefined
  private readonly monitor: LoadMonitor | undefined
  private readonly loads: Sessions<Load>
  private frozenAtLastTick: Region[] = []
  private readonly pacer = new Pacer()
  private readonly stopTicking: () => void
  private idleTicks = 0
  private isClosing = false

  constructor(options: RegionServerOptions) {
    const { id, fs, root, storeId, clock, random, settings, master, lease, onError } = options
    this.lease = lease
    this.monitor =
      lease &&
      new LoadMonitor(settings.splitLoadPerSecond, (...report) =>
        master.regionOverloaded(...report),
      )
    this.settings = settings
    this.loads = new Sessions('load', random, unavailable)
    this.executor = new ThreadExecutor(fs)
    const pool = new ChunkPool(settings.memstoreBytes)
    const cache = new BlockCache(settings.blockCacheBytes)
    const directory = `${root}/${walDirectory(id)}`
    this.host = {
      serverId: id,
      storeId: BigInt(`0x${storeId}`),
      fs,
      root,
      clock,
      random,
      pool,
      wal: new Wal({
        fs,
        directory,
        segmentBytes: settings.walSegmentBytes,
        random,
        confirm: lease && (() => lease.confirm()),
      }),
      files: new OpenFiles(fs, root, cache, (path) => master.filesReleased([path])),
      executor: this.executor,
    }
    this.maintenance = new Maintenance(
      this.host,
      settings,
      this.regions,
      (regionId) => master.regionOutgrown(regionId),
      onError,
    )
    this.throttle = new WriteThrottle(pool, settings.memstoreBytes, this.maintenance, clock)
    this.stopTicking = clock.every(TICK_MS, () => this.tick())
  }

  get(regionId: number, row: Span, spec: ReadSpec): Span | Promise<Span> {
    const region = this.served(regionId)
    this.monitor?.note(region, row.slab, row.start, row.end - row.start)
    return this.pacer.after(
      1,
      this.leased(() => region.get(row, spec)),
    )
  }

  async scan(regionId: number, request: ScanRequest): Promise<ScanBatch> {
    const region = this.served(regionId)
    const batch = await this.leased(() => region.scan(request))
    return this.pacer.after(batch.next ? Infinity : 8 + batch.rowCount, batch)
  }

  mutate(regionId: number, operations: Span, spec: WriteSpec): Promise<MutationResult> {
    const region = this.served(regionId)
    const { slab, start, end } = operations
    const bytes = end - start
    this.monitor?.note(
      region,
      slab,
      start + LENGTHS_BYTES + 2,
      slab.view.getUint16(start + LENGTHS_BYTES),
    )
    const write = (): Promise<MutationResult> => this.write(region, operations, spec)
    const done = this.leased(() =>
      this.throttle.admits(bytes) ? write() : this.throttle.delay(bytes, write),
    ) as Promise<MutationResult>
    // Other writes wait for the log, which lets the event loop turn.
    const durability = spec.durability ?? region.state.table.durability
    const mayNotWait =
      durability === 'ASYNC_WAL' || durability === 'SKIP_WAL' || spec.condition !== undefined
    return mayNotWait ? done.then((result) => this.pacer.after(1 + bytes / 256, result)) : done
  }

  async flush(regionId: number): Promise<void> {
    const region = this.served(regionId)
    region.checkEnabled()
    await this.leased(() => region.flush())
    this.maintenance.afterFilesChanged(region)
  }

  async compact(regionId: number, { major, family }: CompactionRequest): Promise<void> {
    const region = this.served(regionId)
    region.checkEnabled()
    if (family !== undefined) region.state.view.storeNamed(family)
    // Deletes that are still in memory should free their space too.
    if (major) await this.leased(() => region.flush())
    const policy = this.maintenance.minorPolicy(region, 2)
    const choose: ChooseFiles = (store) => {
      if (family !== undefined && family !== store.family.name) return []
      return major ? store.references : chooseMinor(store.references, policy)
    }
    await this.leased(() => region.compact(choose))
    this.maintenance.afterFilesChanged(region)
  }

  async startLoad(regionId: number): Promise<string> {
    const region = this.served(regionId)
    region.checkWritable()
    return this.loads.start(new Load(region.state))
  }

  async addToLoad(regionId: number, loadId: string, cells: Span): Promise<void> {
    const add = (): Promise<void> =>
      this.loads.run(loadId, (load) => load.of(this.served(regionId).state).add(cells))
    const bytes = cells.end - cells.start
    await (this.throttle.admits(bytes) ? add() : this.throttle.delay(bytes, add))
    return this.pacer.after(Infinity, undefined)
  }

  async endLoad(regionId: number, loadId: string, shouldApply: boolean): Promise<void> {
    if (!shouldApply) return this.loads.end(loadId)
    const region = this.served(regionId)
    const commit = (load: Load): Promise<void> => region.commitLoad(load.of(region.state))
    await this.leased(() => this.loads.run(loadId, commit, true))
    this.maintenance.afterFilesChanged(region)
  }

  async regionStatus(regionId: number): Promise<RegionStatus> {
    const { id, state, fileBytes, compaction, readCount, writeCount } = this.served(regionId)
    const memstores = state.view.stores.flatMap((store) => store.memstores)
    const memstoreBytes = memstores.reduce((sum, { cells }) => sum + cells.sizeBytes, 0)
    const fileCount = state.view.stores.reduce((sum, store) => sum + store.files.length, 0)
    return { id, memstoreBytes, fileCount, fileBytes, compaction, readCount, writeCount }
  }

  tableOf(regionId: number): string {
    return this.served(regionId).state.table.name
  }

  regionIds(): number[] {
    return [...this.regions.keys()]
  }

  async openRegions(
    assignments: readonly RegionAssignment[],
    waitMs: number,
  ): Promise<RegionFailure[]> {
    for (const { table, region } of assignments) this.regions.get(region.id)?.setTable(table)
    const unopened = assignments.filter(({ region }) => !this.regions.has(region.id))
    const recovery = new Recovery(this.host, this.settings.memstoreBytes, this.lease)
    const isWaiting = waitMs > 0 && unopened.length > 0
    await Promise.all([recovery.run(unopened), isWaiting && this.host.clock.sleep(waitMs)])
    for (const [id, region] of recovery.regions) this.regions.set(id, region)
    return Array.from(recovery.failures, ([id, error]) => [id, reportError(error)])
  }

  async releaseRegion(regionId: number): Promise<void> {
    const region = this.region(regionId)
    await region.prepareToLeave().catch((error: unknown) => {
      region.thaw()
      throw error
    })
    try {
      await region.close()
    } catch (error) {
      // Its manifest may or may not say that it is released, and only fencing is safe either way.
      this.lease?.lose()
      throw error
    } finally {
      this.regions.delete(regionId)
    }
  }

  async dropRegions(regionIds: readonly number[]): Promise<void> {
    const regions = regionIds.flatMap((id) => this.regions.get(id) ?? [])
    for (const id of regionIds) this.regions.delete(id)
    await Promise.all(regions.map((region) => region.discard()))
  }

  async captureRegion(regionId: number, ranges: readonly KeyRange[]): Promise<RegionContents[]> {
    return this.region(regionId).capture(ranges)
  }

  async freezeRegion(regionId: number): Promise<void> {
    await this.region(regionId).freeze()
  }

  async thawRegions(): Promise<void> {
    for (const region of this.regions.values()) region.thaw()
  }

  async failHeldWrites(error: ErrorReport): Promise<void> {
    for (const region of this.regions.values()) region.thaw(reviveError(error))
  }

  async middleRow(regionId: number): Promise<Uint8Array | undefined> {
    return this.region(regionId).middleRow()
  }

  async filesInUse(): Promise<FilesInUse> {
    const listed = [...this.regions.values()].flatMap(({ state }) =>
      filesInUse(state.manifest, state.table),
    )
    return {
      regionIds: this.regionIds(),
      held: this.host.files.paths(),
      listed: listed.map((file) => file.path),
    }
  }

  async serverStatus(): Promise<ServerStatus> {
    const regions = [...this.regions.values()]
    return {
      id: this.host.serverId,
      regionCount: regions.length,
      memstoreBytes: this.host.pool.usedBytes,
      blockCacheBytes: this.host.files.cache.usedBytes,
      walBytes: this.host.wal.sizeBytes,
      readCount: regions.reduce((sum, region) => sum + region.readCount, 0),
      writeCount: regions.reduce((sum, region) => sum + region.writeCount, 0),
    }
  }

  /** What a region could not flush stays in the log. */
  close(): Promise<void> {
    const reason = new StateError('CLOSED', 'The store is closed')
    return this.stop(
      (region) => region.close(reason),
      () => this.host.wal.close(),
    )
  }

  /** Stops without flushing, and leaves the log as it is. */
  abort(): Promise<void> {
    return this.stop(
      (region) => region.abandon(),
      () => this.host.wal.abandon(),
    )
  }

  /** Whatever fails, everything is let go of. */
  private async stop(
    stopRegion: (region: Region) => Promise<void>,
    stopLog: () => Promise<void>,
  ): Promise<void> {
    this.isClosing = true
    await this.throttle.drained()
    this.stopTicking()
    const failures: unknown[] = []
    const note = (error: unknown): void => void failures.push(error)
    const regions = [...this.regions.values()]
    this.regions.clear()
    await mapConcurrently(regions, REGIONS_AT_ONCE, (region) => stopRegion(region).catch(note))
    await this.loads.endAll()
    await stopLog().catch(note)
    await this.executor.stopIdleThreads()
    await this.host.files.closed()
    this.host.pool.dropIdle()
    if (failures.length > 0) throw failures[0]
  }

  /** A fenced server's errors are as stale as its answers, also those that are thrown at once. */
  private leased<T>(call: () => T | Promise<T>): T | Promise<T> {
    if (!this.lease) return call()
    try {
      return this.lease.guard(call())
    } catch (error) {
      return this.lease.guard<T>(Promise.reject(error))
    }
  }

  private write(region: Region, operations: Span, spec: WriteSpec): Promise<MutationResult> {
    const done = region.mutate(operations, spec)
    this.idleTicks = 0
    this.maintenance.afterWrite(region)
    return done
  }

  private tick(): void {
    this.host.wal.declareSync()
    this.maintenance.tick()
    this.loads.tick()
    this.monitor?.tick()
    if (this.lease) this.refuseLongHeldWrites()
    if (++this.idleTicks % IDLE_TICKS !== 0) return
    this.host.pool.dropIdle()
    void this.executor.stopIdleThreads()
  }

  /** If the master has died in mid-split, held writes must not fill their connections. */
  private refuseLongHeldWrites(): void {
    for (const region of this.frozenAtLastTick) {
      region.thaw(
        unavailable(`Region ${region.id} is waiting for a master to finish a split or merge`),
      )
    }
    this.frozenAtLastTick = [...this.regions.values()].filter((region) => region.isFrozen)
  }

  private served(regionId: number): Region {
    if (this.isClosing) throw new StateError('CLOSED', 'The store is closed')
    return this.region(regionId)
  }

  private region(regionId: number): Region {
    const region = this.regions.get(regionId)
    if (!region) throw new StateError('REGION_MOVED', `Region ${regionId} is not on this server`)
    return region
  }
}
