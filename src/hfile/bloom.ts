import type { Cell } from '../model/cell.js'
import { CorruptionError } from '../model/errors.js'
import { MAX_ROW_KEY_BYTES } from '../model/limits.js'
import type { BlockOutput } from './block-frame.js'
import type { BlockSource } from './block-source.js'
import type { Block } from './block.js'
import type { ByteReader } from './byte-reader.js'
import { Magic } from './format.js'
import {
  childOffset,
  childSize,
  encodeRootEntries,
  type IndexEntry,
  parseRootEntries,
  separatorKey,
} from './index-block.js'
import { int32, int64, vlong } from './numbers.js'

/*
 * HBase's compound row bloom: chunks of bits among the data blocks, each for a run of rows, and
 * one block that lists them.
 *
 *   version(4) totalBytes(8) hashCount(4) hashType(4) rowCount(8) capacity(8) chunkCount(4)
 *   comparatorLength(vlong, 0), then root index entries whose keys are bare rows
 *
 * With h1 = murmur(row, 0) and h2 = murmur(row, h1), probe i is bit abs((h1 + i * h2) % bits), in
 * wrapping 32-bit arithmetic.
 */
export const ROW_BLOOM = 'ROW'
const VERSION = 3
const MURMUR_TYPE = 1
/** One absent row in a hundred passes. */
const HASH_COUNT = 7
const BITS_PER_ROW = 10
const MAX_HASH_COUNT = 64
const MIN_CHUNK_BYTES = 64

const MURMUR_FACTOR = 0x5bd1e995

/** MurmurHash2 as HBase has it: the last bytes are signed, unlike the original's. */
function murmur({ view, rowOffset, rowLength }: Cell, seed: number): number {
  let hash = seed ^ rowLength
  let at = rowOffset
  for (const wordsEnd = rowOffset + (rowLength & ~3); at < wordsEnd; at += 4) {
    const word = Math.imul(view.getInt32(at, true), MURMUR_FACTOR)
    hash = Math.imul(hash, MURMUR_FACTOR) ^ Math.imul(word ^ (word >>> 24), MURMUR_FACTOR)
  }
  const tail = rowLength & 3
  if (tail > 2) hash ^= view.getInt8(at + 2) << 16
  if (tail > 1) hash ^= view.getInt8(at + 1) << 8
  if (tail > 0) hash = Math.imul(hash ^ view.getInt8(at), MURMUR_FACTOR)
  hash = Math.imul(hash ^ (hash >>> 13), MURMUR_FACTOR)
  return hash ^ (hash >>> 15)
}

/** Without a branch, which a hash would mispredict half of the time. */
function abs(value: number): number {
  return ((value ^ (value >> 31)) - (value >> 31)) | 0
}

function capacityOf(chunkBytes: number): number {
  return Math.floor((chunkBytes * 8) / BITS_PER_ROW)
}

interface Chunk {
  readonly firstRow: Uint8Array
  /** Two for each row. The bits are set only once their number is known. */
  readonly hashes: number[]
}

export class BloomWriter {
  private readonly rowsPerChunk: number
  private open: Chunk | undefined = undefined
  private readonly full: Chunk[] = []
  private readonly written: IndexEntry[] = []
  private totalBytes = 0
  private rowCount = 0

  constructor(
    private readonly output: BlockOutput,
    maxChunkBytes: number,
  ) {
    this.rowsPerChunk = capacityOf(Math.max(MIN_CHUNK_BYTES, 1 << (31 - Math.clz32(maxChunkBytes))))
  }

  addRow(cell: Cell): void {
    const chunk = (this.open ??= {
      firstRow: cell.slab.copyOf(cell.rowOffset, cell.rowLength),
      hashes: [],
    })
    const hash = murmur(cell, 0)
    if (chunk.hashes.push(hash, murmur(cell, hash)) === 2 * this.rowsPerChunk) {
      this.full.push(chunk)
      this.open = undefined
    }
  }

  writeFullChunks(): void {
    for (let chunk = this.full.shift(); chunk; chunk = this.full.shift()) this.writeChunk(chunk)
  }

