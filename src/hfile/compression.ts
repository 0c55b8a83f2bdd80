import { createRequire } from 'node:module'
import { Slab } from '../model/bytes.js'
import type { Compression } from '../model/descriptors.js'
import { KIB } from '../model/limits.js'
import { unsupported } from './byte-reader.js'
import { int32 } from './numbers.js'

/** HBase's codecs, in the order of their ids. */
const CODEC_NAMES = ['lzo', 'gz', 'none', 'snappy', 'lz4', 'bzip2', 'zstd', 'lzma', 'brotli']

const require = createRequire(import.meta.url)

/**
 * Most stores use one codec or none, so each library loads on first use. Tools that trace a
 * deployment's files find a library only if `require` is called with its name written out.
 */
function lazy<Library>(load: () => unknown): () => Library {
  let library: Library | undefined
  return () => (library ??= load() as Library)
}

const zlib = lazy<typeof import('node:zlib')>(() => require('node:zlib'))
const snappy = lazy<typeof import('snappy')>(() => require('snappy'))
const lz4 = lazy<typeof import('lz4-napi')>(() => require('lz4-napi'))

/** Throws a plain error on bad input, and never makes much more than `maxLength` bytes. */
export type Decompress = (stored: Buffer, maxLength: number) => Uint8Array

/*
 * Hadoop frames the codecs that have no stream format of their own:
 *
 *   frame = rawLength(4), then chunks until that many bytes have come out
 *   chunk = storedLength(4) bytes
 *
 * HBase expands a chunk into a buffer of 256 KiB, so ours stay below that.
 */
const CHUNK_BYTES = 128 * KIB

function frame(raw: Buffer, compressChunk: (chunk: Buffer) => Buffer): Buffer[] {
  const parts = [int32(raw.length)]
  for (let at = 0; at < raw.length; at += CHUNK_BYTES) {
    const chunk = compressChunk(raw.subarray(at, at + CHUNK_BYTES))
    parts.push(int32(chunk.length), chunk)
  }
  return parts
}

function framed(decompressChunk: Decompress): Decompress {
  return (stored, maxLength) => {
    const chunks: Uint8Array[] = []
    let length = 0
    for (let at = 0; at < stored.length;) {
      const frameEnd = length + stored.readUInt32BE(at)
      if (frameEnd > maxLength) throw new Error('a frame is longer than its block')
      for (at += 4; length < frameEnd;) {
        const chunkEnd = at + 4 + stored.readUInt32BE(at)
        const chunk = decompressChunk(stored.subarray(at + 4, chunkEnd), frameEnd - length)
        chunks.push(chunk)
        length += chunk.length
        at = chunkEnd
      }
    }
    return chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)
  }
}

/** The library puts the raw length, little-endian, before a raw LZ4 block. Hadoop does not. */
const LZ4_PREFIX_BYTES = 4
const LZ4_MAX_RATIO = 255

function decompressLz4(chunk: Buffer, maxLength: number): Uint8Array {
  const room = int32(Math.min(maxLength, chunk.length * LZ4_MAX_RATIO)).reverse()
  return lz4().uncompressSync(Buffer.concat([room, chunk]))
}

function decompressSnappy(chunk: Buffer, maxLength: number): Uint8Array {
  // The library allocates whatever length the chunk starts with.
  let length = 0
  for (let i = 0; i === 0 || chunk[i - 1]! >= 128; i++) length += (chunk[i]! & 127) * 128 ** i
  if (!(length <= maxLength)) throw new Error('a chunk is longer than its frame')
  return snappy().uncompressSync(chunk, { asBuffer: true }) as Buffer
}

const DEFLATE_MAX_RATIO = 1032

function decompressGzip(stored: Buffer, maxLength: number): Uint8Array {
  // With room to spare the output comes in one piece, and is not copied.
  const room = Math.min(maxLength, stored.length * DEFLATE_MAX_RATIO)
  const chunkSize = room + zlib().constants.Z_MIN_CHUNK
  return zlib().gunzipSync(stored, { chunkSize, maxOutputLength: maxLength + 1 })
}

const ZSTD_MAGIC = 0xfd2fb528

async function loadZstd(): Promise<Decompress> {
  const decoder = new (await import('zstddec')).ZSTDDecoder()
  await decoder.init()
  const decompressBare: Decompress = (stored, maxLength) => {
    // Given no room, the library would take whatever the input asks for. It fails by returning nothing.
    const raw = decoder.decode(stored, maxLength + 1)
    if (raw.length === 0 && maxLength > 0) throw new Error('it is not ZSTD, or needs a dictionary')
    return raw
  }
  const decompressFramed = framed(decompressBare)
  // HBase's codecs frame ZSTD as they do the others. Hadoop's own codec writes it bare.
  return (stored, maxLength) =>
    (stored.readUInt32LE() === ZSTD_MAGIC ? decompressBare : decompressFramed)(stored, maxLength)
}

const DECOMPRESSORS: Record<string, Decompress> = {
  gz: decompressGzip,
  snappy: framed(decompressSnappy),
  lz4: framed(decompressLz4),
}

export function codecId(compression: Compression): number {
  return CODEC_NAMES.indexOf(compression)
}

export function codecName(id: number): string {
  return CODEC_NAMES[id]?.toUpperCase() ?? `number ${id}`
}

/** Undefined if the file is not compressed. */
export async function decompressorFor(id: number, path: string): Promise<Decompress | undefined> {
  if (id === codecId('none')) return undefined
  if (CODEC_NAMES[id] === 'zstd') return loadZstd()
  const decompress = DECOMPRESSORS[CODEC_NAMES[id] ?? '']
  if (!decompress) throw unsupported(path, `is compressed with codec ${codecName(id)}`)
  return decompress
}

/** Returns the stored form in parts. */
export function compress(compression: Compression, raw: Buffer): Buffer[] {
  switch (compression) {
    case 'none':
      return [raw]
    case 'gz':
      return [zlib().gzipSync(raw)]
    case 'snappy':
      return frame(raw, (chunk) => snappy().compressSync(chunk))
    case 'lz4':
      return frame(raw, (chunk) => lz4().compressSync(chunk).subarray(LZ4_PREFIX_BYTES))
  }
}

const MAX_SLACK_BYTES = 256

/** A slab of the bytes that keeps no larger buffer alive, as a slice of Node's pool would. */
export function tightSlab(bytes: Uint8Array): Slab {
  const isTight = bytes.buffer.byteLength - bytes.length <= MAX_SLACK_BYTES
  return new Slab(isTight ? bytes : new Uint8Array(bytes))
}
