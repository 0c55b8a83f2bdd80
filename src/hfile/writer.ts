import type { WritableFile } from '../fs/file-system.js'
import { NO_BYTES, printable } from '../model/bytes.js'
import { Cell, compareRows, compareWithinRow } from '../model/cell.js'
import type { Wait } from '../model/cursor.js'
import type { Compression } from '../model/descriptors.js'
import { invalid } from '../model/errors.js'
import { KIB } from '../model/limits.js'
import { BlockOutput } from './block-frame.js'
import { BloomWriter, ROW_BLOOM } from './bloom.js'
import { CellStatistics } from './cell-statistics.js'
import { codecId } from './compression.js'
import { DataBlockBuilder, ROW_INDEX_ENCODING } from './data-block.js'
import { encodeFileInfo } from './file-info.js'
import { InfoKey, Magic } from './format.js'
import { firstIndexKey, indexKeyBetween, IndexWriter, keyOf } from './index-writer.js'
import { int32, int64 } from './numbers.js'
import { encodeTrailer, TRAILER_BYTES } from './trailer.js'

export interface HFileOptions {
  readonly blockSizeBytes: number
  readonly compression: Compression
  readonly bloomFilter: boolean
  readonly createdAtMs: number
}

export interface HFileSummary {
  readonly maxSequenceId: number
  readonly majorCompaction: boolean
}

/** Index blocks and bloom chunks are this many times the size of data blocks, up to a limit. */
const LOOKUP_BLOCK_FACTOR = 8
const MAX_LOOKUP_BLOCK_BYTES = 128 * KIB
/** HBase's seek misses equal keys in the block before, so a block stretches this far for them. */
const EQUAL_KEYS_STRETCH = 4

/** Writes an HFile of version 3 from cells in order. */
export class HFileWriter {
  private readonly output: BlockOutput
  private readonly block: DataBlockBuilder
  private readonly index: IndexWriter
  private readonly bloom: BloomWriter | undefined
  private readonly statistics = new CellStatistics()
  private readonly blockSizeBytes: number
  /** The last cell, in the open block. */
  private readonly previous = new Cell()
  /** The index key of the open block. */
  private blockKey: Uint8Array = NO_BYTES
  private lastDataOffset = -1

  constructor(
    file: WritableFile,
    private readonly options: HFileOptions,
  ) {
    const { blockSizeBytes } = options
    const lookupBytes = Math.min(LOOKUP_BLOCK_FACTOR * blockSizeBytes, MAX_LOOKUP_BLOCK_BYTES)
    this.blockSizeBytes = blockSizeBytes
    this.output = new BlockOutput(file, options.compression)
    this.block = new DataBlockBuilder(2 * blockSizeBytes)
    this.index = new IndexWriter(this.output, lookupBytes)
    this.bloom = options.bloomFilter ? new BloomWriter(this.output, lookupBytes) : undefined
  }

  /** Copies the cell, with its tags and its sequence id, before it returns. */
  add(cell: Cell): Wait {
    const { block, previous } = this
    let wait: Wait
    let startsRow = true
    if (block.isEmpty) {
      this.blockKey = firstIndexKey(cell)
    } else {
      const rowOrder = compareRows(previous, cell)
      const order = rowOrder || compareWithinRow(previous, cell)
      if (order > 0) throw invalid(`A cell of row '${printable(cell.row())}' is out of order`)
      startsRow = rowOrder !== 0
      const limit = order === 0 ? EQUAL_KEYS_STRETCH * this.blockSizeBytes : this.blockSizeBytes
      // A large cell starts its own block, so that reading its neighbours does not load it.
      if (block.sizeBytes >= limit || cell.valueEnd - cell.offset > limit)
        wait = this.cutBefore(cell)
    }
    block.add(cell, startsRow, previous)
    if (startsRow) this.bloom?.addRow(previous)
    this.statistics.add(cell)
    return wait
  }

  /** Completes and syncs the file. The caller closes it. */
  async finish(summary: HFileSummary): Promise<{ sizeBytes: number }> {
    const { output } = this
    const { cellCount } = this.statistics
    const fileInfo = encodeFileInfo(this.fileInfo(summary))
    if (cellCount > 0) this.writeDataBlock()
    const bloomMeta = cellCount > 0 ? this.bloom?.finish() : undefined
    const index = this.index.finish()
    // The index of meta blocks, of which we write none.
    output.writeBlock(Magic.rootIndex, Buffer.alloc(0))
    const fileInfoOffset = output.writeBlock(Magic.fileInfo, fileInfo).offset
    if (bloomMeta) output.writeBlock(Magic.bloomMeta, bloomMeta)
    await output.finish(
      encodeTrailer({
        ...index,
        fileInfoOffset,
        rawBytes: output.rawBytes + TRAILER_BYTES,
        metaEntryCount: 0,
        cellCount,
        firstDataOffset: cellCount > 0 ? 0 : -1,
        lastDataOffset: this.lastDataOffset,
        codecId: codecId(this.options.compression),
      }),
    )
    return { sizeBytes: output.sizeBytes }
  }

  private cutBefore(cell: Cell): Wait {
    const nextKey = indexKeyBetween(this.previous, cell)
    this.writeDataBlock()
    this.blockKey = nextKey
    this.bloom?.writeFullChunks()
    return this.output.appendIfFull()
  }

  private writeDataBlock(): void {
    const { offset, size } = this.output.writeBlock(Magic.encodedData, this.block.finish())
    this.lastDataOffset = offset
    this.index.add({ offset, size, key: this.blockKey })
  }

  private fileInfo(summary: HFileSummary): Record<string, Uint8Array> {
    const info: Record<string, Uint8Array> = {
      ...this.statistics.toFileInfo(),
      [InfoKey.createdAt]: int64(Math.floor(this.options.createdAtMs)),
      [InfoKey.encoding]: Buffer.from(ROW_INDEX_ENCODING),
      [InfoKey.hasSequenceIds]: int32(1),
      [InfoKey.tagsCompressed]: Buffer.of(0),
      [InfoKey.maxSequenceId]: int64(summary.maxSequenceId),
      [InfoKey.majorCompaction]: Buffer.of(summary.majorCompaction ? 0xff : 0),
    }
    if (this.block.isEmpty) return info
    info[InfoKey.lastKey] = keyOf(this.previous)
    if (this.bloom) {
      info[InfoKey.bloomType] = Buffer.from(ROW_BLOOM)
      info[InfoKey.lastBloomRow] = this.previous.row()
    }
    return info
  }
}
