import type { Arguments } from './arguments.js'
import { type ByteString, isText } from './byte-string.js'
import { ScriptError } from './errors.js'
import { checkItemCount, joinWithin, MAX_DEPTH, tooDeep } from './limits.js'

/** An Integer is a bigint, a Float a number, and nil is null. */
export type Value = null | boolean | bigint | number | ByteString | Value[] | RubyObject

export type Result = Value | Promise<Value>
export type Method<Self> = (self: Self, args: Arguments) => Result
export type Methods<Self> = ReadonlyMap<string, Method<Self>>
export type Block = (...values: Value[]) => Promise<Value>

/** A key may hold several names of one method, with spaces between them. */
export function methods<Self>(table: Record<string, Method<Self>>): Methods<Self> {
  return new Map(
    Object.entries(table).flatMap(([names, method]) =>
      names.split(' ').map((name) => [name, method] as const),
    ),
  )
}

export abstract class RubyObject {
  abstract readonly className: string

  abstract inspect(depth: number): ByteString

  toString(): ByteString {
    return this.inspect(0)
  }
}

/** An object that the shell provides, such as a table reference or `Bytes`. */
export class HostObject extends RubyObject {
  constructor(
    readonly className: string,
    private readonly description: ByteString,
    readonly method: (name: string) => Method<null> | undefined = () => undefined,
  ) {
    super()
  }

  inspect(): ByteString {
    return this.description
  }
}

export function hostObject(
  className: string,
  description: ByteString,
  table: Record<string, Method<null>>,
): HostObject {
  const byName = methods(table)
  return new HostObject(className, description, (name) => byName.get(name))
}

export class RubySymbol extends RubyObject {
  readonly className = 'Symbol'

  constructor(readonly name: ByteString) {
    super()
  }

  inspect(): ByteString {
    return `:${this.name}`
  }

  override toString(): ByteString {
    return this.name
  }
}

export class RubyRegexp extends RubyObject {
  readonly className = 'Regexp'

  constructor(readonly source: ByteString) {
    super()
  }

  inspect(): ByteString {
    return `/${this.source}/`
  }
}

export class RubyRange extends RubyObject {
  readonly className = 'Range'

  constructor(
    readonly first: Value,
    readonly last: Value,
    readonly excludesLast: boolean,
  ) {
    super()
  }

  inspect(depth: number): ByteString {
    const [first, last] = [this.first, this.last].map((end) => inspect(end, depth + 1))
    return joinWithin([first!, last!], String, this.excludesLast ? '...' : '..')
  }
}

/** What `times`, `step` and the like return without a block. Its items are made as needed. */
export class Enumerator extends RubyObject {
  readonly className = 'Enumerator'

  constructor(readonly items: () => Iterable<Value>) {
    super()
  }

  inspect(): ByteString {
    return '#<Enumerator>'
  }
}

export class RubyHash extends RubyObject {
  readonly className = 'Hash'
  private readonly pairs = new Map<string, [Value, Value]>()

  constructor(
    pairs: Iterable<readonly [Value, Value]> = [],
    readonly fallback: Value = null,
  ) {
    super()
    for (const [key, value] of pairs) this.set(key, value)
  }

  get size(): number {
    return this.pairs.size
  }

  get(key: Value): Value | undefined {
    return this.pairs.get(inspect(key))?.[1]
  }

  set(key: Value, value: Value): void {
    checkItemCount(this.pairs.size + 1)
    this.pairs.set(inspect(key), [key, value])
  }

  delete(key: Value): void {
    this.pairs.delete(inspect(key))
  }

  entries(): [Value, Value][] {
    return Array.from(this.pairs.values(), ([key, value]) => [key, value])
  }

  inspect(depth: number): ByteString {
    const show = (pair: Value[]): string => joinWithin(pair, (v) => inspect(v, depth + 1), '=>')
    return `{${joinWithin(this.pairs.values(), show, ', ')}}`
  }
}

