import { StorageError } from '../model/errors.js'

export interface Call {
  name:
    | 'create'
    | 'createIfAbsent'
    | 'open'
    | 'recoverLog'
    | 'list'
    | 'remove'
    | 'append'
    | 'sync'
    | 'read'
    | 'close'
  path: string
}

/**
 * - `fail`: an `IO_ERROR`, and no effect. A failed sync may lose the unsynced data for good.
 * - `fail-after`: the effect, then an `IO_ERROR`. An append is torn; a `createIfAbsent` is visible
 *   but not durable.
 * - `skip`: success, and no effect. A `recoverLog` opens the log without making it durable.
 * - a promise: the call waits for it, then goes on.
 */
export type Fault = 'fail' | 'fail-after' | 'skip' | Promise<unknown>

export type Intercept = (call: Call) => Fault | void

/** What is left of a fault once any waiting is over. */
export type Verdict = Exclude<Fault, Promise<unknown>> | undefined

/** Asks the intercept, if there is one, about a call. */
export type Judge = (call: Call) => Verdict | Promise<undefined>

export function judgeBy(intercept: Intercept | undefined, call: Call): ReturnType<Judge> {
  const fault = intercept?.(call) ?? undefined
  return typeof fault === 'object' ? fault.then(() => undefined) : fault
}

/** Runs `effect`, or fails before or after it, as the verdict says. Skipping is up to `effect`. */
export function carryOut<T>(call: Call, verdict: Verdict, effect: () => T): T {
  if (verdict !== 'fail') {
    const result = effect()
    if (verdict !== 'fail-after') return result
  }
  throw new StorageError('IO_ERROR', `Cannot ${call.name} ${call.path}: simulated I/O error`)
}

export function diskFull(path: string): StorageError {
  return new StorageError('DISK_FULL', `Cannot write ${path}: no space left on device`)
}

export function notFound(path: string): StorageError {
  return new StorageError('FILE_NOT_FOUND', `Cannot open ${path}: no such file`)
}