  /** Writes the last chunks, and returns the payload of the block that lists them all. */
  finish(): Buffer {
    this.writeFullChunks()
    if (this.open) this.writeChunk(this.open)
    return Buffer.concat([
      int32(VERSION),
      int64(this.totalBytes),
      int32(HASH_COUNT),
      int32(MURMUR_TYPE),
      int64(this.rowCount),
      int64(capacityOf(this.totalBytes)),
      int32(this.written.length),
      vlong(0),
      encodeRootEntries(this.written),
    ])
  }

  private writeChunk({ firstRow, hashes }: Chunk): void {
    const bits = bitsOf(hashes)
    this.written.push({ ...this.output.writeBlock(Magic.bloomChunk, bits), key: firstRow })
    this.totalBytes += bits.length
    this.rowCount += hashes.length / 2
  }
}

/** The size is a power of two, so that a mask stands in for the remainder. */
function bitsOf(hashes: readonly number[]): Buffer {
  let length = MIN_CHUNK_BYTES
  while (2 * capacityOf(length) < hashes.length) length *= 2
  const bits = Buffer.alloc(length)
  const mask = length * 8 - 1
  for (let at = 0; at < hashes.length; at += 2) {
    const stride = hashes[at + 1]!
    for (let i = 0, hash = hashes[at]!; i < HASH_COUNT; i++, hash = (hash + stride) | 0) {
      const bit = abs(hash) & mask
      bits[bit >> 3]! |= 1 << (bit & 7)
    }
  }
  return bits
}

export class BloomReader {
  private isDamaged = false

  private constructor(
    private readonly source: BlockSource,
    private readonly chunks: Block,
    private readonly hashCount: number,
  ) {}

  /** Undefined for a kind of bloom that we do not know: reads are right without one. */
  static parse(meta: ByteReader, source: BlockSource): BloomReader | undefined {
    if (meta.uint32() !== VERSION) return undefined
    meta.skip(8)
    const hashCount = meta.uint32()
    if (meta.uint32() !== MURMUR_TYPE || hashCount > MAX_HASH_COUNT) return undefined
    meta.skip(16)
    const chunkCount = meta.uint32()
    if (meta.vlong() !== 0) return undefined
    const chunks = parseRootEntries(meta, chunkCount, (row) => {
      if (row.length > MAX_ROW_KEY_BYTES) throw meta.damage('a row of the bloom is too long')
      return separatorKey(row)
    })
    return new BloomReader(source, chunks, hashCount)
  }

  mayContainRow(key: Cell): boolean {
    const chunks = this.chunks
    let entry = chunks.findRow(key)
    if (entry < chunks.count && chunks.compareRow(entry, key) === 0) return true
    entry = Math.max(entry - 1, 0)
    const chunk = this.source.shelf.get(childOffset(chunks, entry)) ?? this.load(entry)
    if (chunk?.magic !== Magic.bloomChunk) return true

    const { view, start } = chunk
    const bitCount = (chunk.end - start) * 8
    let hash = murmur(key, 0)
    const stride = murmur(key, hash)
    for (let i = 0; i < this.hashCount; i++, hash = (hash + stride) | 0) {
      const bit = (abs(hash) >>> 0) % bitCount
      if ((view.getUint8(start + (bit >> 3)) & (1 << (bit & 7))) === 0) return false
    }
    return true
  }

  /** Returns the chunk if that takes no wait. A failure only costs the bloom's help. */
  private load(entry: number): Block | undefined {
    const size = childSize(this.chunks, entry)
    // A chunk that the cache would not keep costs more to read each time than it saves.
    if (this.isDamaged || !this.source.shelf.cache.accepts(2 * size)) return undefined
    const noteFailure = (error: unknown): void => {
      this.isDamaged ||= error instanceof CorruptionError
    }
    try {
      const chunk = this.source.load(Magic.bloomChunk, childOffset(this.chunks, entry), size, true)
      if (!(chunk instanceof Promise)) return chunk
      chunk.catch(noteFailure)
    } catch (error) {
      noteFailure(error)
    }
    return undefined
  }
}
