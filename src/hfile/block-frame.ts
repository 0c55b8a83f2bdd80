import { crc32c } from '@node-rs/crc32'
import type { WritableFile } from '../fs/file-system.js'
import type { Slab } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { writeUint64 } from '../model/cell.js'
import { crc32 } from '../model/checksum.js'
import type { Wait } from '../model/cursor.js'
import type { Compression } from '../model/descriptors.js'
import { toError } from '../model/errors.js'
import { KIB, MIB } from '../model/limits.js'
import { ByteReader } from './byte-reader.js'
import { compress, type Decompress, tightSlab } from './compression.js'
import { type Extent, type Magic, MAGIC_BYTES, MAX_BLOCK_BYTES } from './format.js'

/*
 * Every block is a header, its payload as stored, and a checksum(4) for each chunk of those two:
 *
 *    0 magic(8)
 *    8 size after the header(4)
 *   12 size of the payload when expanded(4)
 *   16 offset of the previous block with this magic, or -1(8)
 *   24 checksum type(1)
 *   25 chunk size(4)
 *   29 size before the checksums(4)
 */
export const HEADER_BYTES = 33
const CHECKSUM_BYTES = 4
const CHUNK_BYTES = 16 * KIB
const CRC32_TYPE = 1
/** By type. Without a checksum HBase leaves zeros, which tells that from a damaged type. */
const CHECKSUMS: ((bytes: Uint8Array) => number)[] = [() => 0, crc32, crc32c]

const APPEND_BYTES = MIB

/** Frames blocks and gathers them into large appends. */
export class BlockOutput {
  /** The size of the file, were it not compressed. */
  rawBytes = 0
  private appendedBytes = 0
  private readonly gathered = new CellWriter()
  private readonly lastOffsets = new Map<Magic, number>()

  constructor(
    private readonly file: WritableFile,
    private readonly compression: Compression,
  ) {}

  get sizeBytes(): number {
    return this.appendedBytes + this.gathered.length
  }

  /** Copies the payload. */
  writeBlock(magic: Magic, payload: Buffer): Extent {
    const parts = compress(this.compression, payload)
    const checkedBytes = parts.reduce((sum, part) => sum + part.length, HEADER_BYTES)
    const size = checkedBytes + CHECKSUM_BYTES * Math.ceil(checkedBytes / CHUNK_BYTES)
    const offset = this.sizeBytes
    this.gathered.skip(size)
    const { slab, end } = this.gathered
    const start = end - size

    slab.bytes.write(magic, start, 'latin1')
    slab.view.setInt32(start + 8, size - HEADER_BYTES)
    slab.view.setInt32(start + 12, payload.length)
    writeUint64(slab.view, start + 16, this.lastOffsets.get(magic) ?? -1)
    slab.view.setUint8(start + 24, CRC32_TYPE)
    slab.view.setInt32(start + 25, CHUNK_BYTES)
    slab.view.setInt32(start + 29, checkedBytes)
    let at = start + HEADER_BYTES
    for (const part of parts) {
      slab.bytes.set(part, at)
      at += part.length
    }
    for (let done = 0; done < checkedBytes; done += CHUNK_BYTES, at += CHECKSUM_BYTES) {
      const chunk = slab.window(start + done, Math.min(CHUNK_BYTES, checkedBytes - done))
      slab.view.setUint32(at, crc32(chunk))
    }

    this.lastOffsets.set(magic, offset)
    this.rawBytes += HEADER_BYTES + payload.length
    return { offset, size }
  }

  /** Nothing may be written until the wait is over. */
  appendIfFull(): Wait {
    return this.gathered.length >= APPEND_BYTES ? this.append() : undefined
  }

  async finish(trailer: Buffer): Promise<void> {
    this.gathered.skip(trailer.length)
    this.gathered.slab.bytes.set(trailer, this.gathered.end - trailer.length)
    await this.append()
    await this.file.sync()
  }

  private append(): Wait {
    const bytes = this.gathered.slab.window(0, this.gathered.length)
    this.appendedBytes += bytes.length
    this.gathered.truncate(0)
    return this.file.append(bytes)
  }
}

/** The size of the block whose header starts at `at`. */
export function storedSize(slab: Slab, at: number): number {
  return HEADER_BYTES + slab.view.getUint32(at + 8)
}

/** Takes the next block, as stored, from a range of the file. */
export function takeBlock(range: ByteReader): ByteReader {
  const { slab, at, end, path, fileOffset } = range
  const rest = new ByteReader(slab, at, end, path, fileOffset + at)
  rest.skip(storedSize(slab, rest.skip(HEADER_BYTES)) - HEADER_BYTES)
  range.at = rest.at
  return new ByteReader(slab, at, rest.at, path, rest.fileOffset)
}

export function hasMagic({ slab, at }: ByteReader, magic: string): boolean {
  for (let i = 0; i < MAGIC_BYTES; i++) if (slab.bytes[at + i] !== magic.charCodeAt(i)) return false
  return true
}

/** Checks a block as stored, and returns its payload. */
export function unframe(
  block: ByteReader,
  magic: Magic,
  decompress: Decompress | undefined,
): ByteReader {
  const { slab, at: start, remaining: size } = block
  if (!hasMagic(block, magic)) throw block.damage(`expected a ${magic} block`)
  block.skip(HEADER_BYTES)
  if (storedSize(slab, start) !== size) {
    throw block.damage('the size of the block differs from the one in the index')
  }
  const stored = block.part(slab.view.getUint32(start + 29) - HEADER_BYTES)
  verifyChecksums(slab, start, block)

  const rawBytes = slab.view.getUint32(start + 12)
  if (rawBytes > MAX_BLOCK_BYTES) throw block.damage(`a block claims to hold ${rawBytes} bytes`)
  const payload = decompress ? expand(stored, rawBytes, decompress) : stored
  if (payload.remaining === rawBytes) return payload
  throw block.damage(`a block holds ${payload.remaining} bytes, not ${rawBytes}`)
}

function verifyChecksums(slab: Slab, start: number, sums: ByteReader): void {
  const checksum = CHECKSUMS[slab.view.getUint8(start + 24)]
  const chunkBytes = slab.view.getUint32(start + 25)
  const end = sums.at
  if (!checksum || sums.remaining !== CHECKSUM_BYTES * Math.ceil((end - start) / chunkBytes)) {
    throw sums.damage('the header of the block does not describe its checksums')
  }
  for (let at = start; at < end; at += chunkBytes) {
    if (checksum(slab.window(at, Math.min(chunkBytes, end - at))) !== sums.uint32()) {
      throw sums.damage('the checksum of the block does not match')
    }
  }
}

function expand(stored: ByteReader, rawBytes: number, decompress: Decompress): ByteReader {
  let raw: Uint8Array
  try {
    raw = decompress(stored.rest(), rawBytes)
  } catch (error) {
    throw stored.damage(`the block does not decompress (${toError(error).message})`)
  }
  return new ByteReader(tightSlab(raw), 0, raw.length, stored.path, stored.fileOffset)
}
