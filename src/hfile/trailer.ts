import { crc32 } from '../model/checksum.js'
import { type ByteReader, unsupported } from './byte-reader.js'
import { MAGIC_BYTES } from './format.js'
import { decodeMessage, delimited, encodeMessage } from './protobuf.js'

/*
 * The last 4096 bytes of a file:
 *
 *   magic(8) a delimited protobuf message, zeros, checksum(4) minorVersion(1) majorVersion(3)
 *
 * The checksum, a CRC-32 of all before it, is our addition. HBase leaves zeros there and skips them.
 */
export const TRAILER_BYTES = 4096
const VERSION_2_TRAILER_BYTES = 212
const MAGIC = 'TRABLK"$'
const CHECKSUM_OFFSET = TRAILER_BYTES - 8
const MAJOR_VERSION = 3
const MINOR_VERSION = 3

const INTEGER_FIELDS = {
  fileInfoOffset: 1,
  rootOffset: 2,
  indexBytes: 3,
  rawBytes: 4,
  rootEntryCount: 5,
  metaEntryCount: 6,
  cellCount: 7,
  indexLevels: 8,
  firstDataOffset: 9,
  lastDataOffset: 10,
  codecId: 12,
} as const
const COMPARATOR_FIELD = 11
const ENCRYPTION_KEY_FIELD = 13
/** The name under which every HBase knows its usual order. */
const COMPARATOR = 'org.apache.hadoop.hbase.KeyValue$KVComparator'

export type Trailer = Record<keyof typeof INTEGER_FIELDS, number>

const NAMES = Object.keys(INTEGER_FIELDS) as (keyof Trailer)[]

export function encodeTrailer(trailer: Trailer): Buffer {
  const message = encodeMessage([
    ...NAMES.map((name): [number, number] => [INTEGER_FIELDS[name], trailer[name]]),
    [COMPARATOR_FIELD, Buffer.from(COMPARATOR)],
  ])
  const bytes = Buffer.alloc(TRAILER_BYTES)
  bytes.write(MAGIC, 'latin1')
  bytes.set(delimited(message), MAGIC_BYTES)
  bytes.writeUInt32BE(crc32(bytes.subarray(0, CHECKSUM_OFFSET)), CHECKSUM_OFFSET)
  bytes.writeUInt32BE(MINOR_VERSION * 2 ** 24 + MAJOR_VERSION, TRAILER_BYTES - 4)
  return bytes
}

/** `input` holds the end of the file: TRAILER_BYTES of it, or all if it is shorter. */
export function parseTrailer(input: ByteReader): Trailer {
  const { bytes } = input.slab
  const hasSize = (size: number): boolean =>
    bytes.length >= size && bytes.toString('latin1', bytes.length - size).startsWith(MAGIC)
  const isVersion2 = hasSize(VERSION_2_TRAILER_BYTES) && bytes.at(-1) === 2
  if (!hasSize(TRAILER_BYTES) && !isVersion2) {
    throw input.damage('there is no HFile trailer; the file is cut short, or is not an HFile')
  }
  const minor = bytes.readUInt8(bytes.length - 4)
  const major = bytes.readUIntBE(bytes.length - 3, 3)
  if (major !== MAJOR_VERSION || minor > MINOR_VERSION) {
    throw unsupported(input.path, `is an HFile of version ${major}.${minor}`)
  }
  const checksum = bytes.readUInt32BE(CHECKSUM_OFFSET)
  if (checksum !== 0 && checksum !== crc32(bytes.subarray(0, CHECKSUM_OFFSET))) {
    throw input.damage('the checksum of the trailer does not match')
  }

  input.skip(MAGIC_BYTES)
  const fields = new Map(decodeMessage(input.part(input.varint())))
  if (fields.has(ENCRYPTION_KEY_FIELD)) throw unsupported(input.path, 'is an encrypted HFile')
  const trailer = {} as Trailer
  for (const name of NAMES) {
    const value = fields.get(INTEGER_FIELDS[name])
    if (typeof value !== 'number') throw input.damage(`the trailer lacks its ${name}`)
    trailer[name] = value
  }
  return trailer
}
