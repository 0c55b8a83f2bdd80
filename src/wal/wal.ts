import type { FileSystem } from '../fs/file-system.js'
import { CellWriter } from '../model/cell-writer.js'
import { deferred, SerialQueue } from '../model/concurrency.js'
import { type Random, yieldToEventLoop } from '../model/environment.js'
import { MIB } from '../model/limits.js'
import { encodeRecord, FRAME_HEADER_BYTES, type SegmentEnd, type WalRecord } from './format.js'
import { SegmentWriter } from './segment-writer.js'
import { markFrom, removeSegments } from './segments.js'

export interface WalOptions {
  readonly fs: FileSystem
  readonly directory: string
  readonly segmentBytes: number
  readonly random: Random
  /** Runs after a group is stored and before it is acknowledged. If it fails, so does the group. */
  readonly confirm?: (() => Promise<void>) | undefined
}

const MAX_REUSED_FRAME_BYTES = 4 * MIB

/** Records that are written, and synced, together. */
export class CommitGroup {
  /** Called before `done` settles and before any later record is taken, with the error if any. */
  readonly listeners: ((failure: unknown) => void)[] = []
  needsSync = false
  /** The first sequence id of each region's last record. */
  readonly regions = new Map<number, number>()
  private readonly outcome = deferred()
  readonly done = this.outcome.promise

  constructor(readonly frame: CellWriter) {
    frame.truncate(0)
    frame.skip(FRAME_HEADER_BYTES)
    // Nobody waits for a group of asynchronous writes.
    this.done.catch(() => {})
  }

  settle(failure: unknown): void {
    for (const listener of this.listeners) listener(failure)
    if (failure === undefined) this.outcome.resolve()
    else this.outcome.reject(failure)
  }
}

interface LiveSegment {
  readonly number: number
  sizeBytes: number
  /** The regions with records here that are not yet in HFiles, as in `CommitGroup.regions`. */
  readonly unflushed: Map<number, number>
}

/**
 * One server's write-ahead log. When a write or sync fails, its group and the one gathering behind
 * it fail, and the segment is never touched again: the next group starts a new one.
 */
export class Wal {
  private gathering: CommitGroup | undefined
  private committing: CommitGroup | undefined
  private running: Promise<void> | undefined
  private spareFrame: CellWriter | undefined
  private writer: SegmentWriter | undefined
  private lastEnd: SegmentEnd = { number: 0, length: 0, syncedLength: 0, failed: false }
  private lastNumber = 0
  private hasBegun = false
  /** The previous segment's last sync, which goes on while the next one fills. */
  private previousSync: Promise<void> | undefined
  private readonly segments: LiveSegment[] = []
  private readonly flushes = new Map<number, number>()
  private readonly removals = new SerialQueue()

  constructor(private readonly options: WalOptions) {}

  /** The size of the segments that recovery would need. */
  get sizeBytes(): number {
    return this.segments.reduce((sum, segment) => sum + segment.sizeBytes, 0)
  }

  /** Before any manifest names this log, so that its absence is never taken for emptiness. */
  async begin(): Promise<void> {
    if (!this.hasBegun) await markFrom(this.options.fs, this.options.directory, 1, [])
    this.hasBegun = true
  }

  /** Copies the record into the group that commits next. */
  append(record: WalRecord, sync: boolean): CommitGroup {
    const group = this.gather()
    encodeRecord(group.frame, record)
    group.regions.set(record.regionId, record.firstSequenceId)
    group.needsSync ||= sync
    return group
  }

  /** The region no longer needs its records up to `sequenceId`. */
  markFlushed(regionId: number, sequenceId: number): void {
    if (sequenceId === Infinity) this.flushes.delete(regionId)
    else this.flushes.set(regionId, sequenceId)
    const groups = [this.gathering?.regions, this.committing?.regions]
    for (const regions of [...groups, ...this.segments.map((segment) => segment.unflushed)]) {
      if (regions && (regions.get(regionId) ?? Infinity) <= sequenceId) regions.delete(regionId)
    }
    this.removeFlushedSegments()
  }

