import { SerialQueue } from './concurrency.js'
import { type Random, randomId } from './environment.js'
import { unavailable } from './errors.js'

/** A tick is about a second. */
const MAX_IDLE_TICKS = 300
const MAX_SESSIONS = 64

interface Session<T> {
  readonly work: T
  readonly calls: SerialQueue
  idleTicks: number
}

/**
 * Work that a caller does in many calls, and may walk away from. A session ends when it is finished,
 * when a call fails, or when it has been idle for five minutes; its caller then starts over.
 */
export class Sessions<T extends { discard(): Promise<void> }> {
  private readonly sessions = new Map<string, Session<T>>()

  constructor(
    /** What one is called in messages. */
    private readonly noun: string,
    private readonly random: Random,
    /** For a call to one that has ended. The client repeats a call only if this is `unavailable`. */
    private readonly errorOf: (message: string) => Error,
  ) {}

  start(work: T): string {
    if (this.sessions.size >= MAX_SESSIONS) {
      throw unavailable(`There are ${MAX_SESSIONS} ${this.noun}s under way, which is the limit`)
    }
    const id = randomId(this.random)
    this.sessions.set(id, { work, calls: new SerialQueue(), idleTicks: 0 })
    return id
  }

  /** Runs `step` after the session's earlier ones. */
  async run(id: string, step: (work: T) => Promise<void>, isLast = false): Promise<void> {
    const { work, calls } = this.find(id)
    return calls.run(async () => {
      this.find(id).idleTicks = 0
      let isOver = true
      try {
        await step(work)
        isOver = isLast
      } finally {
        if (isOver) await work.discard().finally(() => this.sessions.delete(id))
      }
    })
  }

  /** Does nothing if it has ended. */
  end(id: string): Promise<void> {
    return this.run(id, async () => {}, true).catch(() => {})
  }

  async endAll(): Promise<void> {
    await Promise.all(Array.from(this.sessions.keys(), (id) => this.end(id)))
  }

  tick(): void {
    for (const [id, session] of this.sessions) {
      if (session.calls.size === 0 && ++session.idleTicks > MAX_IDLE_TICKS) void this.end(id)
    }
  }

  private find(id: string): Session<T> {
    const session = this.sessions.get(id)
    if (!session) throw this.errorOf(`The ${this.noun} has been given up, and must start over`)
    return session
  }
}
