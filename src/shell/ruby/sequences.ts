import { shown } from './arguments.js'
import type { ByteString } from './byte-string.js'
import { ScriptError, unsupported } from './errors.js'
import { type Block, Enumerator, RubyHash, RubyRange, type Value } from './values.js'

/* Walks ranges and collections without building them. */

export function* integers(first: bigint, last: bigint | null, step = 1n): Generator<bigint> {
  if (step === 0n) throw new ScriptError('A step cannot be 0')
  for (let i = first; last === null || (step > 0n ? i <= last : i >= last); i += step) yield i
}

const WRAPS = new Map(Object.entries({ z: 'aa', Z: 'AA', 9: '10' }))

/** Ruby's `String#succ`: counts up in the last run of letters and digits. */
export function successor(string: ByteString): ByteString {
  const countedBefore = (end: number): number => {
    while (--end >= 0 && !/[a-zA-Z0-9]/.test(string[end]!));
    return end
  }
  const isDigit = (at: number): boolean => string[at]! <= '9'
  let at = countedBefore(string.length)
  if (at < 0) throw unsupported(`Counting up from ${shown(string)}`)
  let tail = string.slice(at + 1)
  for (;;) {
    const wrap = WRAPS.get(string[at]!)
    const head = string.slice(0, at)
    if (!wrap) return head + String.fromCharCode(string.charCodeAt(at) + 1) + tail
    // A carry crosses punctuation only from digit to digit, or from letter to letter.
    const next = countedBefore(at)
    if (next < 0 || (next < at - 1 && isDigit(next) !== isDigit(at))) return head + wrap + tail
    tail = string.slice(next + 1, at) + wrap[1]! + tail
    at = next
  }
}

function* strings(first: ByteString, last: ByteString, excludesLast: boolean): Generator<Value> {
  if (first.length === 1 && last.length === 1) {
    const end = last.charCodeAt(0) - Number(excludesLast)
    for (let code = first.charCodeAt(0); code <= end; code++) yield String.fromCharCode(code)
    return
  }
  const countsUp = first.length < last.length && /^\d+$/.test(first + last)
  if (first > last && !countsUp) return
  for (let string = first; string.length <= last.length; string = successor(string)) {
    if (string !== last || !excludesLast) yield string
    if (string === last) return
  }
}

export function isSequence(value: Value): boolean {
  return (
    Array.isArray(value) ||
    value instanceof RubyRange ||
    value instanceof RubyHash ||
    value instanceof Enumerator
  )
}

export function itemsOf(value: Value): Iterable<Value> {
  if (Array.isArray(value)) return value
  if (value instanceof RubyHash) return value.entries()
  if (value instanceof Enumerator) return value.items()
  if (value instanceof RubyRange) {
    const { first, last, excludesLast } = value
    if (typeof first === 'bigint' && last === null) return integers(first, null)
    if (typeof first === 'bigint' && typeof last === 'bigint') {
      return integers(first, excludesLast ? last - 1n : last)
    }
    if (typeof first === 'string' && typeof last === 'string') {
      return strings(first, last, excludesLast)
    }
  }
  throw new ScriptError(`Cannot loop over ${shown(value)}`)
}

/** Calls the block with each item and returns `self`, or without a block returns an Enumerator. */
export async function eachOrEnumerator(
  self: Value,
  block: Block | undefined,
  items: () => Iterable<Value>,
): Promise<Value> {
  if (!block) return new Enumerator(items)
  for (const item of items()) await block(item)
  return self
}
