import type { Clock } from '../../src/index.js'

/** Stands still until it is moved. Sleeping moves it, so that code which waits for it gets on. */
export class FakeClock implements Clock {
  wallMs = Date.UTC(2026, 0, 1)
  private elapsedMs = 0
  private readonly tasks = new Set<() => void>()

  now() {
    return this.wallMs
  }

  monotonic() {
    return this.elapsedMs
  }

  advance(ms: number) {
    this.wallMs += ms
    this.elapsedMs += ms
  }

  async sleep(ms: number) {
    await new Promise(setImmediate)
    this.elapsedMs += ms
    if (this.sleepMovesWall) this.wallMs += Math.ceil(ms)
  }

  /** A test whose model must know the time of every write turns this off. */
  sleepMovesWall = true

  every(_ms: number, task: () => void) {
    this.tasks.add(task)
    return () => void this.tasks.delete(task)
  }

  /** Runs each periodic task once. */
  tick() {
    for (const task of this.tasks) task()
  }
}
