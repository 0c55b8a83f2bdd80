import type { Slab } from '../../model/bytes.js'
import { TWO_TO_32, writeUint64 } from '../../model/cell.js'
import { checkBigInt, checkBoolean, checkInteger, checkString, show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import type { ValueName } from './t.js'

/* Values as HBase's `Bytes.toBytes` writes them: UTF-8, big-endian two's complement, IEEE 754. */

export interface ValueCodec {
  /** What the table's attributes call it. Codecs of one name store the same bytes. */
  readonly storedName: string
  /** Unset where the length varies. */
  readonly width: number | undefined
  /** How the values' bytes sort: as the values, as signed integers, or as IEEE 754 numbers. */
  readonly order: 'bytewise' | 'integer' | 'float' | undefined
  /** Checks a caller's value. A string stands for its UTF-8. */
  encode(what: string, value: unknown): string | Uint8Array | Promise<string>
  /** Throws a reason if the bytes are not such a value. An async validator gives a promise. */
  decode(slab: Slab, start: number, end: number): unknown
}

export interface FixedCodec extends ValueCodec {
  readonly width: number
  write(what: string, value: unknown, view: DataView, at: number): void
  read(view: DataView, at: number): unknown
}

const scratch = new DataView(new ArrayBuffer(8))

function fixed(codec: Omit<FixedCodec, 'encode' | 'decode'>): FixedCodec {
  const { width } = codec
  return {
    ...codec,
    encode(what, value) {
      codec.write(what, value, scratch, 0)
      const bytes = Buffer.allocUnsafe(width)
      for (let i = 0; i < width; i++) bytes[i] = scratch.getUint8(i)
      return bytes
    },
    decode(slab, start, end) {
      if (end - start === width) return codec.read(slab.view, start)
      throw new Error(`it has ${end - start} bytes, and ${codec.storedName} has ${width}`)
    },
  }
}

function readLong(view: DataView, at: number): number {
  return view.getInt32(at) * TWO_TO_32 + view.getUint32(at + 4)
}

function safeInteger(storedName: string, wider: string): FixedCodec {
  return fixed({
    storedName,
    width: 8,
    order: 'integer',
    write(what, value, view, at) {
      if (!Number.isSafeInteger(value))
        throw invalid(`${what} must be a safe integer, not ${show(value)}`)
      writeUint64(view, at, value as number)
    },
    read(view, at) {
      const value = readLong(view, at)
      if (Number.isSafeInteger(value)) return value
      throw new Error(`${view.getBigInt64(at)} is not a safe integer; ${wider} reads it`)
    },
  })
}

function long(storedName: string): FixedCodec {
  return fixed({
    storedName,
    width: 8,
    order: 'integer',
    write: (what, value, view, at) =>
      view.setBigInt64(at, checkBigInt(what, value, -(2n ** 63n), 2n ** 63n - 1n)),
    read: (view, at) => view.getBigInt64(at),
  })
}

export const FIXED_CODECS = {
  int: safeInteger('int64', 't.bigint'),
  bigint: long('int64'),
  counter: safeInteger('counter', 't.bigCounter'),
  bigCounter: long('counter'),
  int32: fixed({
    storedName: 'int32',
    width: 4,
    order: 'integer',
    write: (what, value, view, at) =>
      view.setInt32(at, checkInteger(what, value, -(2 ** 31), 2 ** 31 - 1)),
    read: (view, at) => view.getInt32(at),
  }),
  number: fixed({
    storedName: 'float64',
    width: 8,
    order: 'float',
    write(what, value, view, at) {
      if (typeof value !== 'number' || Number.isNaN(value))
        throw invalid(`${what} must be a number, not ${show(value)}`)
      // Equal numbers must have equal bytes, so -0 becomes 0.
      view.setFloat64(at, value + 0)
    },
    read: (view, at) => view.getFloat64(at),
  }),
  boolean: fixed({
    storedName: 'boolean',
    width: 1,
    order: 'bytewise',
    write: (what, value, view, at) => view.setUint8(at, checkBoolean(what, value) ? 0xff : 0),
    read: (view, at) => view.getUint8(at) !== 0,
  }),
  date: fixed({
    storedName: 'date',
    width: 8,
    order: 'integer',
    write(what, value, view, at) {
      const ms = value instanceof Date ? value.getTime() : NaN
      if (Number.isNaN(ms)) throw invalid(`${what} must be a valid Date, not ${show(value)}`)
      writeUint64(view, at, ms)
    },
    read(view, at) {
      const date = new Date(readLong(view, at))
      if (!Number.isNaN(date.getTime())) return date
      throw new Error(`${view.getBigInt64(at)} ms is beyond the range of a Date`)
    },
  }),
} satisfies Partial<Record<ValueName, FixedCodec>>

export const STRING_CODEC = {
  storedName: 'string',
  width: undefined,
  order: 'bytewise',
  // The byte level refuses half of a surrogate pair, in the pass that it makes anyway.
  encode: (what, value) => (typeof value === 'string' ? value : checkString(what, value)),
  decode: (slab, start, end) => slab.bytes.toString('utf8', start, end),
} satisfies ValueCodec

export const BYTES_CODEC = {
  storedName: 'bytes',
  width: undefined,
  order: 'bytewise',
  encode(what, value) {
    if (value instanceof Uint8Array) return value
    throw invalid(`${what} must be a Uint8Array, not ${show(value)}`)
  },
  decode: (slab, start, end) => slab.window(start, end - start),
} satisfies ValueCodec
