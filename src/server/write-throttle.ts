import type { ChunkPool } from '../memstore/chunk-pool.js'
import { SerialQueue } from '../model/concurrency.js'
import type { Clock } from '../model/environment.js'
import { KIB } from '../model/limits.js'
import { CROWDED_FILE_COUNT } from '../region/compaction-policy.js'
import type { Maintenance } from './maintenance.js'

/** The share of the memory budget from which writers slow. */
const SLOW_FROM = 0.75
/** The rate that is allowed at a pressure of one half. It tends to 0 as pressure nears 1. */
const HALF_PRESSURE_BYTES_PER_MS = 400 * KIB
const MAX_PRESSURE = 0.98
const FULL_POLL_MS = 2

/**
 * Slows writers, in order of arrival, in proportion to how far flushes and compactions are behind.
 * They stop only at a full budget, and fail only if it is full because flushes fail.
 */
export class WriteThrottle {
  private readonly line = new SerialQueue()
  private owedMs = 0

  constructor(
    private readonly pool: ChunkPool,
    private readonly budgetBytes: number,
    private readonly maintenance: Maintenance,
    private readonly clock: Clock,
  ) {}

  /** Whether a write may go ahead at once. If not, it goes through `delay`. */
  admits(bytes: number): boolean {
    if (this.line.size > 0 || this.owedMs >= 1 || this.pool.usedBytes >= this.budgetBytes)
      return false
    this.charge(bytes)
    return true
  }

  async delay<T>(bytes: number, write: () => Promise<T>): Promise<T> {
    // Wrapped, so that the next in line does not wait for this one's commit.
    const { done } = await this.line.run(async () => {
      if (this.owedMs >= 1) await this.clock.sleep(this.owedMs)
      if (this.owedMs >= 1) this.owedMs = 0
      await this.awaitMemory()
      this.charge(bytes)
      return { done: write() }
    })
    return done
  }

  drained(): Promise<void> {
    return this.line.idle()
  }

  private charge(bytes: number): void {
    const memory = (this.pool.usedBytes / this.budgetBytes - SLOW_FROM) / (1 - SLOW_FROM)
    const files = this.maintenance.mostFiles / CROWDED_FILE_COUNT - 1
    const pressure = Math.min(Math.max(memory, files), MAX_PRESSURE)
    if (pressure > 0)
      this.owedMs += (bytes / HALF_PRESSURE_BYTES_PER_MS) * (pressure / (1 - pressure))
  }

  private async awaitMemory(): Promise<void> {
    const { flushes } = this.maintenance
    let hasRetried = false
    while (this.pool.usedBytes >= this.budgetBytes) {
      this.maintenance.reviewMemory()
      if (flushes.isIdle && flushes.failure !== undefined) {
        if (hasRetried) throw flushes.failure
        hasRetried = true
        flushes.retry(true)
      }
      await this.clock.sleep(FULL_POLL_MS)
    }
  }
}
