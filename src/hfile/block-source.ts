import type { ReadableFile } from '../fs/file-system.js'
import { Slab } from '../model/bytes.js'
import { corrupt } from '../model/errors.js'
import type { Shelf } from './block-cache.js'
import { unframe } from './block-frame.js'
import { Block } from './block.js'
import { ByteReader } from './byte-reader.js'
import type { Decompress } from './compression.js'
import type { DataFormat } from './encodings.js'
import { Magic, MAX_BLOCK_BYTES } from './format.js'
import { parseIndexBlock } from './index-block.js'

/** A value, or a promise of it if storage must be waited for. */
export type Soon<T> = T | Promise<T>

/** Reads a range that the file itself named, and so cannot be trusted to exist. */
export function readRange(
  file: ReadableFile,
  path: string,
  offset: number,
  size: number,
): Soon<ByteReader> {
  if (size < 0 || size > MAX_BLOCK_BYTES || offset + size > file.size) {
    throw corrupt(path, offset, `a block of ${size} bytes cannot lie here`)
  }
  const input = new ByteReader(Slab.allocate(size), 0, size, path, offset)
  const wait = file.read(input.slab.bytes, offset)
  return wait ? Promise.resolve(wait).then(() => input) : input
}

/** The blocks of one file, from the cache or from storage. Data blocks go by `Magic.encodedData`. */
export class BlockSource {
  private readonly loading = new Map<number, Promise<Block>>()

  constructor(
    private readonly file: ReadableFile,
    readonly path: string,
    readonly shelf: Shelf,
    private readonly decompress: Decompress | undefined,
    private readonly dataFormat: DataFormat,
  ) {}

  cached(magic: Magic, offset: number): Block | undefined {
    const block = this.shelf.get(offset)
    return block && this.expect(magic, offset, block)
  }

  /** Reads one block into memory of its own. Callers that overlap share the read. */
  load(magic: Magic, offset: number, size: number, shouldCache: boolean): Soon<Block> {
    const keep = (block: Block): Block => {
      if (shouldCache) this.shelf.put(offset, block)
      return this.expect(magic, offset, block)
    }
    let loading = this.loading.get(offset)
    if (!loading) {
      const stored = this.read(offset, size)
      if (!(stored instanceof Promise)) return keep(this.decode(magic, stored))
      loading = stored.then((bytes) => this.decode(magic, bytes))
      const forget = (): boolean => this.loading.delete(offset)
      loading.then(forget, forget)
      this.loading.set(offset, loading)
    }
    return loading.then(keep)
  }

  read(offset: number, size: number): Soon<ByteReader> {
    return readRange(this.file, this.path, offset, size)
  }

  decode(magic: Magic, stored: ByteReader): Block {
    if (magic === Magic.encodedData) {
      return this.dataFormat.decode(unframe(stored, this.dataFormat.magic, this.decompress))
    }
    const payload = unframe(stored, magic, this.decompress)
    if (magic !== Magic.bloomChunk) return parseIndexBlock(payload, magic)
    if (payload.remaining === 0) throw payload.damage('a bloom chunk is empty')
    return new Block(magic, payload.slab, payload.at, payload.end, 0, 0, 0)
  }

  private expect(magic: Magic, offset: number, block: Block): Block {
    if (block.magic !== magic) throw corrupt(this.path, offset, `expected a ${magic} block`)
    return block
  }
}
