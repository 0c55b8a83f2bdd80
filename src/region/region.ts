import type { Span } from '../model/bytes.js'
import { Cell } from '../model/cell.js'
import { type Deferred, deferred, SerialQueue } from '../model/concurrency.js'
import type { RegionDescriptor, TableDescriptor } from '../model/descriptors.js'
import { StateError, unavailable } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { NO_CALLS } from './call-log.js'
import { compactFiles } from './compaction.js'
import { flushRegion } from './flush.js'
import { getRow } from './get.js'
import type { RegionHost } from './host.js'
import { regionDirectory } from './layout.js'
import type { Load } from './load.js'
import { type FileReference, openManifest, type RegionContents } from './manifest.js'
import type { MutationResult, ReadSpec, ScanBatch, ScanRequest, WriteSpec } from './read-spec.js'
import { RegionState } from './region-state.js'
import { RegionWriter } from './region-writer.js'
import { RowBounds } from './row-bounds.js'
import { loadStores, type Snapshot } from './row-reader.js'
import { scanBatch } from './scanner.js'
import { middleRow, referencesWithin } from './split.js'
import type { Store, StoreFile } from './store.js'

/** Picks the files of a store to compact now; none leaves it alone. */
export type ChooseFiles = (store: Store) => readonly FileReference[]

/** A range of one table's rows, and its life on one server. */
export class Region {
  readonly id: number
  readonly writer: RegionWriter
  readCount = 0
  writeCount = 0
  compaction: 'none' | 'minor' | 'major' = 'none'
  private readonly flushes = new SerialQueue()
  private readonly compactions = new SerialQueue()
  /** Aborted while the region may not compact, with the error that such calls then get. */
  private compacting = new AbortController()
  private endedWith: Error | undefined = undefined
  /** While set, writes wait for it. */
  private thawed: Deferred<void> | undefined = undefined
  /** The same, while a load is committed. */
  private loaded: Deferred<void> | undefined = undefined

  private constructor(readonly state: RegionState) {
    this.id = state.descriptor.id
    this.writer = new RegionWriter(state, new RowBounds(state.descriptor))
  }

  /** It must replay its last owner's log, and be claimed, before it serves. */
  static async open(
    host: RegionHost,
    table: TableDescriptor,
    descriptor: RegionDescriptor,
  ): Promise<Region> {
    const [manifests, manifest] = await openManifest(
      host.fs,
      `${host.root}/${regionDirectory(table, descriptor.id)}`,
    )
    return new Region(new RegionState(host, descriptor, table, manifests, manifest))
  }

  get fileBytes(): number {
    return this.state.view.stores.reduce((sum, store) => sum + store.fileBytes, 0)
  }

  get isServing(): boolean {
    return this.endedWith === undefined
  }

  /** Whether MemStores that a failed flush had sealed are waiting for another. */
  get hasFailedFlush(): boolean {
    return this.writer.sealedSinceMs !== undefined && this.flushes.size === 0
  }

  get mayCompact(): boolean {
    return !this.compacting.signal.aborted
  }

  get isFrozen(): boolean {
    return this.thawed !== undefined
  }

  setTable(table: TableDescriptor): void {
    this.state.setTable(table)
    // Stamps are kept apart only for families that keep several versions, and that may have changed.
    this.writer.stamper.continueAbove(0)
  }

  checkEnabled(): void {
    if (this.endedWith) throw this.endedWith
    const { enabled, name } = this.state.table
    if (!enabled) throw new StateError('TABLE_DISABLED', `Table ${name} is disabled`)
  }

  checkWritable(): void {
    this.checkEnabled()
    const { readOnly, name } = this.state.table
    if (readOnly) throw new StateError('TABLE_READ_ONLY', `Table ${name} is read-only`)
  }

  get({ slab, start, end }: Span, spec: ReadSpec): Span | Promise<Span> {
    const snapshot = this.startRead()
    return snapshot.view.releaseAfter(() =>
      getRow(snapshot, new Cell().aimAtRow(slab, start, end - start), spec),
    )
  }

  scan(request: ScanRequest): Promise<ScanBatch> {
    const snapshot = this.startRead()
    return snapshot.view.releaseAfter(() => scanBatch(snapshot, this.state.descriptor, request))
  }

  mutate(operations: Span, spec: WriteSpec): Promise<MutationResult> {
    const gate = this.thawed ?? this.loaded
    if (gate) return gate.promise.then(() => this.mutate(operations, spec))
    this.checkWritable()
    this.writeCount++
    return this.writer.mutate(operations, spec)
  }

  flush(): Promise<void> {
    return this.flushes.run(async () => {
      if (this.endedWith) throw this.endedWith
      const { flushedSequenceId, owner } = this.state.manifest
      if (this.writer.lastSequenceId > flushedSequenceId || this.state.isInDoubt)
        await flushRegion(this.state, this.writer, owner)
    })
  }

