import { type Arguments, shown } from './arguments.js'
import { ScriptError } from './errors.js'
import { checkIntegerSize, integerTooLarge, MAX_INTEGER_BITS } from './limits.js'
import { eachOrEnumerator, integers } from './sequences.js'
import { type Method, methods, stringOf } from './values.js'

type Numeric = bigint | number

export function toInteger(value: Numeric): bigint {
  if (typeof value === 'bigint') return value
  if (!Number.isFinite(value)) throw new ScriptError(`${value} is not an integer`)
  return BigInt(Math.trunc(value))
}

export function radixOf(args: Arguments): number {
  const radix = args.left > 0 ? args.count() : 10
  if (radix < 2 || radix > 36) throw new ScriptError(`There is no base ${radix}`)
  return radix
}

function modulo(a: bigint, b: bigint): bigint {
  if (b === 0n) throw new ScriptError('Divided by 0')
  const rest = a % b
  return rest !== 0n && rest < 0n !== b < 0n ? rest + b : rest
}

function power(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) throw new ScriptError('An integer cannot be raised to a negative power')
  const bits = BigInt((base < 0n ? -base : base).toString(2).length - 1)
  if (bits === 0n) return exponent === 0n ? 1n : exponent % 2n === 0n ? base * base : base
  if (bits * exponent > MAX_INTEGER_BITS) throw integerTooLarge()
  return base ** exponent
}

function shiftLeft(value: bigint, bits: bigint): bigint {
  if (bits > MAX_INTEGER_BITS) throw integerTooLarge()
  return checkIntegerSize(value << bits)
}

function arithmetic(
  exact: (a: bigint, b: bigint) => bigint,
  float: (a: number, b: number) => number,
): Method<Numeric> {
  return (a, args) => {
    const b = args.numeric()
    if (typeof a === 'bigint' && typeof b === 'bigint') return checkIntegerSize(exact(a, b))
    return float(Number(a), Number(b))
  }
}

function rounding(round: (value: number) => number): Method<Numeric> {
  return (self, args) => {
    const digits = args.left > 0 ? args.count() : 0
    if (typeof self === 'bigint') return self
    if (digits === 0) return toInteger(round(self))
    return digits > 15 ? self : round(self * 10 ** digits) / 10 ** digits
  }
}

export const NUMERIC_METHODS = methods<Numeric>({
  '+': arithmetic(
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  '-': arithmetic(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  '*': arithmetic(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  '/': arithmetic(
    (a, b) => (a - modulo(a, b)) / b,
    (a, b) => a / b,
  ),
  '% modulo': arithmetic(modulo, (a, b) => a - b * Math.floor(a / b)),
  '** pow': arithmetic(power, Math.pow),
  '-@': (self) => -self,
  '+@': (self) => self,
  abs: (self) => (self < 0 ? -self : self),
  'zero?': (self) => Number(self) === 0,
  'to_i truncate': toInteger,
  to_f: (self) => Number(self),
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  round: rounding((value) => Math.sign(value) * Math.round(Math.abs(value))),
})

export const INTEGER_METHODS = methods<bigint>({
  '&': (self, args) => self & args.integer(),
  '|': (self, args) => self | args.integer(),
  '^': (self, args) => self ^ args.integer(),
  '~': (self) => ~self,
  '<<': (self, args) => shiftLeft(self, args.integer()),
  '>>': (self, args) => shiftLeft(self, -args.integer()),
  'even?': (self) => self % 2n === 0n,
  'odd?': (self) => self % 2n !== 0n,
  'succ next': (self) => self + 1n,
  pred: (self) => self - 1n,
  to_s: (self, args) => (args.left > 0 ? self.toString(radixOf(args)) : stringOf(self)),
  chr: (self) => {
    if (self < 0n || self > 255n) throw new ScriptError(`${shown(self)} is not a byte`)
    return String.fromCharCode(Number(self))
  },
  times: (self, args) => eachOrEnumerator(self, args.block, () => integers(0n, self - 1n)),
  'upto downto step': (self, args) => {
    const last = args.integer()
    const given = args.name === 'step' && args.left > 0 ? args.integer() : 1n
    const step = args.name === 'downto' ? -1n : given
    return eachOrEnumerator(self, args.block, () => integers(self, last, step))
  },
})
