import type { Span } from '../model/bytes.js'
import { mapConcurrently } from '../model/concurrency.js'
import type { Durability } from '../model/descriptors.js'
import type { MutationResult, WriteSpec } from '../region/read-spec.js'
import type { RegionAssignment, RegionFailure } from '../rpc/services.js'
import { RegionServer } from '../server/region-server.js'

const FLUSHES_AT_ONCE = 4

const flushAtExit = new Set<EmbeddedServer>()

/** A failure is left unhandled, so that a process which loses writes does not exit with 0. */
function beforeExit(): void {
  for (const server of flushAtExit) void server.flushUnlogged()
  flushAtExit.clear()
}

/**
 * A region server in a program that may end without closing it. Work under way keeps a process
 * alive by itself. That leaves the writes which are only in memory: those of SKIP_WAL, and those of
 * ASYNC_WAL if the log failed. Their regions are flushed when the process has nothing else to do.
 */
export class EmbeddedServer extends RegionServer {
  private readonly durabilities = new Map<number, Durability>()
  private readonly unlogged = new Set<number>()

  override openRegions(
    assignments: readonly RegionAssignment[],
    waitMs: number,
  ): Promise<RegionFailure[]> {
    for (const { table, region } of assignments) this.durabilities.set(region.id, table.durability)
    return super.openRegions(assignments, waitMs)
  }

  override dropRegions(regionIds: readonly number[]): Promise<void> {
    for (const id of regionIds) this.durabilities.delete(id)
    return super.dropRegions(regionIds)
  }

  override mutate(regionId: number, operations: Span, spec: WriteSpec): Promise<MutationResult> {
    const done = super.mutate(regionId, operations, spec)
    const durability = spec.durability ?? this.durabilities.get(regionId)
    if (durability !== 'SKIP_WAL' && durability !== 'ASYNC_WAL') return done
    // Noted any sooner, a write that is held up could miss its flush.
    return done.then((result) => {
      this.noteUnlogged(regionId)
      return result
    })
  }

  async flushUnlogged(): Promise<void> {
    await mapConcurrently([...this.unlogged], FLUSHES_AT_ONCE, async (id) => {
      this.unlogged.delete(id)
      // Unlike `flush`, this takes a disabled table too, and starts no compaction.
      await this.captureRegion(id, []).catch((error: unknown) => {
        // A region that is gone was dropped, or flushed for its split or merge.
        if (!this.durabilities.has(id)) return
        this.unlogged.add(id)
        throw error
      })
    })
  }

  override close(): Promise<void> {
    return super.close().finally(() => {
      if (flushAtExit.delete(this) && flushAtExit.size === 0) process.off('beforeExit', beforeExit)
    })
  }

  private noteUnlogged(regionId: number): void {
    this.unlogged.add(regionId)
    if (flushAtExit.size === 0) process.once('beforeExit', beforeExit)
    flushAtExit.add(this)
  }
}
