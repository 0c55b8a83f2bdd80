import { LEASE_MS, type Members } from '../catalog/members.js'
import type { Clock } from '../model/environment.js'
import { toError, UnavailableError } from '../model/errors.js'

const TICK_MS = LEASE_MS / 4
/** A server that has been cut off from storage for this long gives up, so that clients look elsewhere. */
const MAX_LAPSED_TICKS = 5000 / TICK_MS

/**
 * A cluster server's right to answer. A look that finds no fence is good for a while from when it
 * began, and whoever fences the server waits that long. It is tested after the data has been read,
 * because a process can be frozen between any two lines.
 */
export class Lease {
  private validUntil = -Infinity
  private renewal: Promise<void> | undefined = undefined
  private loss: Error | undefined = undefined
  private lapsedTicks = 0
  readonly stopRenewing: () => void

  constructor(
    private readonly members: Members,
    private readonly serverId: string,
    private readonly clock: Clock,
    private readonly onLost: () => void,
  ) {
    this.stopRenewing = clock.every(TICK_MS, () => this.tick())
  }

  /** Hands on the answer, or the error, only if the lease holds once that is there. */
  guard<T>(answer: T | Promise<T>): T | Promise<T> {
    if (answer instanceof Promise) return answer.then(this.pass, this.fail) as Promise<T>
    if (this.clock.monotonic() < this.validUntil) return answer
    return this.renew().then(() => this.guard(answer))
  }

  private readonly pass = (value: unknown): unknown => this.guard(value)

  private readonly fail = async (error: unknown): Promise<never> => {
    await this.guard(undefined)
    throw error
  }

  private tick(): void {
    this.lapsedTicks = this.clock.monotonic() < this.validUntil ? 0 : this.lapsedTicks + 1
    if (this.lapsedTicks > MAX_LAPSED_TICKS) this.lose()
    this.renew().catch(() => {})
  }

  /** Shares a look that is under way. */
  private renew(): Promise<void> {
    return (this.renewal ??= this.confirm().finally(() => (this.renewal = undefined)))
  }

  /** If this succeeds, whoever fences the server will find all that it had stored before the call. */
  async confirm(): Promise<void> {
    const start = this.clock.monotonic()
    // Whatever was to be answered has been done by now, so a failure here must not deny that.
    const isFenced = await this.members.isFenced(this.serverId).catch((error: unknown) => {
      throw new UnavailableError(
        'OUTCOME_UNKNOWN',
        `Server ${this.serverId} cannot read its fence: ${toError(error).message}`,
      )
    })
    if (isFenced) this.lose()
    if (this.loss) throw this.loss
    this.validUntil = Math.max(this.validUntil, start + LEASE_MS)
  }

  lose(): void {
    if (this.loss) return
    this.loss = new UnavailableError('OUTCOME_UNKNOWN', `Server ${this.serverId} has been fenced`)
    this.validUntil = -Infinity
    this.onLost()
  }
}
