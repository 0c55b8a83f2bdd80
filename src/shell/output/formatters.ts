import { type ByteString, toBytes } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { inspect } from '../ruby/values.js'
import { didYouMean } from '../suggest.js'
import { escapeBinary, readable } from './escape.js'

/** A method of HBase's `Bytes` class. */
export interface Formatter {
  readonly name: string
  /** The only length that it reads, if it has one. */
  readonly width?: number
  read(bytes: ByteString): bigint | number | boolean | ByteString
}

function fixed(
  name: string,
  width: number,
  read: (bytes: Buffer) => bigint | number | boolean,
): Formatter {
  return {
    name,
    width,
    read: (bytes) => {
      if (bytes.length === width) return read(toBytes(bytes))
      throw new ScriptError(`${name} reads ${width} bytes, and this value has ${bytes.length}`)
    },
  }
}

/** A four-byte scale, then the digits as a two's complement integer. */
function bigDecimal(string: ByteString): string {
  if (string.length < 5 || string.length > 1024) {
    throw new ScriptError(`toBigDecimal cannot read a value of ${string.length} bytes`)
  }
  const bytes = toBytes(string)
  const scale = bytes.readInt32BE()
  const unscaled = BigInt.asIntN(8 * (bytes.length - 4), BigInt(`0x${bytes.toString('hex', 4)}`))
  if (scale === 0) return String(unscaled)
  if (scale < 0 || scale > 1000) return `${unscaled}E${scale < 0 ? '+' : ''}${-scale}`
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

const ALL: readonly Formatter[] = [
  { name: 'toString', read: (bytes) => bytes },
  { name: 'toStringBinary', read: escapeBinary },
  { name: 'toHex', read: (bytes) => toBytes(bytes).toString('hex') },
  { name: 'toBigDecimal', read: bigDecimal },
  fixed('toBoolean', 1, (bytes) => bytes[0] !== 0),
  fixed('toShort', 2, (bytes) => BigInt(bytes.readInt16BE())),
  fixed('toInt', 4, (bytes) => BigInt(bytes.readInt32BE())),
  fixed('toLong', 8, (bytes) => bytes.readBigInt64BE()),
  fixed('toFloat', 4, (bytes) => bytes.readFloatBE()),
  fixed('toDouble', 8, (bytes) => bytes.readDoubleBE()),
]

export const FORMATTERS = new Map(ALL.map((formatter) => [formatter.name, formatter]))
export const BYTES_CLASS = 'org.apache.hadoop.hbase.util.Bytes'

export function formatterNamed(name: string): Formatter {
  const formatter = FORMATTERS.get(name)
  if (formatter) return formatter
  const names = [...FORMATTERS.keys()]
  throw new ScriptError(
    `Unknown formatter ${name}.${didYouMean(name, names) || ` Known: ${names.join(', ')}`}`,
  )
}

/** Control characters are left for the printer of text or of JSON to escape. */
export function formatted(formatter: Formatter, bytes: ByteString): string {
  const value = formatter.read(bytes)
  return typeof value === 'string' ? readable(value) : inspect(value)
}
