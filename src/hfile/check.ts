import type { FileSystem, ReadableFile } from '../fs/file-system.js'
import { EMPTY_SLAB } from '../model/bytes.js'
import { Cell, compareKeys } from '../model/cell.js'
import { yieldToEventLoop } from '../model/environment.js'
import { corrupt } from '../model/errors.js'
import { MIB } from '../model/limits.js'
import { BlockCache } from './block-cache.js'
import { HEADER_BYTES, storedSize, unframe } from './block-frame.js'
import { readRange } from './block-source.js'
import { Magic, MAGIC_BYTES } from './format.js'
import { type Metadata, readMetadata } from './metadata.js'
import { HFileReader } from './reader.js'
import { TRAILER_BYTES } from './trailer.js'

const INDEX_CACHE_BYTES = 4 * MIB
const SLICE_BYTES = MIB

/** Reads all of an HFile, and fails at the first damage. Returns its size. */
export async function checkHFile(fs: FileSystem, path: string): Promise<number> {
  const file = await fs.open(path)
  try {
    const metadata = await readMetadata(file, path)
    const cellCount = await countCells(
      await HFileReader.open(file, path, new BlockCache(INDEX_CACHE_BYTES)),
      path,
    )
    if (cellCount !== metadata.trailer.cellCount) {
      throw corrupt(
        path,
        0,
        `it has ${cellCount} cells, and its trailer says ${metadata.trailer.cellCount}`,
      )
    }
    await checkOtherBlocks(file, path, metadata)
    return file.size
  } finally {
    await file.close()
  }
}

/** This reads every data block, by way of the index. */
async function countCells(reader: HFileReader, path: string): Promise<number> {
  const cursor = reader.cursor({ cacheBlocks: false })
  const previous = new Cell().aimAtRow(EMPTY_SLAB, 0, 0)
  let count = 0
  let sliceBytes = 0
  await cursor.seek(previous)
  for (let cell = cursor.cell; cell; cell = cursor.cell) {
    if (compareKeys(previous, cell) > 0) {
      throw corrupt(path, await reader.offsetOf(previous), 'its cells are out of order')
    }
    previous.assign(cell)
    count++
    if ((sliceBytes += cell.valueEnd - cell.offset) >= SLICE_BYTES) {
      sliceBytes = 0
      await yieldToEventLoop()
    }
    const wait = cursor.next()
    if (wait) await wait
  }
  return count
}

async function checkOtherBlocks(
  file: ReadableFile,
  path: string,
  { decompress }: Metadata,
): Promise<void> {
  for (let offset = 0, blocks = 1; offset < file.size - TRAILER_BYTES; blocks++) {
    const header = await readRange(file, path, offset, HEADER_BYTES)
    const magic = header.slab.bytes.toString('latin1', 0, MAGIC_BYTES) as Magic
    const size = storedSize(header.slab, 0)
    if (magic !== Magic.encodedData && magic !== Magic.plainData) {
      unframe(await readRange(file, path, offset, size), magic, decompress)
    }
    offset += size
    if (blocks % 256 === 0) await yieldToEventLoop()
  }
}
