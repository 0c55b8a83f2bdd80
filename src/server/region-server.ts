import type { FileSystem } from '../fs/file-system.js'
import { BlockCache } from '../hfile/block-cache.js'
import { ChunkPool } from '../memstore/chunk-pool.js'
import type { Span } from '../model/bytes.js'
import { mapConcurrently } from '../model/concurrency.js'
import { type Clock, type Random, randomId } from '../model/environment.js'
import { type ErrorReport, reviveError, StateError } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { chooseMinor } from '../region/compaction-policy.js'
import type { RegionHost } from '../region/host.js'
import { walDirectory } from '../region/layout.js'
import type { RegionContents } from '../region/manifest.js'
import { OpenFiles } from '../region/open-files.js'
import type { MutationResult, ReadSpec, ScanBatch, ScanRequest } from '../region/read-spec.js'
import type { Region } from '../region/region.js'
import type {
  CompactionRequest,
  MasterReportService,
  RegionAssignment,
  RegionService,
  RegionStatus,
  ServerControlService,
  ServerStatus,
  WriteSpec,
} from '../rpc/services.js'
import { Wal } from '../wal/wal.js'
import { ThreadExecutor } from './executor.js'
import { Maintenance } from './maintenance.js'
import { Pacer } from './pacer.js'
import { recoverRegions } from './recovery.js'
import type { ServerSettings } from './settings.js'
import { WriteThrottle } from './write-throttle.js'

export interface RegionServerOptions {
  readonly fs: FileSystem
  readonly root: string
  readonly storeId: string
  readonly clock: Clock
  readonly random: Random
  readonly settings: ServerSettings
  readonly master: MasterReportService
  readonly onError: (error: unknown) => void
}

const TICK_MS = 1000
/** After this many ticks without a write, threads and spare memory are given up. */
const IDLE_TICKS = 30
const REGIONS_AT_ONCE = 16

/** Serves regions, which share its log, its memory budget, its block cache and its threads. */
export class RegionServer implements RegionService, ServerControlService {
  /** New at each start, so that a log has only ever one writer. */
  readonly id: string
  private readonly host: RegionHost
  private readonly settings: ServerSettings
  private readonly regions = new Map<number, Region>()
  private readonly executor: ThreadExecutor
  private readonly maintenance: Maintenance
  private readonly throttle: WriteThrottle
  private readonly pacer = new Pacer()
  private readonly stopTicking: () => void
  private idleTicks = 0
  private isClosing = false

  constructor({
    fs,
    root,
    storeId,
    clock,
    random,
    settings,
    master,
    onError,
  }: RegionServerOptions) {
    this.id = randomId(random)
    this.settings = settings
    this.executor = new ThreadExecutor(fs)
    const pool = new ChunkPool(settings.memstoreBytes)
    const cache = new BlockCache(settings.blockCacheBytes)
    const directory = `${root}/${walDirectory(this.id)}`
    this.host = {
      serverId: this.id,
      storeId: BigInt(`0x${storeId}`),
      fs,
      root,
      clock,
      random,
      pool,
      wal: new Wal({ fs, directory, segmentBytes: settings.walSegmentBytes, random }),
      files: new OpenFiles(fs, root, cache, (path) => master.filesReleased([path])),
      executor: this.executor,
    }
    this.maintenance = new Maintenance(
      this.host,
      settings,
      this.regions,
      (id) => master.regionOutgrown(id),
      onError,
    )
    this.throttle = new WriteThrottle(pool, settings.memstoreBytes, this.maintenance, clock)
    this.stopTicking = clock.every(TICK_MS, () => this.tick())
  }

  get(regionId: number, row: Span, spec: ReadSpec): Span | Promise<Span> {
    return this.pacer.after(1, this.served(regionId).get(row, spec))
  }

  async scan(regionId: number, request: ScanRequest): Promise<ScanBatch> {
    const batch = await this.served(regionId).scan(request)
    return this.pacer.after(batch.next ? Infinity : 8 + batch.rowCount, batch)
  }

