import { compareBytes, Slab } from '../model/bytes.js'
import { compileRegex } from './regex.js'
import type { BitwiseOperator, Comparator, Operator, Test } from './tree.js'

/** Whether a stretch of a cell passes an operator and a comparator. */
export type ByteTest = (slab: Slab, offset: number, length: number) => boolean

/** Signed as `stretch - comparator`. NaN, for what cannot be compared, passes no operator. */
type Compare = (slab: Slab, offset: number, length: number) => number

const LONG_BYTES = 8

const BITWISE: Record<BitwiseOperator, (a: number, b: number) => number> = {
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
}

function compareText(matches: (text: string) => boolean): Compare {
  return (slab, offset, length) =>
    matches(slab.bytes.toString('utf8', offset, offset + length)) ? 0 : 1
}

function compareLong(value: bigint): Compare {
  const high = Number(value >> 32n)
  const low = Number(BigInt.asUintN(32, value))
  return ({ view }, offset, length) =>
    length === LONG_BYTES ? view.getInt32(offset) - high || view.getUint32(offset + 4) - low : NaN
}

function compareBits(bitwise: BitwiseOperator, operand: Uint8Array): Compare {
  const combine = BITWISE[bitwise]
  return ({ bytes }, offset, length) => {
    if (length !== operand.length) return 1
    for (let i = 0; i < length; i++) if (combine(bytes[offset + i]!, operand[i]!) !== 0) return 0
    return 1
  }
}

function compareWith(comparator: Comparator): Compare {
  switch (comparator.type) {
    case 'binary':
    case 'binaryPrefix': {
      const operand = new Slab(comparator.bytes).view
      const size = comparator.bytes.length
      const isPrefix = comparator.type === 'binaryPrefix'
      return ({ view }, offset, length) =>
        compareBytes(view, offset, isPrefix && length > size ? size : length, operand, 0, size)
    }
    case 'long':
      return compareLong(comparator.value)
    case 'substring': {
      const needle = comparator.text.toLowerCase()
      return compareText((text) => text.toLowerCase().includes(needle))
    }
    case 'regex': {
      const { regex } = compileRegex(comparator.pattern, comparator.ignoreCase)
      return compareText((text) => regex.test(text))
    }
    case 'bit':
      return compareBits(comparator.bitwise, comparator.bytes)
    case 'null':
      return () => 1
  }
}

/** Which signs of a comparison pass. */
export function passingSigns(op: Operator): { below: boolean; equal: boolean; above: boolean } {
  return {
    below: op === '<' || op === '<=' || op === '!=',
    equal: op === '=' || op === '<=' || op === '>=',
    above: op === '>' || op === '>=' || op === '!=',
  }
}

export function byteTest({ op, comparator }: Test): ByteTest {
  const compare = compareWith(comparator)
  const { below, equal, above } = passingSigns(op)
  return (slab, offset, length) => {
    const order = compare(slab, offset, length)
    return order < 0 ? below : order > 0 ? above : order === 0 && equal
  }
}
