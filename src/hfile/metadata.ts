import type { ReadableFile } from '../fs/file-system.js'
import { NO_BYTES, printable, Slab } from '../model/bytes.js'
import { Cell } from '../model/cell.js'
import { hasMagic, takeBlock, unframe } from './block-frame.js'
import { readRange } from './block-source.js'
import type { Block } from './block.js'
import type { ByteReader } from './byte-reader.js'
import { type Decompress, decompressorFor } from './compression.js'
import { checkKey } from './data-block.js'
import { FileInfo } from './file-info.js'
import { type CellLayout, InfoKey, Magic } from './format.js'
import { parseRootEntries } from './index-block.js'
import { parseTrailer, type Trailer, TRAILER_BYTES } from './trailer.js'

const MAX_INDEX_LEVELS = 64
const MIDDLE_KEY_POINTER_BYTES = 16

/** What a file says about itself, from its root index to its end. */
export interface Metadata {
  readonly trailer: Trailer
  readonly info: FileInfo
  readonly layout: CellLayout
  readonly decompress: Decompress | undefined
  /** Undefined if the file has no cells. */
  readonly root: Block | undefined
  /** The payload of the block that lists the bloom chunks. */
  readonly bloom: ByteReader | undefined
}

export async function readMetadata(file: ReadableFile, path: string): Promise<Metadata> {
  const trailerOffset = Math.max(file.size - TRAILER_BYTES, 0)
  const trailer = parseTrailer(
    await readRange(file, path, trailerOffset, file.size - trailerOffset),
  )
  const decompress = await decompressorFor(trailer.codecId, path)

  const { rootOffset } = trailer
  const section = await readRange(file, path, rootOffset, trailerOffset - rootOffset)
  const next = (magic: Magic): ByteReader => unframe(takeBlock(section), magic, decompress)
  const root = parseRoot(next(Magic.rootIndex), trailer)
  // The index of meta blocks, which only other programs write.
  next(Magic.rootIndex)
  const info = new FileInfo(next(Magic.fileInfo))
  const hasBloom = section.remaining > 0 && hasMagic(section, Magic.bloomMeta)
  const bloom = hasBloom ? next(Magic.bloomMeta) : undefined

  const layout = {
    encoding: printable(info.values.get(InfoKey.encoding) ?? NO_BYTES) || 'NONE',
    hasTags: info.values.has(InfoKey.maxTagsLength),
    hasCompressedTags: Boolean(info.integer(InfoKey.tagsCompressed)),
    hasSequenceIds: info.integer(InfoKey.hasSequenceIds) === 1,
  }
  return { trailer, info, layout, decompress, root, bloom }
}

/** HBase's trailers have no checksum, so what they say of the root is checked against it. */
function parseRoot(payload: ByteReader, trailer: Trailer): Block | undefined {
  const { rootEntryCount, indexLevels, cellCount } = trailer
  const root = rootEntryCount > 0 ? parseRootEntries(payload, rootEntryCount) : undefined
  if (
    payload.remaining !== (indexLevels > 1 ? MIDDLE_KEY_POINTER_BYTES : 0) ||
    indexLevels < 1 ||
    indexLevels > MAX_INDEX_LEVELS ||
    cellCount > 0 !== rootEntryCount > 0
  ) {
    throw payload.damage('the root of the index is not as the trailer describes it')
  }
  return root
}

/** Only a file that has cells has one. */
export function lastKeyOf(info: FileInfo): Cell {
  const slab = new Slab(info.values.get(InfoKey.lastKey) ?? NO_BYTES)
  checkKey(info.input, slab.view, 0, slab.bytes.length)
  return new Cell().pointAtKey(slab, 0, slab.bytes.length)
}
