import { LONG_MAX } from '../options.js'
import { unescapeBinary } from '../output/escape.js'
import { FORMATTERS } from '../output/formatters.js'
import { type Arguments, mustBe } from '../ruby/arguments.js'
import { type ByteString, fromBytes } from '../ruby/byte-string.js'
import { unsupported } from '../ruby/errors.js'
import { joinWithin } from '../ruby/limits.js'
import { fromHex, packInteger } from '../ruby/pack.js'
import { HostObject, hostObject, type Method, type Value } from '../ruby/values.js'
import { FILTER_CLASSES } from './java-filters.js'

/* The few Java classes that HBase scripts lean on. They need no import, and may have one. */

/** As in JRuby, an Integer is a long and a Float a double. */
function toBytes(args: Arguments): ByteString {
  const value = args.any()
  if (typeof value === 'string') return value
  if (typeof value === 'boolean') return value ? '\xff' : '\0'
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return packInteger(value, 8)
  if (typeof value !== 'number') {
    throw mustBe('The argument of Bytes.toBytes', 'a string, a boolean or a 64-bit number', value)
  }
  const bytes = Buffer.alloc(8)
  bytes.writeDoubleBE(value)
  return fromBytes(bytes)
}

const readers = [...FORMATTERS].map(([name, formatter]): [string, Method<null>] => [
  name,
  (_, args) => formatter.read(args.string()),
])

const bytesClass = hostObject('Class', 'Bytes', {
  ...Object.fromEntries(readers),
  'toBytes to_bytes': (_, args) => toBytes(args),
  toBytesBinary: (_, args) => unescapeBinary(args.string()),
  fromHex: (_, args) => fromHex(args.string()),
  add: (_, args) => joinWithin(Array.from({ length: args.left }), () => args.string()),
})

const longClass = hostObject('Class', 'Long', {
  MAX_VALUE: () => LONG_MAX,
  MIN_VALUE: () => -LONG_MAX - 1n,
})

export const JAVA_CLASSES = new Map<string, Value>([
  ['Bytes', bytesClass],
  ['Long', longClass],
  ['JLong', longClass],
  ['Integer', hostObject('Class', 'Integer', { MAX_VALUE: () => 2n ** 31n - 1n })],
  ['System', hostObject('Class', 'System', { currentTimeMillis: () => BigInt(Date.now()) })],
  [
    'HConstants',
    hostObject('Class', 'HConstants', {
      LATEST_TIMESTAMP: () => LONG_MAX,
      'ALL_VERSIONS FOREVER': () => 2n ** 31n - 1n,
    }),
  ],
  ...FILTER_CLASSES,
])

/** Other classes can be named, as an import does, but not used. */
export function javaPackage(path: string): HostObject {
  return new HostObject('JavaPackage', path, (name) => (_, args) => {
    if (/\.[A-Z]/.test(path) || args.left > 0) throw unsupported(`Java's ${path}.${name}`)
    return JAVA_CLASSES.get(name) ?? javaPackage(`${path}.${name}`)
  })
}
