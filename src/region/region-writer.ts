import type { Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell } from '../model/cell.js'
import { drive, type Wait } from '../model/cursor.js'
import type { Durability } from '../model/descriptors.js'
import { MIB } from '../model/limits.js'
import type { WalRecord } from '../wal/format.js'
import type { CommitGroup } from '../wal/wal.js'
import { CallLog, logFields, UNTAGGED } from './call-log.js'
import type { CallTag, MutationResult, WriteSpec } from './read-spec.js'
import type { RegionState } from './region-state.js'
import type { RowBounds } from './row-bounds.js'
import { RowLocks } from './row-locks.js'
import { StagedMutation } from './staged-mutation.js'
import { Stamper } from './stamper.js'

const APPLIED: MutationResult = { applied: true, cells: undefined }
/** ASYNC_WAL writers wait once this much is queued for the log. */
const MAX_ASYNC_BYTES = MIB
const MAX_REUSED_STAGING_BYTES = 2 * MIB

const cell = new Cell()
let spareStaging: CellWriter | undefined

/** The region's writes in one commit group, with any after them that need no log. */
interface PendingWrites {
  readonly group: CommitGroup
  lastSequenceId: number
  readonly done: Promise<MutationResult>
}

/** Wrapped, so that the rows are unlocked now and not after the log's sync. */
interface Committing {
  readonly done: Promise<MutationResult>
}

/**
 * A region's write path. A write enters the MemStore at once, above the read point, where later
 * increments and conditions see it and reads do not. The read point passes it when the log has it.
 */
export class RegionWriter {
  lastSequenceId: number
  /** Reads see the writes up to this one. */
  readPoint: number
  readonly stamper: Stamper
  readonly calls: CallLog
  /** The size of the MemStores that take writes. */
  activeBytes = 0
  /** When the first write came to them, and to those that are being flushed. */
  private activeSinceMs: number | undefined = undefined
  sealedSinceMs: number | undefined = undefined
  /** Whether the log has failed to store writes that were acknowledged without waiting for it. */
  hasUnloggedWrites = false
  private unawaited: CommitGroup | undefined = undefined
  private readonly locks = new RowLocks()
  private pending: PendingWrites | undefined = undefined
  /** A new object for each failure of the log. */
  private failure: { readonly error: unknown } | undefined = undefined

  constructor(
    private readonly state: RegionState,
    private readonly bounds: RowBounds,
  ) {
    this.lastSequenceId = this.readPoint = state.manifest.flushedSequenceId
    this.calls = new CallLog(state.manifest.calls)
    this.stamper = new Stamper(state.host.clock)
    this.stamper.continueAbove(state.manifest.highestStamp)
  }

  mutate(operations: Span, spec: WriteSpec): Promise<MutationResult> {
    if (this.locks.isAnyHeld(operations)) {
      return this.withLocks(operations, async () => {
        const repeated = this.repeat(spec.tag)
        return repeated
          ? { done: repeated }
          : this.finishStaging(this.stage(operations, spec), undefined, spec)
      })
    }
    const repeated = this.repeat(spec.tag)
    if (repeated) return repeated
    const mutation = this.stage(operations, spec)
    const wait = mutation.run()
    if (!wait) return this.commit(mutation, spec)
    const staging = this.finishStaging(mutation, wait, spec)
    staging.catch(() => {})
    return this.withLocks(operations, () => staging)
  }

  /** Applies a record from the log of the region's last owner. */
  replay(record: WalRecord): void {
    if (record.firstSequenceId <= this.lastSequenceId) return
    this.stamper.continueAbove(record.highestStamp)
    this.lastSequenceId = record.firstSequenceId - 1
    this.apply(record.cells, record.schemaId, record.wallTimeMs)
    this.calls.replay(record)
    this.readPoint = this.lastSequenceId
  }

  /** For a write that goes straight to files. The region must be drained. */
  takeSequenceId(): number {
    return (this.readPoint = ++this.lastSequenceId)
  }

  /** When the oldest write was made that is in no file yet. */
  get unflushedSinceMs(): number | undefined {
    return this.sealedSinceMs ?? this.activeSinceMs
  }

  sealMemStores(): void {
    this.state.sealMemStores()
    this.sealedSinceMs = this.unflushedSinceMs
    this.activeSinceMs = undefined
    this.activeBytes = 0
    this.hasUnloggedWrites = false
  }

  /** Resolves once every write that is in the MemStores by now has been committed or revoked. */
  async settled(): Promise<void> {
    await this.pending?.done.catch(() => {})
  }

  /** The same for writes that are still being staged. The caller keeps new ones out. */
  async drained(): Promise<void> {
    await this.locks.idle()
    await this.settled()
  }