  /** The regions that must flush before the oldest segment can go. */
  regionsInOldestSegment(): number[] {
    return this.segments.length > 1 ? [...this.segments[0]!.unflushed.keys()] : []
  }

  /** Lets recovery tell that the last records were synced, though no write has followed them. */
  declareSync(): void {
    if (!this.running && this.writer?.hasUndeclaredSync) this.gather()
  }

  /** Closes the log and leaves it as it is. */
  async abandon(): Promise<void> {
    await this.idle()
    await this.writer?.abandon()
  }

  /** Removes the segments if no region needs them. The folder stays until no manifest can name it. */
  async close(): Promise<void> {
    await this.idle()
    if (this.segments.some((segment) => segment.unflushed.size > 0)) return this.writer?.finish()
    await this.writer?.abandon()
    if (this.lastNumber === 0) return
    await this.removeBelow(this.lastNumber + 1)
  }

  private async idle(): Promise<void> {
    await this.running
    await this.removals.idle()
    await this.previousSync?.catch(() => {})
  }

  private gather(): CommitGroup {
    if (!this.gathering) {
      this.gathering = new CommitGroup(this.spareFrame ?? new CellWriter())
      this.spareFrame = undefined
      this.running ??= this.commitGroups()
    }
    return this.gathering
  }

  private async commitGroups(): Promise<void> {
    do {
      // Those whom the last group released get their next writes into this one.
      await yieldToEventLoop()
      const group = (this.committing = this.gathering!)
      this.gathering = undefined
      try {
        await this.commit(group)
        group.settle(undefined)
      } catch (error) {
        this.fail(group, error)
      }
      this.committing = undefined
      if (group.frame.slab.bytes.length <= MAX_REUSED_FRAME_BYTES) this.spareFrame = group.frame
    } while (this.gathering)
    this.running = undefined
  }

  private async commit(group: CommitGroup): Promise<void> {
    if (!this.writer || this.writer.length >= this.options.segmentBytes) await this.roll()
    const segment = this.segments.at(-1)!
    for (const [regionId, sequenceId] of group.regions) segment.unflushed.set(regionId, sequenceId)
    if (group.needsSync && this.previousSync) await this.awaitPreviousSync()
    await this.writer!.commit(group.frame, group.needsSync, this.options.confirm)
    segment.sizeBytes = this.writer!.length
  }

  private fail(group: CommitGroup, error: unknown): void {
    if (this.writer) {
      this.lastEnd = this.writer.end(true)
      void this.writer.abandon()
      this.writer = undefined
    }
    // What is gathering may have been computed from what has just failed.
    const behind = this.gathering
    this.gathering = undefined
    group.settle(error)
    behind?.settle(error)
  }

  private async awaitPreviousSync(): Promise<void> {
    const sync = this.previousSync
    this.previousSync = undefined
    await sync
  }

  private async roll(): Promise<void> {
    const { fs, directory, random } = this.options
    await this.awaitPreviousSync()
    const full = this.writer
    const header = {
      salt: Math.floor(random() * 2 ** 32),
      previous: full?.end(false) ?? this.lastEnd,
    }
    this.writer = await SegmentWriter.create(fs, directory, ++this.lastNumber, header)
    this.segments.push({ number: this.writer.number, sizeBytes: 0, unflushed: new Map() })
    this.previousSync = full?.finish()
    this.previousSync?.catch(() => {})
    this.removeFlushedSegments()
  }

  private async removeBelow(limit: number): Promise<void> {
    const { fs, directory } = this.options
    await markFrom(fs, directory, limit, this.flushes)
    await removeSegments(fs, directory, limit)
  }

  private removeFlushedSegments(): void {
    const { segments } = this
    const before = segments.length
    while (segments.length > 1 && segments[0]!.unflushed.size === 0) segments.shift()
    if (segments.length === before) return
    const limit = segments[0]!.number
    const remove = async (): Promise<void> => {
      await this.previousSync?.catch(() => {})
      await this.removeBelow(limit)
    }
    // What a failed removal leaves is harmless, and the next one takes it.
    this.removals.run(remove).catch(() => {})
  }
}