  /**
   * Makes the load's files the region's latest write. Writers wait meanwhile, since a write that
   * came after the load without seeing it might build on what it replaces.
   */
  async commitLoad(load: Load): Promise<void> {
    await load.finishFile()
    // Most of the flushing is done before writers have to wait.
    await this.flush()
    return this.flushes.run(async () => {
      this.checkWritable()
      // A capture queues behind this, unless the region was frozen first.
      if (this.thawed) throw unavailable(`Region ${this.id} is being split or merged`)
      const loaded = (this.loaded = deferred())
      try {
        await this.writer.drained()
        await flushRegion(this.state, this.writer, this.state.manifest.owner, load.takeFiles())
      } finally {
        this.loaded = undefined
        loaded.resolve()
      }
    })
  }

  /** Stores the replayed writes and the new owner in one commit. The manifest that was read may not be durable. */
  claim(): Promise<void> {
    return this.flushes.run(() => flushRegion(this.state, this.writer, this.state.host.serverId))
  }

  compact(choose: ChooseFiles): Promise<void> {
    return this.compactions.run(async () => {
      for (const { name } of this.state.table.families) {
        const { signal } = this.compacting
        if (signal.aborted) throw this.endedWith ?? signal.reason
        const store = this.state.view.stores.find(({ family }) => family.name === name)
        const files = store ? choose(store) : []
        if (!store || files.length === 0) continue
        this.compaction = files.length === store.files.length ? 'major' : 'minor'
        try {
          await compactFiles(this.state, this.writer, store, files, signal)
        } catch (error) {
          throw this.endedWith ?? (signal.aborted ? signal.reason : error)
        } finally {
          this.compaction = 'none'
        }
      }
    })
  }

  async middleRow(): Promise<Uint8Array | undefined> {
    await this.flush()
    return this.withFiles((files) => middleRow(files, this.state.descriptor))
  }

  /** Flushes, and describes what lies in each range. */
  async capture(ranges: readonly KeyRange[]): Promise<RegionContents[]> {
    await this.flush()
    const { flushedSequenceId, highestStamp } = this.state.manifest
    // Retries go on to whatever replaces a frozen region, and never to a snapshot's clone.
    const { clock } = this.state.host
    const calls = this.isFrozen ? this.writer.calls.save(flushedSequenceId, clock.now()) : NO_CALLS
    return this.withFiles(async (files) => {
      const parts: RegionContents[] = []
      for (const range of ranges) {
        parts.push({
          files: await referencesWithin(files, range),
          flushedSequenceId,
          highestStamp,
          calls,
        })
      }
      return parts
    })
  }

  /** Does what is slow about leaving while the region still serves. It compacts no more until `thaw`. */
  async prepareToLeave(): Promise<void> {
    this.compacting.abort(unavailable(`Region ${this.id} is being moved, split or merged`))
    await this.compactions.idle()
    await this.flush()
  }

  /** Holds new writes until `thaw`, and waits for those under way. Reads go on. */
  async freeze(): Promise<void> {
    await this.prepareToLeave()
    this.thawed ??= deferred()
    await this.writer.drained()
  }

  /** With an error, the region stays frozen, and writes fail instead of waiting. */
  thaw(error?: Error): void {
    const { thawed } = this
    if (error) {
      thawed?.reject(error)
      thawed?.promise.catch(() => {})
    } else {
      this.thawed = undefined
      if (this.compacting.signal.aborted && this.isServing) this.compacting = new AbortController()
      thawed?.resolve()
    }
  }

  /** Flushes and releases the region, so that its next owner has no log to replay. */
  async close(reason: Error = this.moved()): Promise<void> {
    await this.stop(reason)
    try {
      await flushRegion(this.state, this.writer, undefined)
    } finally {
      this.state.dispose()
    }
  }

  /** Lets go of the region as it is. Its writes stay in the log. */
  async abandon(): Promise<void> {
    await this.stop(this.moved())
    this.state.dispose()
  }

  /** Lets go of a region that no longer exists. */
  async discard(): Promise<void> {
    await this.abandon()
    this.state.host.wal.markFlushed(this.id, Infinity)
  }

  private moved(): Error {
    return new StateError('REGION_MOVED', `Region ${this.id} has moved`)
  }

  private async stop(reason: Error): Promise<void> {
    this.endedWith = reason
    this.compacting.abort(reason)
    this.thaw()
    await this.writer.drained()
    await this.flushes.idle()
    await this.compactions.idle()
  }

  private startRead(): Snapshot {
    this.checkEnabled()
    this.readCount++
    const { view, host } = this.state
    return { view: view.retain(), readPoint: this.writer.readPoint, nowMs: host.clock.now() }
  }

  private withFiles<T>(use: (files: StoreFile[]) => Promise<T>): Promise<T> {
    if (this.endedWith) throw this.endedWith
    const view = this.state.view.retain()
    return view.releaseAfter(async () => {
      await loadStores(view.stores)
      return use(view.stores.flatMap((store) => store.files))
    })
  }
}
