/** Errors are grouped by what the caller can do about them. Their codes are stable. */
export abstract class WindrowError<Code extends string = string> extends Error {
  readonly code: Code

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
    this.name = new.target.name
  }
}

/** The call is wrong as it stands, and changed nothing. */
export class InputError extends WindrowError<
  'INVALID_ARGUMENT' | 'LIMIT_EXCEEDED' | 'UNKNOWN_FAMILY' | 'NOT_A_COUNTER'
> {}

/** The call does not fit the state of the store. Unless it is `RESULT_LOST`, it changed nothing. */
export class StateError extends WindrowError<
  | 'TABLE_NOT_FOUND'
  | 'TABLE_EXISTS'
  | 'TABLE_DISABLED'
  | 'TABLE_ENABLED'
  | 'TABLE_READ_ONLY'
  | 'TABLE_CHANGED'
  | 'SCHEMA_MISMATCH'
  | 'NAMESPACE_NOT_FOUND'
  | 'NAMESPACE_EXISTS'
  | 'NAMESPACE_NOT_EMPTY'
  | 'SNAPSHOT_NOT_FOUND'
  | 'SNAPSHOT_EXISTS'
  | 'REGION_MOVED'
  | 'SERVER_GONE'
  | 'LOCKED'
  | 'NOT_A_STORE'
  | 'CLOSED'
  | 'RESULT_LOST'
> {}

/** Storage failed. The call may be tried again; a write that failed may or may not have applied. */
export class StorageError extends WindrowError<'DISK_FULL' | 'IO_ERROR' | 'FILE_NOT_FOUND'> {}

/** Stored bytes cannot be read. They are left as they are. */
export class CorruptionError extends WindrowError<'CORRUPT' | 'UNSUPPORTED_FORMAT'> {}

/**
 * No answer came in time. After `UNAVAILABLE` the call has changed nothing; after `OUTCOME_UNKNOWN`
 * it was applied once, or will be, or not at all.
 */
export class UnavailableError extends WindrowError<'UNAVAILABLE' | 'OUTCOME_UNKNOWN'> {}

/** The server does not know the caller, or the caller lacks the right. Nothing was changed. */
export class AccessError extends WindrowError<'UNAUTHENTICATED' | 'FORBIDDEN'> {}

export interface RowFailure {
  readonly row: Uint8Array
  readonly error: Error
}

/** Some rows of a batch failed. The others succeeded. */
export class BatchError extends WindrowError<'BATCH_FAILED'> {
  readonly failures: readonly RowFailure[]

  constructor(failures: readonly RowFailure[]) {
    const { error } = failures[0]!
    const message = `${failures.length} of the batch's rows failed, the first with: ${error.message}`
    super('BATCH_FAILED', message, { cause: error })
    this.failures = failures
  }
}

const PLAIN_CLASSES = {
  InputError,
  StateError,
  StorageError,
  CorruptionError,
  UnavailableError,
  AccessError,
}

// Copies of this module share stores, and so each other's errors. A bundler may rename their classes.
for (const [name, Class] of Object.entries({ ...PLAIN_CLASSES, BatchError, WindrowError })) {
  const brand = Symbol.for(`windrow.${name}`)
  function isInstance(this: unknown, value: unknown): boolean {
    // A user's subclass inherits this method.
    if (this !== Class) return Function.prototype[Symbol.hasInstance].call(this, value)
    return typeof value === 'object' && value !== null && brand in value
  }
  Object.defineProperty(Class.prototype, brand, { value: true })
  Object.defineProperties(Class, {
    name: { value: name },
    [Symbol.hasInstance]: { value: isInstance },
  })
}

export function unavailable(message: string, cause?: unknown): UnavailableError {
  return new UnavailableError('UNAVAILABLE', message, cause === undefined ? {} : { cause })
}

export function invalid(message: string): InputError {
  return new InputError('INVALID_ARGUMENT', message)
}

export function corrupt(path: string, offset: number, what: string): CorruptionError {
  return new CorruptionError('CORRUPT', `${path} is damaged at offset ${offset}: ${what}`)
}

export function newerFormat(path: string, found: number, known: number): CorruptionError {
  return new CorruptionError(
    'UNSUPPORTED_FORMAT',
    `${path} has format version ${found}, and this Windrow reads up to ${known}. Upgrade Windrow.`,
  )
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown))
}

/** Guards against our own mistakes, never against bad input or bad luck. */
export function assert(condition: unknown, what: string): asserts condition {
  if (!condition) throw new Error(`Windrow bug: expected that ${what}`)
}

/** An error as plain data, to cross a thread or a socket with its class and code. */
export interface ErrorReport {
  name: string
  code: string | undefined
  message: string
}

export function reportError(thrown: unknown): ErrorReport {
  const error = toError(thrown)
  const code = error instanceof WindrowError ? String(error.code) : undefined
  return { name: error.name, code, message: error.message }
}

export function reviveError({ name, code, message }: ErrorReport): Error {
  const Class = Object.values(PLAIN_CLASSES).find((each) => each.name === name)
  return Class ? new Class(code as never, message) : new Error(message)
}
