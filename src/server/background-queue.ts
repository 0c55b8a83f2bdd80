import type { Region } from '../region/region.js'

/** After a failure a region rests for this many ticks, doubling up to the most. */
const MAX_REST_TICKS = 64

/** One kind of background work: at most one run for a region at a time, and a few regions at once. */
export class BackgroundQueue {
  private readonly waiting = new Set<Region>()
  private readonly running = new Set<Region>()
  private readonly failed = new Map<
    Region,
    { error: unknown; restTicks: number; ticksLeft: number }
  >()

  constructor(
    private readonly limit: number,
    private readonly work: (region: Region) => Promise<void>,
    private readonly afterWork: (region: Region) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  get isIdle(): boolean {
    return this.running.size === 0
  }

  /** Why some region's last run failed, if any did. */
  get failure(): unknown {
    return this.failed.values().next().value?.error
  }

  has(region: Region): boolean {
    return this.waiting.has(region) || this.running.has(region) || this.failed.has(region)
  }

  add(region: Region): void {
    if (this.has(region)) return
    this.waiting.add(region)
    this.startNext()
  }

  /** Tries again what failed, once it has rested; with `now`, at once. */
  retry(now: boolean): void {
    for (const [region, failure] of this.failed) {
      if (!this.running.has(region) && (now || --failure.ticksLeft <= 0)) this.waiting.add(region)
    }
    this.startNext()
  }

  private startNext(): void {
    for (const region of this.waiting) {
      if (this.running.size >= this.limit) return
      this.waiting.delete(region)
      this.running.add(region)
      void this.run(region)
    }
  }

  private async run(region: Region): Promise<void> {
    try {
      await this.work(region)
      this.failed.delete(region)
    } catch (error) {
      const restTicks = Math.min(2 * (this.failed.get(region)?.restTicks ?? 0.5), MAX_REST_TICKS)
      this.failed.set(region, { error, restTicks, ticksLeft: restTicks })
      if (region.isServing) this.onError(error)
      else this.failed.delete(region)
    }
    this.running.delete(region)
    if (region.isServing) this.afterWork(region)
    this.startNext()
  }
}
