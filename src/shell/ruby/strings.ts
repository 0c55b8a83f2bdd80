import { type Arguments, shown } from './arguments.js'
import { type ByteString, characters, fromText, isText, toBytes, toText } from './byte-string.js'
import { ScriptError, unsupported } from './errors.js'
import { format } from './format.js'
import {
  checkStringLength,
  collect,
  integerTooLarge,
  joinWithin,
  MAX_INTEGER_BITS,
  MAX_ITEMS,
} from './limits.js'
import { radixOf } from './numbers.js'
import { unpack } from './pack.js'
import { findPattern } from './regexp.js'
import { eachOrEnumerator, itemsOf, successor } from './sequences.js'
import { sliceOf } from './slices.js'
import { type Method, methods, RubyRange, RubyRegexp, RubySymbol } from './values.js'

const SPACE = ' \t\n\v\f\r'

/** Reads as many digits as there are, like Ruby's `to_i`. */
function leadingInteger(string: ByteString, radix: number): bigint {
  const [, sign, word] = /^([-+]?)(\w*)/.exec(strip(string))!
  const digits = word!.split(/^_|__/, 1)[0]!
  if (digits.length * Math.log2(radix) > MAX_INTEGER_BITS) throw integerTooLarge()
  let value = 0n
  for (const digit of (radix === 16 ? digits.replace(/^0x/i, '') : digits).replaceAll('_', '')) {
    if (Number.isNaN(parseInt(digit, radix))) break
    value = value * BigInt(radix) + BigInt(parseInt(digit, radix))
  }
  return sign === '-' ? -value : value
}

/** JavaScript's `trim` would also take the byte 0xA0. */
function strip(string: ByteString): ByteString {
  let start = 0
  let end = string.length
  while (start < end && SPACE.includes(string[start]!)) start++
  while (end > start && SPACE.includes(string[end - 1]!)) end--
  return string.slice(start, end)
}

function recased(change: (text: string) => string): Method<ByteString> {
  return (self) =>
    isText(self) ? fromText(change(toText(self))) : self.replace(/[ -~]+/g, (text) => change(text))
}

function padding(self: ByteString, args: Arguments): ByteString {
  const missing = Math.max(0, args.count() - characters(self).length)
  const filler = args.left > 0 ? args.string() : ' '
  if (!/^[^\x80-\xff]+$/.test(filler)) throw unsupported(`Padding with ${shown(filler)}`)
  checkStringLength(self.length + missing)
  return ''.padEnd(missing, filler)
}

function plainString(args: Arguments): ByteString {
  if (args.peek() instanceof RubyRegexp) throw unsupported(`${args.name} with a regular expression`)
  return args.string()
}

function split(self: ByteString, args: Arguments): ByteString[] {
  const separator = args.left > 0 ? plainString(args) : ' '
  if (args.left > 0) {
    const most = Number(args.integer())
    if (most === 0 || separator === '' || separator === ' ')
      throw unsupported('This limit of split')
    return self === '' ? [] : collect(piecesAround(self, separator, most < 0 ? Infinity : most - 1))
  }
  if (separator === '') return collect(characters(self))
  const parts = collect(
    separator === ' '
      ? strip(self).split(/[ \t-\r]+/, MAX_ITEMS + 1)
      : self.split(separator, MAX_ITEMS + 1),
  )
  while (parts.at(-1) === '') parts.pop()
  return parts
}

function* piecesAround(string: ByteString, part: ByteString, most: number): Generator<ByteString> {
  let from = 0
  for (let at; most-- > 0 && (at = string.indexOf(part, from)) >= 0; from = at + part.length) {
    yield string.slice(from, at)
  }
  yield string.slice(from)
}

export const STRING_METHODS = methods<ByteString>({
  '+': (self, args) => {
    const other = args.string('a string (add .to_s)')
    checkStringLength(self.length + other.length)
    return self + other
  },
  '*': (self, args) => {
    const times = args.count()
    checkStringLength(self.length * times)
    return self && self.repeat(times)
  },
  '%': (self, args) => format(self, Array.isArray(args.peek()) ? args.array() : [args.any()]),
  '<< concat': () => {
    throw new ScriptError('Strings cannot be changed in place in this shell; use +=')
  },
  '[] slice': (self, args) => {
    const all = characters(self)
    const slice = sliceOf(all.length, args)
    if (!slice) return null
    const part = all.slice(slice.start, slice.end ?? slice.start + 1)
    return typeof part === 'string' ? part : part.join('')
  },
  '=~ !~ match?': async (self, args) => {
    const pattern = args.peek() instanceof RubyRegexp ? (args.any() as RubyRegexp) : undefined
    const at = await findPattern(pattern?.source ?? args.string(), self)
    return args.name === '=~' ? at : (at === null) === (args.name === '!~')
  },
  'length size': (self) => BigInt(characters(self).length),
  bytesize: (self) => BigInt(self.length),
  'empty?': (self) => self === '',
  'include?': (self, args) => self.includes(args.string()),
  'start_with?': (self, args) => self.startsWith(args.string()),
  'end_with?': (self, args) => self.endsWith(args.string()),
  upcase: recased((text) => text.toUpperCase()),
  downcase: recased((text) => text.toLowerCase()),
  capitalize: recased((text) => text.slice(0, 1).toUpperCase() + text.slice(1).toLowerCase()),
  reverse: (self) => collect(characters(self)).reverse().join(''),
  strip,
  chomp: (self) => self.replace(/\r?\n$/, ''),
  rjust: (self, args) => padding(self, args) + self,
  ljust: (self, args) => self + padding(self, args),
  'succ next': successor,
  split,
  'sub gsub': (self, args) => {
    const [part, replacement] = [plainString(args), args.string()]
    if (part === '') throw unsupported('Replacing an empty string')
    if (/\\[\d&`'+k\\]/.test(replacement)) throw unsupported('A back-reference in a replacement')
    const pieces = piecesAround(self, part, args.name === 'sub' ? 1 : Infinity)
    return joinWithin(pieces, String, replacement)
  },
  chars: (self) => collect(characters(self)),
  bytes: (self) => collect(toBytes(self)).map(BigInt),
  ord: (self) => {
    if (self === '') throw new ScriptError('An empty string has no ord')
    return BigInt((isText(self) ? toText(self) : self).codePointAt(0)!)
  },
  upto: (self, args) => {
    const range = new RubyRange(self, args.string(), false)
    return eachOrEnumerator(self, args.block, () => itemsOf(range))
  },
  unpack: (self, args) => unpack(self, args.string()),
  unpack1: (self, args) => unpack(self, args.string())[0] ?? null,
  to_i: (self, args) => leadingInteger(self, radixOf(args)),
  hex: (self) => leadingInteger(self, 16),
  to_f: (self) => {
    const start = strip(self)
      .slice(0, 400)
      .replace(/(?<=\d)_(?=\d)/g, '')
    return Number(/^[-+]?\d*\.?\d+(e[-+]?\d+)?/i.exec(start)?.[0] ?? 0)
  },
  to_sym: (self) => new RubySymbol(self),
  'b to_java_bytes getBytes': (self) => self,
  force_encoding: (self, args) => {
    args.string()
    return self
  },
})
