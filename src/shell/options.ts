import { mustBe } from './ruby/arguments.js'
import { type ByteString, isText, toText } from './ruby/byte-string.js'
import { ScriptError } from './ruby/errors.js'
import { isNumeric, RubyHash, RubySymbol, stringOf, type Value } from './ruby/values.js'
import { didYouMean } from './suggest.js'

/* Reads Ruby values as what commands need. As in HBase, '3' passes for 3 and 'true' for true. */

export const LONG_MAX = 2n ** 63n - 1n

export type Reader<T> = (what: string, value: Value) => T

/** Numbers and the like stand for their text. */
export function asBytes(what: string, value: Value): ByteString {
  if (typeof value === 'string') return value
  if (isNumeric(value) || typeof value === 'boolean' || value instanceof RubySymbol) {
    return stringOf(value)
  }
  throw mustBe(what, 'a string', value)
}

export function asText(what: string, value: Value): string {
  const bytes = asBytes(what, value)
  if (!isText(bytes)) throw mustBe(what, 'UTF-8 text', value)
  return toText(bytes)
}

export function asInteger(what: string, value: Value): bigint {
  if (typeof value === 'bigint') return value
  if (typeof value === 'string' && /^-?\d{1,30}$/.test(value)) return BigInt(value)
  throw mustBe(what, 'an integer', value)
}

export function longFrom(min: bigint, max = LONG_MAX): Reader<bigint> {
  return (what, value) => {
    const long = asInteger(what, value)
    if (long < min || long > max) throw mustBe(what, `from ${min} to ${max}`, value)
    return long
  }
}

export function integerFrom(min: number, max = Number.MAX_SAFE_INTEGER): Reader<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
  return (what, value) => {
    const integer = asInteger(what, value)
    if (integer < min || integer > max) throw mustBe(what, `an integer ${range}`, value)
    return Number(integer)
  }
}

export function oneOf<const T extends string>(...choices: T[]): Reader<T> {
  return (what, value) => {
    const choice = stringOf(value).toUpperCase() as T
    if (!choices.includes(choice)) throw mustBe(what, `one of ${choices.join(', ')}`, value)
    return choice
  }
}

export function asBoolean(what: string, value: Value): boolean {
  if (!/^(true|false)$/i.test(stringOf(value))) throw mustBe(what, 'true or false', value)
  return stringOf(value).toLowerCase() === 'true'
}

/** One item stands for a list of it. */
export function asList(_what: string, value: Value): Value[] {
  return Array.isArray(value) ? value : [value]
}

export function asHash(what: string, value: Value): RubyHash {
  if (!(value instanceof RubyHash)) throw mustBe(what, 'a hash', value)
  return value
}

/** Options of HBase that promise what Windrow does not do. */
export const REFUSED_OPTIONS = new Map(
  Object.entries({
    ENCRYPTION: 'Windrow does not encrypt its files',
    ENCRYPTION_KEY: 'Windrow does not encrypt its files',
    VISIBILITY: 'Windrow has no visibility labels',
    AUTHORIZATIONS: 'Windrow has no visibility labels',
    COPROCESSOR: 'Windrow has no coprocessors',
    OWNER: 'Windrow has no table permissions',
    RESTORE_ACL: 'Windrow has no table permissions',
    REGION_REPLICA_ID: 'Windrow has no region replicas',
    METRICS: 'Windrow keeps no scan metrics',
    ALL_METRICS: 'Windrow keeps no scan metrics',
  }),
)

export function refused(option: string, reason: string): ScriptError {
  return new ScriptError(`${option} is not supported: ${reason}`)
}

/** A hash of options, whose keys have been checked. A value of nil counts as not given. */
export class Options {
  private readonly values = new Map<string, Value>()

  constructor(owner: string, hash: Value | undefined, known: readonly string[]) {
    if (hash === undefined || hash === null) return
    for (const [name, value] of asHash(`The options of ${owner}`, hash).entries()) {
      const key = asText('The name of an option', name)
      const reason = REFUSED_OPTIONS.get(/^\s*coprocessor/i.test(key) ? 'COPROCESSOR' : key)
      if (reason && value !== false) throw refused(key, reason)
      if (!reason && !known.includes(key)) {
        const hint = didYouMean(key, known) || ` Known: ${known.join(', ')}`
        throw new ScriptError(`Unknown option ${key} for ${owner}.${hint}`)
      }
      if (value !== null) this.values.set(key, value)
    }
  }

  has(key: string): boolean {
    return this.values.has(key)
  }

  get<T>(key: string, read: Reader<T>): T | undefined {
    const value = this.values.get(key)
    return value === undefined ? undefined : read(key, value)
  }

  /** For an option with two names. */
  either<T>(key: string, alias: string, read: Reader<T>): T | undefined {
    if (this.has(key) && this.has(alias)) throw new ScriptError(`Give ${key} or ${alias}, not both`)
    return this.get(key, read) ?? this.get(alias, read)
  }

  /** Checks options that have no effect here. */
  check(readers: Readonly<Record<string, Reader<unknown>>>): void {
    for (const key of this.values.keys()) if (readers[key]) this.get(key, readers[key])
  }
}
