import { Arguments, shown } from './arguments.js'
import { type ByteString, fromBytes, toBytes } from './byte-string.js'
import { ScriptError, unsupported } from './errors.js'
import { collect, joinWithin } from './limits.js'
import type { Value } from './values.js'

/* The part of Ruby's `pack` and `unpack` that builds binary keys: integers, and hexadecimal. */

const DIRECTIVE = /(H(?=\*)|[CcnN]|[SsLlQq][<>]?)(\*|\d*)|\S/g
const WIDTHS = new Map(
  Object.entries({ C: 1, c: 1, n: 2, N: 4, S: 2, s: 2, L: 4, l: 4, Q: 8, q: 8 }),
)

interface Directive {
  /** Undefined for hexadecimal. */
  readonly width: number | undefined
  readonly isSigned: boolean
  readonly isBigEndian: boolean
  readonly count: number
}

function* directives(template: ByteString): Generator<Directive> {
  for (const [whole, kind, count] of template.matchAll(DIRECTIVE)) {
    if (!kind) throw unsupported(`The directive ${shown(whole)}`)
    yield {
      width: WIDTHS.get(kind[0]!),
      isSigned: /^[cslq]/.test(kind),
      isBigEndian: /[nN>]/.test(kind),
      count: count === '*' ? Infinity : Number(count || 1),
    }
  }
}

/** The low `width` bytes, high byte first. */
export function packInteger(value: bigint, width: number): ByteString {
  const bytes = Buffer.alloc(8)
  bytes.writeBigUInt64BE(BigInt.asUintN(64, value))
  return fromBytes(bytes.subarray(8 - width))
}

export function fromHex(hex: ByteString): ByteString {
  if (hex.length % 2 !== 0 || /[^\da-f]/i.test(hex)) {
    throw new ScriptError(`${shown(hex)} is not pairs of hexadecimal digits`)
  }
  return fromBytes(Buffer.from(hex, 'hex'))
}

function* packed(values: readonly Value[], template: ByteString): Generator<ByteString> {
  const args = new Arguments('pack', values)
  for (const { width, isBigEndian, count } of directives(template)) {
    if (!width) {
      yield fromHex(args.string())
      continue
    }
    for (let left = count === Infinity ? args.left : count; left > 0; left--) {
      const bytes = packInteger(args.integer(), width)
      yield isBigEndian ? bytes : fromBytes(toBytes(bytes).reverse())
    }
  }
}

function* unpacked(string: ByteString, template: ByteString): Generator<Value> {
  let at = 0
  for (const { width, isSigned, isBigEndian, count } of directives(template)) {
    if (!width) {
      yield toBytes(string.slice(at)).toString('hex')
      at = string.length
      continue
    }
    for (let i = 0; i < count && (count < Infinity || at + width <= string.length); i++) {
      const bytes = toBytes(string.slice(at, (at += width)))
      const value = BigInt(`0x0${(isBigEndian ? bytes : bytes.reverse()).toString('hex')}`)
      yield bytes.length < width ? null : isSigned ? BigInt.asIntN(8 * width, value) : value
    }
  }
}

export function pack(values: readonly Value[], template: ByteString): ByteString {
  return joinWithin(packed(values, template), String)
}

export function unpack(string: ByteString, template: ByteString): Value[] {
  return collect(unpacked(string, template))
}
