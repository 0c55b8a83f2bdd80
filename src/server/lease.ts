import { LEASE_MS, type Members } from '../catalog/members.js'
import type { Clock } from '../model/environment.js'
import { UnavailableError } from '../model/errors.js'

/**
 * A cluster server's right to answer. A look that finds no fence is good for a while from when it
 * began, and whoever fences the server waits that long. It is tested after the data has been read,
 * because a process can be frozen between any two lines.
 */
export class Lease {
  private validUntil = -Infinity
  private renewal: Promise<void> | undefined = undefined
  private loss: Error | undefined = undefined

  constructor(
    private readonly members: Members,
    private readonly serverId: string,
    private readonly clock: Clock,
    private readonly onLost: () => void,
  ) {}

  /** Hands on the answer only if the lease holds once the answer is there. */
  guard<T>(answer: T | Promise<T>): T | Promise<T> {
    if (answer instanceof Promise) return answer.then((value: T) => this.guard(value))
    if (this.clock.monotonic() < this.validUntil) return answer
    return this.renew().then(() => this.guard(answer))
  }

  /** Shares a look that is under way. */
  renew(): Promise<void> {
    return (this.renewal ??= this.confirm().finally(() => (this.renewal = undefined)))
  }

  /** If this succeeds, whoever fences the server will find all that it had stored before the call. */
  async confirm(): Promise<void> {
    const start = this.clock.monotonic()
    if (this.loss || (await this.members.isFenced(this.serverId))) this.lose()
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
