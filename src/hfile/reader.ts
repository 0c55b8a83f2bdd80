import type { ReadableFile } from '../fs/file-system.js'
import { Slab } from '../model/bytes.js'
import { Cell, compareRows } from '../model/cell.js'
import type { CellCursor } from '../model/cursor.js'
import type { BlockCache } from './block-cache.js'
import { BlockIndex } from './block-index.js'
import { BlockSource } from './block-source.js'
import { BloomReader, ROW_BLOOM } from './bloom.js'
import { type Contents, HFileCursor } from './cursor.js'
import { dataFormatFor } from './encodings.js'
import { InfoKey } from './format.js'
import { pointAtEntry } from './index-block.js'
import { lastKeyOf, type Metadata, readMetadata } from './metadata.js'

/** A seek key with a copy of the row, which keeps no larger memory alive. */
function copyRow(cell: Cell): Cell {
  const row = cell.slab.copyOf(cell.rowOffset, cell.rowLength)
  return new Cell().aimAtRow(new Slab(row), 0, row.length)
}

/** Reads an HFile of version 3, ours or HBase's. */
export class HFileReader {
  readonly sizeBytes: number
  private readonly contents: Contents
  private readonly bloom: BloomReader | undefined
  private readonly firstRow: Cell
  private readonly dataEnd: number

  /** The file becomes the reader's. If this fails, it is still the caller's to close. */
  static async open(file: ReadableFile, path: string, cache: BlockCache): Promise<HFileReader> {
    return new HFileReader(file, path, cache, await readMetadata(file, path))
  }

  private constructor(
    private readonly file: ReadableFile,
    path: string,
    cache: BlockCache,
    { trailer, info, layout, decompress, root, bloom }: Metadata,
  ) {
    this.sizeBytes = file.size
    this.dataEnd = trailer.rootOffset

    const format = dataFormatFor(layout, path)
    const source = new BlockSource(file, path, cache.newShelf(), decompress, format)
    const isRowBloom = info.values.get(InfoKey.bloomType)?.toString('latin1') === ROW_BLOOM
    this.bloom = bloom && isRowBloom ? BloomReader.parse(bloom, source) : undefined
    this.firstRow = root ? copyRow(pointAtEntry(root, 0, new Cell())) : new Cell()
    this.contents = {
      source,
      index: root && new BlockIndex(source, root, trailer.indexLevels),
      lastRow: root ? copyRow(lastKeyOf(info)) : new Cell(),
      maxSequenceId: Math.max(
        info.integer(InfoKey.maxSequenceId) ?? 0,
        info.integer(InfoKey.maxCellSequenceId) ?? 0,
      ),
    }
  }

  /** False only if the file has no cell in the row of `key`. It never waits. */
  mayContainRow(key: Cell): boolean {
    return (
      this.contents.index !== undefined &&
      compareRows(key, this.firstRow) >= 0 &&
      compareRows(key, this.contents.lastRow) <= 0 &&
      (this.bloom?.mayContainRow(key) ?? true)
    )
  }

  /**
   * `cacheBlocks` concerns data blocks. Those of the index are always cached. Cells that were stored
   * without a sequence id take `sequenceId`.
   */
  cursor(options?: { cacheBlocks: boolean }, sequenceId = 0): CellCursor {
    return new HFileCursor(this.contents, options?.cacheBlocks ?? true, sequenceId)
  }

  /** About where in the file `key` falls: from 0 to the end of the data. */
  async offsetOf(key: Cell): Promise<number> {
    const { index, lastRow } = this.contents
    if (!index) return 0
    return compareRows(key, lastRow) > 0 ? this.dataEnd : (await index.find(key)).offset
  }

  /** A row, stored or not, at which the block around `offset` starts. Undefined without cells. */
  async rowNear(offset: number): Promise<Uint8Array | undefined> {
    const place = await this.contents.index?.findByOffset(offset)
    return place && new Uint8Array(pointAtEntry(place.index, place.entry, new Cell()).row())
  }

  close(): Promise<void> {
    this.contents.source.shelf.close()
    return this.file.close()
  }
}
