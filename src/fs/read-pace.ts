import { MIB } from '../model/limits.js'

/** A read from the page cache takes well under this, and one from a disk takes more. */
const QUICK_MS = 0.05
const QUICK_MS_PER_BYTE = 1 / MIB
const MAX_STALL_MS = 4
const MAX_BLOCKING_BYTES = MIB
const MIN_DETOUR_READS = 32
const MAX_DETOUR_READS = 4096
/** So many blocking reads without a stall show that the last one was a passing thing. */
const RECOVERED_AFTER_READS = 1024

/**
 * Chooses between blocking reads, which are several times cheaper when the bytes are cached, and
 * asynchronous ones, which keep the event loop turning when they are not. The time of an
 * asynchronous read says more about the event loop than about the disk, so after a detour of some
 * reads it tries blocking again, and doubles the detour each time that stalls.
 */
export class ReadPace {
  private stalledMs = 0
  private readsSinceStall = RECOVERED_AFTER_READS
  private detourReads = MIN_DETOUR_READS
  private detourLeft = 0

  mayBlock(bytes: number): boolean {
    if (this.detourLeft === 0) return bytes <= MAX_BLOCKING_BYTES
    this.detourLeft--
    return false
  }

  blocked(bytes: number, ms: number): void {
    this.readsSinceStall++
    this.stalledMs = Math.max(0, this.stalledMs + ms - QUICK_MS - bytes * QUICK_MS_PER_BYTE)
    if (this.stalledMs < MAX_STALL_MS) return
    this.detourReads =
      this.readsSinceStall > RECOVERED_AFTER_READS
        ? MIN_DETOUR_READS
        : Math.min(2 * this.detourReads, MAX_DETOUR_READS)
    this.detourLeft = this.detourReads
    this.stalledMs = this.readsSinceStall = 0
  }
}
