import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { MAX_REGIONS_AT_CREATION, MIB } from '../../model/limits.js'
import { StreamLines } from '../input/stream-lines.js'
import { asBytes, asList, asText, integerFrom, type Options } from '../options.js'
import { unescapeBinary } from '../output/escape.js'
import { mustBe, shown } from '../ruby/arguments.js'
import { type ByteString, toBytes } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { packInteger } from '../ruby/pack.js'

export const SPLIT_KEYS = ['SPLITS', 'SPLITS_FILE', 'NUMREGIONS', 'SPLITALGO']
const MAX_FILE_BYTES = 16 * MIB

/** Each cuts a range of numbers evenly, and spells the cuts. */
const ALGORITHMS = new Map<string, [size: bigint, spell: (cut: bigint) => ByteString]>([
  ['HexStringSplit', [2n ** 32n, (cut) => cut.toString(16).padStart(8, '0')]],
  ['DecimalStringSplit', [10n ** 8n, (cut) => cut.toString().padStart(8, '0')]],
  ['UniformSplit', [2n ** 64n, (cut) => packInteger(cut, 8)]],
])

function computedSplits(options: Options): ByteString[] {
  const count = options.get('NUMREGIONS', integerFrom(2, MAX_REGIONS_AT_CREATION))
  const name = options.get('SPLITALGO', asText)
  if (count === undefined) throw new ScriptError('Number of regions must be specified')
  if (name === undefined) throw new ScriptError('Split algorithm must be specified')
  const algorithm = ALGORITHMS.get(name.slice(name.lastIndexOf('$') + 1))
  if (!algorithm) throw mustBe('SPLITALGO', `one of ${[...ALGORITHMS.keys()].join(', ')}`, name)
  const [size, spell] = algorithm
  return Array.from({ length: count - 1 }, (_, i) => spell((size / BigInt(count)) * BigInt(i + 1)))
}

async function splitsInFile(path: string): Promise<ByteString[]> {
  const file = await stat(path).catch(() => undefined)
  if (!file?.isFile()) throw new ScriptError(`Splits file ${path} doesn't exist`)
  if (file.size > MAX_FILE_BYTES) {
    throw new ScriptError(`Splits file ${path} is larger than ${MAX_FILE_BYTES} bytes`)
  }
  const source = new StreamLines(createReadStream(path))
  const batches: ByteString[][] = []
  for (let lines; (lines = await source.read());) batches.push(lines)
  const keys = batches
    .flat()
    .flatMap((line) => line.split('\r'))
    .filter((line) => /[^ \t]/.test(line))
  if (keys.length === 0) throw new ScriptError(`Splits file ${path} holds no keys`)
  const padded = keys.find((key) => /^[ \t]|[ \t]$/.test(key))
  if (padded === undefined) return keys
  throw new ScriptError(
    `The key ${shown(padded)} in ${path} starts or ends with a blank. Remove it, or write \\x20`,
  )
}

/** Undefined if the options say nothing of splits. */
export async function readSplits(options: Options): Promise<Uint8Array[] | undefined> {
  const isComputed = options.has('NUMREGIONS') || options.has('SPLITALGO')
  const path = options.get('SPLITS_FILE', asText)
  const listed = options.get('SPLITS', asList)?.map((key) => asBytes('A split key', key))
  if ([isComputed, path !== undefined, listed].filter(Boolean).length > 1) {
    throw new ScriptError('Give only one of SPLITS, SPLITS_FILE and NUMREGIONS')
  }
  if (isComputed) return computedSplits(options).map(toBytes)
  const keys = path === undefined ? listed : await splitsInFile(path)
  return keys?.map((key) => toBytes(unescapeBinary(key)))
}
