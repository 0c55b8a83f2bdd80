import { randomBytes } from 'node:crypto'

/** Time is passed in, so that a test can freeze it, step it back or skip a week. */
export interface Clock {
  /** Wall time in whole milliseconds since 1970. It may jump either way. */
  now(): number
  /** Milliseconds from an arbitrary start. It never goes back. */
  monotonic(): number
  sleep(ms: number): Promise<void>
  /** Calls `task` again and again without keeping the process alive. Returns what stops it. */
  every(ms: number, task: () => void): () => void
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
  every(ms, task) {
    const timer = setInterval(task, ms).unref()
    return () => clearInterval(timer)
  },
}

/** A number in [0, 1). */
export type Random = () => number

export const systemRandom: Random = () => randomBytes(6).readUIntBE(0, 6) / 2 ** 48

/** Sixteen hex digits. */
export function randomId(random: Random): string {
  const half = (): string => ((random() * 2 ** 32) >>> 0).toString(16).padStart(8, '0')
  return half() + half()
}

/** Lets timers and sockets run: the event loop is shared with the user's program. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve))
}