export function className(value: Value): string {
  if (value === null) return 'NilClass'
  if (Array.isArray(value)) return 'Array'
  if (typeof value === 'object') return value.className
  if (typeof value === 'boolean') return value ? 'TrueClass' : 'FalseClass'
  if (typeof value === 'string') return 'String'
  return typeof value === 'bigint' ? 'Integer' : 'Float'
}

export function isTruthy(value: Value): boolean {
  return value !== null && value !== false
}

export function isNumeric(value: Value): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number'
}

function floatToString(value: number): string {
  if (!Number.isFinite(value)) return String(value)
  const size = Math.abs(value)
  if (size >= 1e16 || (size < 1e-4 && size > 0)) {
    return value
      .toExponential()
      .replace(/^(-?\d)e/, '$1.0e')
      .replace(/e([+-])(\d)$/, 'e$10$2')
  }
  return Object.is(value, -0) ? '-0.0' : Number.isInteger(value) ? `${value}.0` : String(value)
}

const ESCAPES = new Map(
  Object.entries({ '"': '"', '\\': '\\', '#': '#', '\n': 'n', '\r': 'r', '\t': 't', '\x1b': 'e' }),
)

export function hexEscape(byte: string): string {
  return `\\x${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`
}

function quote(string: ByteString): ByteString {
  const special = isText(string) ? /[^ -~\x80-\xff]|["\\]|#(?=[{$@])/g : /[^ -~]|["\\]|#(?=[{$@])/g
  return `"${string.replace(special, (c) => (ESCAPES.has(c) ? `\\${ESCAPES.get(c)}` : hexEscape(c)))}"`
}

/** Ruby's `inspect`. */
export function inspect(value: Value, depth = 0): ByteString {
  if (depth > MAX_DEPTH) throw tooDeep()
  if (value === null) return 'nil'
  if (typeof value === 'string') return quote(value)
  if (typeof value === 'number') return floatToString(value)
  if (Array.isArray(value)) return `[${joinWithin(value, (v) => inspect(v, depth + 1), ', ')}]`
  return typeof value === 'object' ? value.inspect(depth) : String(value)
}

/** Ruby's `to_s`. */
export function stringOf(value: Value): ByteString {
  if (typeof value === 'string') return value
  if (value === null) return ''
  return value instanceof RubyObject ? value.toString() : inspect(value)
}

/** Arrays that hold each other can be endless or exponentially large, which `inspect` refuses. */
function checkFinite(value: Value): void {
  if (typeof value === 'object') inspect(value)
}

function isSame(a: Value, b: Value | undefined): boolean {
  if (a === b) return true
  if (b === undefined) return false
  // oxlint-disable-next-line eqeqeq -- only == compares a bigint with a number by value
  if (isNumeric(a) && isNumeric(b)) return a == b
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, i) => isSame(item, b[i]))
  }
  if (a instanceof RubyHash && b instanceof RubyHash) {
    return a.size === b.size && a.entries().every(([key, value]) => isSame(value, b.get(key)))
  }
  return a instanceof RubyObject && b instanceof RubyObject && inspect(a) === inspect(b)
}

export function equal(a: Value, b: Value): boolean {
  if (typeof b === 'object' && b !== null) checkFinite(a)
  return isSame(a, b)
}

export function areOrdered(a: Value, b: Value): boolean {
  return (isNumeric(a) && isNumeric(b)) || (typeof a === 'string' && typeof b === 'string')
}

function order(a: Value, b: Value): number {
  if (areOrdered(a, b)) return a! < b! ? -1 : a! > b! ? 1 : 0
  if (!Array.isArray(a) || !Array.isArray(b)) {
    throw new ScriptError(`Comparison of ${className(a)} with ${className(b)} failed`)
  }
  for (let i = 0; i < a.length && i < b.length; i++) {
    const sign = order(a[i]!, b[i]!)
    if (sign !== 0) return sign
  }
  return Math.sign(a.length - b.length)
}

export function compare(a: Value, b: Value): number {
  checkFinite(a)
  return order(a, b)
}
