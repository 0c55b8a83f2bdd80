import type { Clock } from '../../../src/model/environment.js'
import type { Scheduler } from './scheduler.js'

const EPOCH_MS = Date.UTC(2026, 0, 1)
/** Two clocks then differ by less than the tenth that the lease allows for. */
const MAX_DRIFT = 0.04

/**
 * One life of a program. All that reaches it from outside is an event of its own, so it can be
 * killed or frozen at any await that waits for something.
 */
export class Process {
  isAlive = true
  /** Added to its wall clock. */
  skewMs = 0
  readonly clock: Clock
  readonly onExit: (() => void)[] = []
  /** Called before each storage call, each return from one and each message. It may kill or freeze. */
  beforeStep: ((step: string) => void) | undefined
  private frozenUntilMs = 0

  constructor(
    private readonly scheduler: Scheduler,
    readonly host: string,
  ) {
    const rate = 1 + MAX_DRIFT * (2 * scheduler.random() - 1)
    const bornAtMs = scheduler.nowMs
    this.clock = {
      now: () => Math.floor(EPOCH_MS + scheduler.nowMs + this.skewMs),
      monotonic: () => (scheduler.nowMs - bornAtMs) * rate,
      sleep: (ms) => new Promise((resolve) => this.after(ms / rate, resolve)),
      every: (ms, task) => {
        let current: (() => void) | undefined = task
        const tick = () => {
          if (current) this.after(ms / rate, tick)
          current?.()
        }
        this.after(ms / rate, tick)
        return () => void (current = undefined)
      },
    }
  }

  after(delayMs: number, task: () => void, step?: string) {
    const { scheduler } = this
    scheduler.after(delayMs, () => {
      if (step && this.isRunning) this.beforeStep?.(step)
      if (!this.isAlive) return
      // What piled up during a freeze is handled in any order.
      if (!this.isRunning)
        return this.after(this.frozenUntilMs - scheduler.nowMs + scheduler.random(), task, step)
      if (step) scheduler.note(this.host, step)
      scheduler.defer = this.defer
      task()
    })
  }

  freeze(ms: number) {
    this.frozenUntilMs = Math.max(this.frozenUntilMs, this.scheduler.nowMs + ms)
  }

  kill() {
    if (!this.isAlive) return
    this.isAlive = false
    for (const task of this.onExit) task()
  }

  private get isRunning() {
    return this.isAlive && this.scheduler.nowMs >= this.frozenUntilMs
  }

  private readonly defer = (task: () => void) => this.after(0, task)
}