  private withLocks(operations: Span, task: () => Promise<Committing>): Promise<MutationResult> {
    return this.locks.hold(operations, task).then(({ done }) => done)
  }

  /** The answer to a call that has been here before, once that is as durable as it asked. */
  private repeat(tag: CallTag | undefined): Promise<MutationResult> | undefined {
    const outcome = tag && this.calls.outcomeOf(tag, this.state.host.clock.now())
    return outcome && (this.pending?.done ?? Promise.resolve()).then(() => outcome)
  }

  private stage(operations: Span, { condition }: WriteSpec): StagedMutation {
    const cells = spareStaging ?? new CellWriter()
    spareStaging = undefined
    return new StagedMutation(this.state, this.bounds, this.stamper, operations, condition, cells)
  }

  private async finishStaging(
    mutation: StagedMutation,
    wait: Wait,
    spec: WriteSpec,
  ): Promise<Committing> {
    const before = this.failure
    await wait
    await drive(() => mutation.run())
    // It may have read a pending write that has been revoked since.
    if (this.failure !== before) throw this.failure!.error
    return { done: this.commit(mutation, spec) }
  }

  private commit(mutation: StagedMutation, spec: WriteSpec): Promise<MutationResult> {
    const { cells, isWanted } = mutation
    const { durability = this.state.table.durability, tag } = spec
    if (cells.slab.bytes.length <= MAX_REUSED_STAGING_BYTES) spareStaging = cells
    const results = mutation.results()
    const outcome = results || !isWanted ? { applied: isWanted, cells: results } : APPLIED
    // A retry that writes nothing is logged too: its first attempt may yet arrive, and find otherwise.
    const isWrite = cells.length > 0 || (tag !== undefined && tag.ageMs > 0)
    const isLogged = isWrite && durability !== 'SKIP_WAL'
    const group = isLogged
      ? this.log(cells, tag ? logFields(tag, outcome) : UNTAGGED, durability)
      : undefined
    if (isWrite) this.apply(cells, Infinity, this.stamper.wallMs)

    if (
      group &&
      group !== this.pending?.group &&
      (durability !== 'ASYNC_WAL' || group.frame.length > MAX_ASYNC_BYTES)
    ) {
      this.pending = this.awaitGroup(group)
    }
    if (group && durability === 'ASYNC_WAL' && group !== this.unawaited) {
      this.unawaited = group
      group.listeners.push((error) => (this.hasUnloggedWrites ||= error !== undefined))
    }
    // Whatever its own durability, a write or a verdict may rest on the pending ones, and shares their fate.
    if (this.pending) this.pending.lastSequenceId = this.lastSequenceId
    else this.readPoint = this.lastSequenceId
    if (tag) this.calls.add(tag, outcome, this.lastSequenceId, this.stamper.wallMs)
    const done = this.pending?.done ?? Promise.resolve(APPLIED)
    return outcome === APPLIED ? done : done.then(() => outcome)
  }

  private log(
    cells: Span,
    { callTag, callResult }: typeof UNTAGGED,
    durability: Durability,
  ): CommitGroup {
    const { host, descriptor, view } = this.state
    const record = {
      regionId: descriptor.id,
      schemaId: view.schemaId,
      firstSequenceId: this.lastSequenceId + 1,
      wallTimeMs: this.stamper.wallMs,
      highestStamp: this.stamper.highest,
      origin: host.storeId,
      callTag,
      callResult,
      cells,
    }
    return host.wal.append(record, durability === 'FSYNC_WAL')
  }

  private apply({ slab, start, end }: Span, schemaId: number, nowMs: number): void {
    const { view, host } = this.state
    const usedBefore = host.pool.usedBytes
    for (let at = start; at < end;) {
      at = cell.pointAtTagged(slab, at)
      const sequenceId = ++this.lastSequenceId
      // The family may have been dropped since the cell was staged or logged, and even made anew.
      const store = view.findStoreOf(cell)
      if (store && store.family.id <= schemaId) store.memstores[0]!.add(cell, sequenceId)
    }
    if (start === end) this.lastSequenceId++
    this.activeSinceMs ??= nowMs
    this.activeBytes += host.pool.usedBytes - usedBefore
  }

  private awaitGroup(group: CommitGroup): PendingWrites {
    const pending = { group, lastSequenceId: 0, done: group.done.then(() => APPLIED) }
    group.listeners.push((error) => {
      if (this.pending === pending) this.pending = undefined
      if (error === undefined) this.readPoint = pending.lastSequenceId
      else this.revokePending(error)
    })
    return pending
  }

  private revokePending(error: unknown): void {
    for (const store of this.state.view.stores) {
      for (const { cells } of store.memstores) cells.revokeAfter(this.readPoint)
    }
    this.calls.revokeAfter(this.readPoint)
    this.readPoint = this.lastSequenceId
    this.failure = { error }
  }
}
