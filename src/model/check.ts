import { inspect } from 'node:util'
import { invalid } from './errors.js'

/* Checks of what callers pass in. Each names the argument, what it must be and what it was. */

/** A caller's value, short and free of control codes. */
export function show(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 60, maxArrayLength: 4, breakLength: Infinity })
}

/** A plain object: a Map or an array in its place would read as empty. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  if (value.constructor === Object) return true
  return !(Symbol.iterator in value) && Object.prototype.toString.call(value) === '[object Object]'
}

export function checkRecord(what: string, value: unknown): void {
  if (!isRecord(value)) throw invalid(`${what} must be an object, not ${show(value)}`)
}

export function checkKeys(what: string, value: unknown, known: readonly string[]): void {
  checkRecord(what, value)
  for (const key in value as object) {
    if (!known.includes(key)) {
      throw invalid(`Unknown option ${show(key)} in ${what}. Known: ${known.join(', ')}`)
    }
  }
}

export function checkInteger(what: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) {
    return value
  }
  const range = max >= Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
  throw invalid(`${what} must be an integer ${range}, not ${show(value)}`)
}

/** Numbers pass only where they are exact. */
export function checkBigInt(what: string, value: unknown, min: bigint, max: bigint): bigint {
  const exact = Number.isSafeInteger(value) ? BigInt(value as number) : value
  if (typeof exact === 'bigint' && exact >= min && exact <= max) return exact
  throw invalid(
    `${what} must be a bigint or a safe integer from ${min} to ${max}, not ${show(value)}`,
  )
}

export function checkBoolean(what: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value
  throw invalid(`${what} must be true or false, not ${show(value)}`)
}

export function checkString(what: string, value: unknown): string {
  if (typeof value !== 'string') throw invalid(`${what} must be a string, not ${show(value)}`)
  // UTF-8 would turn every lone surrogate into the same character.
  if (!value.isWellFormed()) throw invalid(`${what} has half of a surrogate pair: ${show(value)}`)
  return value
}

export function checkChoice<T>(what: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T
  throw invalid(`${what} must be one of ${choices.map(show).join(', ')}, not ${show(value)}`)
}

export function checkList(what: string, value: unknown): void {
  if (!Array.isArray(value)) throw invalid(`${what} must be an array, not ${show(value)}`)
}

export function checkFilledList(what: string, value: unknown): void {
  checkList(what, value)
  if ((value as unknown[]).length === 0) throw invalid(`${what} must not be empty`)
}

export function notBytes(what: string, value: unknown): Error {
  return invalid(`${what} must be a string or a Uint8Array, not ${show(value)}`)
}

/** A copy of the caller's bytes, or the UTF-8 of the caller's string. */
export function checkBytes(what: string, value: unknown): Uint8Array {
  if (typeof value === 'string') return Buffer.from(checkString(what, value))
  if (value instanceof Uint8Array) return Buffer.from(value)
  throw notBytes(what, value)
}