  mutate(regionId: number, operations: Span, spec: WriteSpec): Promise<MutationResult> {
    const region = this.served(regionId)
    const bytes = operations.end - operations.start
    const done = this.throttle.admits(bytes)
      ? this.write(region, operations, spec)
      : this.throttle.delay(bytes, () => this.write(region, operations, spec))
    // Other writes wait for the log, which lets the event loop turn.
    const durability = spec.durability ?? region.state.table.durability
    const mayNotWait =
      durability === 'ASYNC_WAL' || durability === 'SKIP_WAL' || spec.condition !== undefined
    return mayNotWait ? done.then((result) => this.pacer.after(1 + bytes / 256, result)) : done
  }

  async flush(regionId: number): Promise<void> {
    const region = this.served(regionId)
    region.checkEnabled()
    await region.flush()
    this.maintenance.afterFilesChanged(region)
  }

  async compact(regionId: number, { major, family }: CompactionRequest): Promise<void> {
    const region = this.served(regionId)
    region.checkEnabled()
    if (family !== undefined) region.state.view.storeNamed(family)
    // Deletes that are still in memory should free their space too.
    if (major) await region.flush()
    const policy = this.maintenance.minorPolicy(region, 2)
    await region.compact((store) => {
      if (family !== undefined && family !== store.family.name) return []
      return major ? store.references : chooseMinor(store.references, policy)
    })
    this.maintenance.afterFilesChanged(region)
  }

  async regionStatus(regionId: number): Promise<RegionStatus> {
    const { id, state, fileBytes, compaction, readCount, writeCount } = this.served(regionId)
    const memstores = state.view.stores.flatMap((store) => store.memstores)
    const memstoreBytes = memstores.reduce((sum, { cells }) => sum + cells.sizeBytes, 0)
    const fileCount = state.view.stores.reduce((sum, store) => sum + store.files.length, 0)
    return { id, memstoreBytes, fileCount, fileBytes, compaction, readCount, writeCount }
  }

  async openRegions(assignments: readonly RegionAssignment[]): Promise<void> {
    for (const { table, region } of assignments) this.regions.get(region.id)?.setTable(table)
    const unopened = assignments.filter(({ region }) => !this.regions.has(region.id))
    for (const region of await recoverRegions(this.host, unopened, this.settings.memstoreBytes)) {
      this.regions.set(region.id, region)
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

  async thawRegion(regionId: number): Promise<void> {
    this.region(regionId).thaw()
  }

  async failHeldWrites(regionId: number, error: ErrorReport): Promise<void> {
    this.region(regionId).thaw(reviveError(error))
  }

  async middleRow(regionId: number): Promise<Uint8Array | undefined> {
    return this.region(regionId).middleRow()
  }

  async filesInUse(): Promise<string[]> {
    return this.host.files.paths()
  }

  async serverStatus(): Promise<ServerStatus> {
    const regions = [...this.regions.values()]
    return {
      id: this.id,
      regionCount: regions.length,
      memstoreBytes: this.host.pool.usedBytes,
      blockCacheBytes: this.host.files.cache.usedBytes,
      walBytes: this.host.wal.sizeBytes,
      readCount: regions.reduce((sum, region) => sum + region.readCount, 0),
      writeCount: regions.reduce((sum, region) => sum + region.writeCount, 0),
    }
  }

  /** Whatever fails, everything is let go of. What a region could not flush stays in the log. */
  async close(): Promise<void> {
    this.isClosing = true
    await this.throttle.drained()
    this.stopTicking()
    const failures: unknown[] = []
    const note = (error: unknown): void => void failures.push(error)
    const regions = [...this.regions.values()]
    this.regions.clear()
    await mapConcurrently(regions, REGIONS_AT_ONCE, (region) => region.close().catch(note))
    await this.host.wal.close().catch(note)
    await this.executor.stopIdleThreads()
    await this.host.files.closed()
    this.host.pool.dropIdle()
    if (failures.length > 0) throw failures[0]
  }

  private write(
    region: Region,
    operations: Span,
    { condition, durability }: WriteSpec,
  ): Promise<MutationResult> {
    const done = region.mutate(operations, condition, durability)
    this.idleTicks = 0
    this.maintenance.afterWrite(region)
    return done
  }

  private tick(): void {
    this.host.wal.declareSync()
    this.maintenance.tick()
    if (++this.idleTicks % IDLE_TICKS !== 0) return
    this.host.pool.dropIdle()
    void this.executor.stopIdleThreads()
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
