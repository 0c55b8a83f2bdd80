import { Packr } from 'msgpackr/pack'
import { crc32 } from '../model/checksum.js'
import { corrupt, newerFormat } from '../model/errors.js'
import { type FileSystem, readWholeFile } from './file-system.js'

/*
 * A small file that holds one value:
 *
 *   magic(4) version(4) MessagePack crc(4)        the CRC-32 covers all before it
 */
const HEADER_BYTES = 8
const CRC_BYTES = 4

export interface ValueFormat {
  /** Four ASCII letters. */
  readonly magic: string
  readonly version: number
}

const packr = new Packr({ useRecords: false, variableMapSize: true, copyBuffers: true })

export function encodeValue({ magic, version }: ValueFormat, value: unknown): Buffer {
  const bytes = Buffer.concat([
    Buffer.alloc(HEADER_BYTES),
    packr.pack(value),
    Buffer.alloc(CRC_BYTES),
  ])
  bytes.write(magic)
  bytes.writeUInt32BE(version, 4)
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -CRC_BYTES)), bytes.length - CRC_BYTES)
  return bytes
}

export async function readValue<T>(fs: FileSystem, path: string, format: ValueFormat): Promise<T> {
  const bytes = await readWholeFile(fs, path)
  const end = bytes.length - CRC_BYTES
  if (end < HEADER_BYTES || bytes.toString('latin1', 0, 4) !== format.magic) {
    throw corrupt(path, 0, `it does not start with ${format.magic}`)
  }
  if (bytes.readUInt32BE(end) !== crc32(bytes.subarray(0, end))) {
    throw corrupt(path, end, 'it fails its checksum')
  }
  const version = bytes.readUInt32BE(4)
  if (version > format.version) throw newerFormat(path, version, format.version)
  return packr.unpack(bytes.subarray(HEADER_BYTES, end)) as T
}
