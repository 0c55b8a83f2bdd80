import { toError, UnavailableError, WindrowError } from '../../../src/model/errors.js'
import type { CallObserver } from '../world/network.js'
import { type Scheduler, Violation } from '../world/scheduler.js'

const INJECTED = /simulated I\/O error/
/** What a process may run into when others fail, or when it has been replaced itself. */
const MISFORTUNES = [
  INJECTED,
  /has been fenced/,
  /Another process has taken over/,
  /did not answer the master/,
  /has stepped down/,
  /^Region \d+ has moved/,
]

/** For what a process logs, or exits with. */
export function checkBackgroundError(scheduler: Scheduler, reason: string) {
  if (!MISFORTUNES.some((pattern) => pattern.test(reason)))
    scheduler.fail(new Violation('unexpected error', `a process reports: ${reason}`))
}

/** Throws, unless a client's call may end so among faults. */
export function checkClientError(what: string, error: unknown, alsoExpected?: RegExp) {
  const { message } = toError(error)
  if (error instanceof UnavailableError || INJECTED.test(message) || alsoExpected?.test(message))
    return
  if (!(error instanceof WindrowError)) throw error
  throw new Violation('unexpected error', `${what} failed with ${error.code}: ${message}`)
}

/** A retry could hide these from the caller. */
export function watchForBugs(scheduler: Scheduler): CallObserver {
  const check = (error: Error | undefined) => {
    if (error && (!(error instanceof WindrowError) || error.code === 'CORRUPT'))
      scheduler.fail(error)
  }
  return () => check
}
