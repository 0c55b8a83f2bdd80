import { type Deferred, deferred } from '../model/concurrency.js'
import { randomId, systemClock, systemRandom } from '../model/environment.js'
import { StateError } from '../model/errors.js'
import type { CallId } from '../region/read-spec.js'
import type { Connection } from '../rpc/services.js'
import { type Attempt, type CallKind, type Patience, Retry, unlessAborted } from './retry.js'

/** In one process a call is repeated only after a split, and is never given up while it runs. */
const IN_PROCESS: Patience = { timeoutMs: 2 ** 31 - 1, clock: systemClock, random: systemRandom }

/** Sees a client's calls through: tags them, repeats them, and lets them finish before it closes. */
export class Dispatcher {
  readonly isRemote: boolean
  private readonly patience: Patience
  private readonly clientId: string
  private readonly idleCallers: string[] = []
  private callerCount = 0
  private lastCall = 0
  private underWay = 0
  private drained: Deferred<void> | undefined = undefined
  private closing: Promise<void> | undefined = undefined

  constructor(readonly connection: Connection) {
    this.isRemote = connection.remote !== undefined
    this.patience = connection.remote ?? IN_PROCESS
    this.clientId = connection.remote ? randomId(connection.remote.random) : ''
  }

  checkOpen(): void {
    if (this.closing) throw new StateError('CLOSED', 'The store is closed')
  }

  /** It stays synchronous if `attempt` does. */
  run<T>(kind: CallKind, signal: AbortSignal | undefined, attempt: Attempt<T>): T | Promise<T> {
    this.checkOpen()
    return this.runPart(kind, signal, attempt, undefined)
  }

  /** For the parts of a call that is under way, which goes on while the store closes. */
  runPart<T>(
    kind: CallKind,
    signal: AbortSignal | undefined,
    attempt: Attempt<T>,
    whole: Retry | undefined,
  ): T | Promise<T> {
    if (!whole) signal?.throwIfAborted()
    // A call that may take long has its time counted from its first failure.
    const startMs =
      this.isRemote && kind !== 'repeatable' ? this.patience.clock.monotonic() : undefined
    let outcome: Promise<T>
    try {
      const result = attempt(whole)
      if (!(result instanceof Promise)) return result
      outcome = unlessAborted(result, signal, kind !== 'read')
    } catch (error) {
      outcome = Promise.reject(error)
    }
    this.underWay++
    return outcome.then(this.finish, (error: unknown) => {
      const retry =
        whole?.fork() ??
        new Retry(this.patience, kind, signal, startMs ?? this.patience.clock.monotonic())
      return retry.persist(error, attempt).finally(() => this.finish(undefined))
    })
  }

  /** Runs a call that has several parts. */
  async runWhole<T>(call: () => Promise<T>): Promise<T> {
    this.checkOpen()
    this.underWay++
    return call().finally(() => this.finish(undefined))
  }

  /** Callers are used again, so a region remembers one call for each that was under way at once. */
  takeCallId(): CallId {
    const caller = this.idleCallers.pop() ?? `${this.clientId}-${(this.callerCount++).toString(36)}`
    return { caller, call: ++this.lastCall }
  }

  giveBack({ caller }: CallId): void {
    this.idleCallers.push(caller)
  }

  close(): Promise<void> {
    if (this.underWay > 0) this.drained ??= deferred()
    return (this.closing ??= Promise.resolve(this.drained?.promise).then(() =>
      this.connection.close(),
    ))
  }

  private readonly finish = <T>(result: T): T => {
    if (--this.underWay === 0) this.drained?.resolve()
    return result
  }
}
