import { MAX_TOTAL_BUFFERED_BYTES, MAX_TOTAL_WORK_BYTES } from './limits.js'

export interface Spender {
  /** Starts the calls that there is room for. */
  pump(): void
  drop(reason: string): void
}

/**
 * The memory of all of a listener's connections. Work ends by itself, so more can wait for it.
 * Buffers end only when their clients go on, so waiting for those could be waiting for ever.
 */
export class Budget {
  private workBytes = 0
  private bufferedBytes = 0
  private readonly buffers = new Map<Spender, { bytes: number }>()
  private readonly starved = new Set<Spender>()

  join(spender: Spender): void {
    this.buffers.set(spender, { bytes: 0 })
  }

  /** Its calls that are under way still count, until they end. */
  leave(spender: Spender): void {
    this.setBuffered(spender, 0)
    this.buffers.delete(spender)
    this.starved.delete(spender)
  }

  get isWorkFull(): boolean {
    return this.workBytes >= MAX_TOTAL_WORK_BYTES
  }

  awaitRoom(spender: Spender): void {
    this.starved.add(spender)
  }

  beginWork(bytes: number): void {
    this.workBytes += bytes
  }

  /** Those who wait take turns: one that runs out of room again goes to the back. */
  endWork(bytes: number): void {
    this.workBytes -= bytes
    if (this.starved.size === 0) return
    for (const spender of this.starved) {
      if (this.isWorkFull) return
      this.starved.delete(spender)
      spender.pump()
    }
  }

  /** This may drop any connection, the caller's too. */
  setBuffered(spender: Spender, bytes: number): void {
    const buffer = this.buffers.get(spender)
    if (!buffer) return
    const growth = bytes - buffer.bytes
    buffer.bytes = bytes
    this.bufferedBytes += growth
    while (growth > 0 && this.bufferedBytes > MAX_TOTAL_BUFFERED_BYTES) {
      const [largest] = [...this.buffers].reduce((a, b) => (b[1].bytes > a[1].bytes ? b : a))
      this.leave(largest)
      largest.drop('it holds the most of the memory for connections, which is used up')
    }
  }
}
