import type { Scheduler } from './scheduler.js'

export const STORAGE = 'storage'
export const ZOOKEEPER = 'zookeeper'
export const ANYONE = '*'

/** Which host cannot reach which, and until when. */
export class Links {
  private readonly downUntilMs = new Map<string, Map<string, number>>()

  constructor(private readonly scheduler: Scheduler) {}

  /** In one direction. */
  block(from: string, to: string, ms: number) {
    const row = this.downUntilMs.get(from) ?? new Map<string, number>()
    row.set(to, Math.max(row.get(to) ?? 0, this.scheduler.nowMs + ms))
    this.downUntilMs.set(from, row)
  }

  part(a: string, b: string, ms: number) {
    this.block(a, b, ms)
    this.block(b, a, ms)
  }

  /** How long what is sent now is held up. */
  delayMs(from: string, to: string) {
    const row = this.downUntilMs.get(from)
    const untilMs = Math.max(
      row?.get(to) ?? 0,
      row?.get(ANYONE) ?? 0,
      this.downUntilMs.get(ANYONE)?.get(to) ?? 0,
    )
    return Math.max(0, untilMs - this.scheduler.nowMs)
  }
}
