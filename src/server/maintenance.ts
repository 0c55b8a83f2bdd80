import { hasCode } from '../model/errors.js'
import { chooseMinor, isMajorDue, type MinorPolicy } from '../region/compaction-policy.js'
import type { RegionHost } from '../region/host.js'
import type { ChooseFiles, Region } from '../region/region.js'
import { BackgroundQueue } from './background-queue.js'
import type { ServerSettings } from './settings.js'

const FLUSHES_AT_ONCE = 4
/** Two, so that small compactions need not wait behind one that takes minutes. */
const COMPACTIONS_AT_ONCE = 2
const MIN_FILES_TO_COMPACT = 4
const GOLDEN_RATIO = 0.618_033_988_75

/** Decides when a server's regions flush, compact and split. */
export class Maintenance {
  /** The most files that any one store has. */
  mostFiles = 0
  readonly flushes: BackgroundQueue
  readonly compactions: BackgroundQueue
  /** Until memory use passes this, the last choice of regions to flush stands. */
  private reviewAtBytes = 0

  constructor(
    private readonly host: RegionHost,
    private readonly settings: ServerSettings,
    private readonly regions: ReadonlyMap<number, Region>,
    private readonly onOutgrown: (regionId: number) => void,
    onError: (error: unknown) => void,
  ) {
    const afterWork = (region: Region): void => this.afterFilesChanged(region)
    this.flushes = new BackgroundQueue(
      FLUSHES_AT_ONCE,
      (region) => region.flush(),
      afterWork,
      onError,
    )
    const compact = (region: Region): Promise<void> =>
      region.compact(this.chooser(region)).catch((error: unknown) => {
        // It was cut short, since the region is leaving.
        if (!hasCode(error, 'UNAVAILABLE')) throw error
      })
    this.compactions = new BackgroundQueue(COMPACTIONS_AT_ONCE, compact, afterWork, onError)
  }

  flushSizeOf(region: Region): number {
    return region.state.table.flushSizeBytes ?? this.settings.flushSizeBytes
  }

  minorPolicy(region: Region, minFiles = MIN_FILES_TO_COMPACT): MinorPolicy {
    return { minFiles, smallBytes: this.flushSizeOf(region) / 8 }
  }

  afterWrite(region: Region): void {
    if (region.writer.activeBytes >= this.flushSizeOf(region)) this.flushes.add(region)
    if (this.host.pool.usedBytes >= this.reviewAtBytes) this.reviewMemory()
  }

  afterFilesChanged(region: Region): void {
    this.countFiles()
    this.reviewAtBytes = 0
    this.afterWrite(region)
    this.reviewFiles(region)
  }

  /** About once a second. */
  tick(): void {
    this.flushes.retry(false)
    this.compactions.retry(false)
    this.countFiles()
    this.reviewMemory()
    const cutoffMs = this.host.clock.now() - this.settings.flushAgeMs
    for (const region of this.regions.values()) {
      const { unflushedSinceMs = Infinity, hasUnloggedWrites } = region.writer
      if (unflushedSinceMs <= cutoffMs || hasUnloggedWrites || region.state.isInDoubt)
        this.flushes.add(region)
      this.reviewFiles(region)
    }
  }

  /** Flushes the largest regions down to half of the budget, and those that pin too long a log. */
  reviewMemory(): void {
    const { pool, wal } = this.host
    const { memstoreBytes, maxWalBytes } = this.settings
    this.reviewAtBytes = pool.usedBytes + memstoreBytes / 32
    if (wal.sizeBytes > maxWalBytes) {
      for (const id of wal.regionsInOldestSegment()) {
        const region = this.regions.get(id)
        if (region) this.flushes.add(region)
      }
    }
    if (pool.usedBytes < memstoreBytes / 2) return
    for (const region of this.regions.values()) if (region.hasFailedFlush) this.flushes.add(region)
    const candidates = [...this.regions.values()].filter((region) => !this.flushes.has(region))
    let activeBytes = candidates.reduce((sum, region) => sum + region.writer.activeBytes, 0)
    for (const region of candidates.sort((a, b) => b.writer.activeBytes - a.writer.activeBytes)) {
      if (activeBytes < memstoreBytes / 2) break
      activeBytes -= region.writer.activeBytes
      this.flushes.add(region)
    }
  }

  private countFiles(): void {
    this.mostFiles = 0
    for (const { state } of this.regions.values()) {
      for (const store of state.view.stores)
        this.mostFiles = Math.max(this.mostFiles, store.files.length)
    }
  }

  private reviewFiles(region: Region): void {
    const { table, view } = region.state
    if (
      table.enabled &&
      region.fileBytes > (table.splitSizeBytes ?? this.settings.splitSizeBytes)
    ) {
      this.onOutgrown(region.id)
    }
    const choose = this.chooser(region)
    if (region.mayCompact && view.stores.some((store) => choose(store).length > 0))
      this.compactions.add(region)
  }

  private chooser(region: Region): ChooseFiles {
    // Regions that were made together must not all come due together.
    const periodMs =
      this.settings.majorCompactionPeriodMs * (0.5 + ((region.id * GOLDEN_RATIO) % 1))
    const cutoffMs = periodMs > 0 ? this.host.clock.now() - periodMs : -Infinity
    return ({ references, family }) =>
      isMajorDue(references, family, cutoffMs)
        ? references
        : chooseMinor(references, this.minorPolicy(region))
  }
}
