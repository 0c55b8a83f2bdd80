import type { Clock, Random } from '../model/environment.js'
import { hasCode, toError, UnavailableError, unavailable } from '../model/errors.js'

/**
 * - `read`: quick, and changes nothing.
 * - `write`: quick, and tagged, so that it can be repeated.
 * - `repeatable`: may take long; doing it twice is as doing it once.
 * - `once`: may take long, and is not repeated if it may have happened.
 */
export type CallKind = 'read' | 'write' | 'repeatable' | 'once'

export interface Patience {
  readonly timeoutMs: number
  readonly clock: Clock
  readonly random: Random
}

/** Undefined on the first attempt. */
export type Attempt<T> = (retry: Retry | undefined) => T | Promise<T>

const MIN_PAUSE_MS = 2
const MAX_PAUSE_MS = 200

export function outcomeUnknown(cause: unknown): UnavailableError {
  const message = `The call may or may not have been applied: ${toError(cause).message}`
  return new UnavailableError('OUTCOME_UNKNOWN', message, { cause })
}

/** Settles as `work` does, unless `arm` gives up first. `arm` returns what disarms it. */
export function unlessGivenUp<T>(
  work: Promise<T>,
  arm: (giveUp: (error: unknown) => void) => () => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const disarm = arm((error) => {
      disarm()
      reject(error)
    })
    void work.then(resolve, reject).finally(disarm)
  })
}

export function unlessAborted<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  isChange: boolean,
): Promise<T> {
  if (!signal) return work
  return unlessGivenUp(work, (giveUp) => {
    const abort = (): void => giveUp(isChange ? outcomeUnknown(signal.reason) : signal.reason)
    signal.addEventListener('abort', abort)
    return () => signal.removeEventListener('abort', abort)
  })
}

/** A call whose first attempt has failed. */
export class Retry {
  /** Whether an attempt may have been applied. */
  isInDoubt = false
  private attempts = 0

  constructor(
    private readonly patience: Patience,
    private readonly kind: CallKind,
    private readonly signal: AbortSignal | undefined,
    private readonly startMs: number,
  ) {}

  get elapsedMs(): number {
    return this.patience.clock.monotonic() - this.startMs
  }

  /** For a part of the same call. */
  fork(): Retry {
    const retry = new Retry(this.patience, this.kind, this.signal, this.startMs)
    retry.isInDoubt = this.isInDoubt
    return retry
  }

  /** Pauses grow with the wait so far, so a short gap costs little and a long one makes few calls. */
  async persist<T>(firstError: unknown, attempt: Attempt<T>): Promise<T> {
    const { clock, random, timeoutMs } = this.patience
    const isChange = this.kind !== 'read'
    for (let error = firstError; ;) {
      this.isInDoubt ||= isChange && hasCode(error, 'OUTCOME_UNKNOWN')
      if (!this.mayRepeatAfter(error)) throw this.final(error)
      if (this.attempts++ > 0) {
        const pauseMs =
          Math.min(Math.max(this.elapsedMs / 4, MIN_PAUSE_MS), MAX_PAUSE_MS) * (0.5 + random() / 2)
        if (this.elapsedMs + 2 * pauseMs > timeoutMs) {
          throw this.final(
            unavailable(`No answer within ${timeoutMs} ms: ${toError(error).message}`, error),
          )
        }
        await clock.sleep(pauseMs)
      }
      if (this.signal?.aborted) throw this.final(this.signal.reason)
      try {
        return await unlessAborted(
          this.inTime(Promise.resolve(attempt(this))),
          this.signal,
          isChange,
        )
      } catch (next) {
        error = next
      }
    }
  }

  private mayRepeatAfter(error: unknown): boolean {
    if (this.signal?.aborted || (this.kind === 'once' && this.isInDoubt)) return false
    // The region that a `once` call names will not come back.
    return (
      error instanceof UnavailableError || (this.kind !== 'once' && hasCode(error, 'REGION_MOVED'))
    )
  }

  private inTime<T>(work: Promise<T>): Promise<T> {
    const { clock, timeoutMs } = this.patience
    if (this.kind !== 'read' && this.kind !== 'write') return work
    const late = new UnavailableError('OUTCOME_UNKNOWN', 'the last attempt is still under way')
    return unlessGivenUp(work, (giveUp) =>
      clock.every(Math.max(timeoutMs - this.elapsedMs, 1), () => giveUp(late)),
    )
  }

  private final(error: unknown): unknown {
    const isToldAlready =
      hasCode(error, 'RESULT_LOST') || (hasCode(error, 'OUTCOME_UNKNOWN') && this.signal?.aborted)
    return this.isInDoubt && !isToldAlready ? outcomeUnknown(error) : error
  }
}
