import type { SeededRandom } from '../../support/random.js'

const MAX_EVENTS = 1_000_000
/** Node drains its promise jobs after each immediate, so many can share one turn of its loop. */
const EVENTS_PER_TURN = 256

/** A broken promise of the product. `kind` names the promise. */
export class Violation extends Error {
  constructor(
    readonly kind: string,
    detail: string,
  ) {
    super(`${kind}: ${detail}`)
  }
}

/** Virtual time. It runs one event, lets all that follows from it settle, and jumps to the next. */
export class Scheduler {
  nowMs = 0
  /** Takes the product's `setImmediate` calls, for the process whose event is running. */
  defer = (task: () => void) => this.after(0, task)
  /** Latest first. */
  private readonly events: { atMs: number; task: () => void }[] = []
  private outcome: { error?: unknown } | undefined

  constructor(
    readonly random: SeededRandom,
    private readonly trace: string[] | undefined,
  ) {}

  after(delayMs: number, task: () => void) {
    const { events } = this
    const atMs = this.nowMs + delayMs
    let i = events.length
    for (; i > 0 && events[i - 1]!.atMs <= atMs; i--) events[i] = events[i - 1]!
    events[i] = { atMs, task }
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve))
  }

  /** Each order of magnitude is as likely as the next. */
  between(low: number, high: number) {
    return low * (high / low) ** this.random()
  }

  note(who: string, what: string) {
    this.trace?.push(`${Math.floor(this.nowMs)} ${who} ${what}`)
  }

  /** Ends the run. It does not throw, since the product might catch that. */
  readonly fail = (error: unknown) => {
    this.outcome ??= { error }
  }

  /** Whatever is still under way when `main` ends is never resumed. One run at a time. */
  async run(main: () => Promise<void>) {
    const realSetImmediate = setImmediate
    globalThis.setImmediate = ((task: () => void) => this.defer(task)) as never
    process.on('unhandledRejection', this.fail)
    this.after(0, () => void main().then(() => (this.outcome ??= {}), this.fail))
    for (let count = 0; !this.outcome; count += EVENTS_PER_TURN) {
      for (let i = 0; i < EVENTS_PER_TURN; i++) realSetImmediate(this.step)
      await new Promise((resolve) => realSetImmediate(resolve))
      if (count > MAX_EVENTS) this.fail(new Violation('stuck', 'the schedule does not end'))
    }
    process.off('unhandledRejection', this.fail)
    globalThis.setImmediate = realSetImmediate
    if ('error' in this.outcome) throw this.outcome.error
  }

  private readonly step = () => {
    if (this.outcome) return
    const event = this.events.pop()
    if (!event) return this.fail(new Violation('stuck', 'nothing is left to happen'))
    this.nowMs = event.atMs
    try {
      event.task()
    } catch (error) {
      this.fail(error)
    }
  }
}
