import type { Clock } from '../model/environment.js'
import { StateError, UnavailableError } from '../model/errors.js'

const TICK_MS = 1000
const TICKS_AFTER_FAILURE = 10

/** Returns its next piece of work, or undefined if it has none. */
export type Chore = () => Promise<unknown> | undefined

/** Does the master's background work, a piece at a time and each kind in turn. A kind that fails rests. */
export class Chores {
  private readonly restTicks = new Map<Chore, number>()
  private stopTicking: (() => void) | undefined
  private isRunning = false

  constructor(
    private readonly chores: readonly Chore[],
    private readonly onError: (error: unknown) => void,
  ) {}

  start(clock: Clock, onTick: () => void): void {
    this.stopTicking = clock.every(TICK_MS, () => {
      for (const [chore, ticks] of this.restTicks) this.restTicks.set(chore, ticks - 1)
      onTick()
      this.wake()
    })
    this.wake()
  }

  stop(): void {
    this.stopTicking?.()
    this.stopTicking = undefined
  }

  wake(): void {
    if (!this.isRunning) void this.run()
  }

  private async run(): Promise<void> {
    this.isRunning = true
    for (let hasWorked = true; hasWorked;) {
      hasWorked = false
      for (const chore of this.chores) {
        const work = this.stopTicking && (this.restTicks.get(chore) ?? 0) <= 0 ? chore() : undefined
        if (!work) continue
        hasWorked = true
        await work.catch((error: unknown) => this.fail(chore, error))
      }
    }
    this.isRunning = false
  }

  private fail(chore: Chore, error: unknown): void {
    // The region has been split, dropped or disabled meanwhile, or its server is being replaced.
    const isOvertaken = error instanceof StateError || error instanceof UnavailableError
    this.restTicks.set(chore, isOvertaken ? 1 : TICKS_AFTER_FAILURE)
    if (!isOvertaken && this.stopTicking) this.onError(error)
  }
}
