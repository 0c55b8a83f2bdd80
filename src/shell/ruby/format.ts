import { Arguments } from './arguments.js'
import { type ByteString, characters } from './byte-string.js'
import { ScriptError, unsupported } from './errors.js'
import { checkStringLength, joinWithin } from './limits.js'
import { toInteger } from './numbers.js'
import { inspect, stringOf, type Value } from './values.js'

/* Ruby's `format`, which `%` on a string and `printf` also use. */

const PIECE = /[^%]+|%([-+ 0#]*)(\d*)(?:\.(\d*))?(.?)/gs
const RADIXES = new Map(Object.entries({ d: 10, i: 10, u: 10, x: 16, X: 16, o: 8, b: 2 }))
const PREFIXES = new Map(Object.entries({ x: '0x', X: '0X', o: '0', b: '0b' }))
const MAX_FRACTION_DIGITS = 100

/** Ruby would read '010' as octal, so that is refused. */
function nextNumber(args: Arguments): bigint | number {
  const next = args.peek()
  if (typeof next !== 'string' || !/^-?(0|[1-9]\d{0,99})(\.\d+)?$/.test(next)) return args.numeric()
  args.any()
  return next.includes('.') ? Number(next) : BigInt(next)
}

function digitsOf(size: bigint | number, kind: string, precision: number | undefined): string {
  const radix = RADIXES.get(kind)
  if (radix) {
    const digits = toInteger(size).toString(radix)
    return (kind === 'X' ? digits.toUpperCase() : digits).padStart(precision ?? 0, '0')
  }
  const places = precision ?? 6
  if (places > MAX_FRACTION_DIGITS) throw unsupported(`A precision of ${places} digits`)
  const value = Number(size)
  if (!Number.isFinite(value)) throw unsupported(`Formatting ${value}`)
  if (kind === 'e') return value.toExponential(places).replace(/e([+-])(\d)$/, 'e$10$2')
  if (Number.isInteger(value)) return `${toInteger(size)}${(0).toFixed(places).slice(1)}`
  // toFixed rounds an exact half up, and Ruby rounds it to even.
  const scaled = value * 10 ** places
  const isHalf = Number.isInteger(value * 2 ** (places + 1)) && scaled % 2 === 0.5
  return (isHalf ? (scaled - 0.5) / 10 ** places : value).toFixed(places)
}

function formatPiece(match: RegExpMatchArray, args: Arguments): ByteString {
  const [whole, flags, widthText, precisionText, kind = ''] = match
  if (flags === undefined) return whole
  if (kind === '%') return '%'
  const width = Number(widthText)
  const precision = precisionText === undefined ? undefined : Number(precisionText)
  checkStringLength(width + (precision ?? 0))
  const pad = (text: ByteString): ByteString => {
    const spaces = ' '.repeat(Math.max(0, width - characters(text).length))
    return flags.includes('-') ? text + spaces : spaces + text
  }
  if (kind === 's' || kind === 'p') {
    const text = kind === 's' ? stringOf(args.any()) : inspect(args.any())
    const kept = characters(text).slice(0, precision)
    return pad(typeof kept === 'string' ? kept : kept.join(''))
  }
  if (kind === 'c') {
    return pad(typeof args.peek() === 'string' ? args.string() : byteOf(args.count()))
  }
  if (!RADIXES.has(kind) && kind !== 'f' && kind !== 'e') throw unsupported(`The format ${whole}`)
  const value = RADIXES.has(kind) ? toInteger(nextNumber(args)) : nextNumber(args)
  if (value < 0 && PREFIXES.has(kind)) throw unsupported(`${whole} of a negative number`)
  const sign = value < 0 || Object.is(value, -0) ? '-' : (/[+ ]/.exec(flags)?.[0] ?? '')
  const lead = sign + (flags.includes('#') && value !== 0n ? (PREFIXES.get(kind) ?? '') : '')
  const digits = digitsOf(value < 0 ? -value : value, kind, precision)
  const hasZeros =
    flags.includes('0') && !flags.includes('-') && !(RADIXES.has(kind) && precisionText)
  return pad(lead + (hasZeros ? digits.padStart(width - lead.length, '0') : digits))
}

function byteOf(code: number): ByteString {
  if (code > 127) throw new ScriptError('%c takes ASCII codes; use chr for other bytes')
  return String.fromCharCode(code)
}

export function format(template: ByteString, values: readonly Value[]): ByteString {
  const args = new Arguments('The format', values)
  return joinWithin(template.matchAll(PIECE), (match) => formatPiece(match, args))
}
