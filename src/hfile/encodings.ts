import { Cell, LENGTHS_BYTES, sameRow } from '../model/cell.js'
import type { Block } from './block.js'
import { ByteReader, unsupported } from './byte-reader.js'
import { tightSlab } from './compression.js'
import {
  checkKey,
  DataBlockBuilder,
  ENCODING_ID_BYTES,
  parseDataBlock,
  ROW_INDEX_ENCODING,
  ROW_INDEX_ID,
  takeCells,
} from './data-block.js'
import { DiffDecoder, FastDiffDecoder, PrefixDecoder } from './delta-encodings.js'
import { type CellLayout, Magic, MAX_BLOCK_BYTES } from './format.js'

export interface DataFormat {
  readonly magic: Magic
  decode(payload: ByteReader): Block
}

/** Yields one Cell object, re-aimed, for each cell of a payload. */
type CellSource = (payload: ByteReader, layout: CellLayout) => Iterable<Cell>

const ENCODINGS = new Map<string, { id: number | undefined; cells: CellSource }>([
  ['NONE', { id: undefined, cells: plainCells }],
  ['PREFIX', { id: 2, cells: (payload, layout) => new PrefixDecoder(payload).cells(layout) }],
  ['DIFF', { id: 3, cells: (payload, layout) => new DiffDecoder(payload).cells(layout) }],
  ['FAST_DIFF', { id: 4, cells: (payload, layout) => new FastDiffDecoder(payload).cells(layout) }],
  [
    ROW_INDEX_ENCODING,
    { id: ROW_INDEX_ID, cells: (payload, layout) => plainCells(takeCells(payload), layout) },
  ],
])

export function dataFormatFor(layout: CellLayout, path: string): DataFormat {
  const encoding = ENCODINGS.get(layout.encoding)
  if (!encoding) throw unsupported(path, `has the block encoding ${layout.encoding}`)
  const { id, cells } = encoding
  const isOurs = id === ROW_INDEX_ID && layout.hasTags && layout.hasSequenceIds
  return {
    magic: id === undefined ? Magic.plainData : Magic.encodedData,
    decode(payload) {
      if (id !== undefined && payload.uint16() !== id) {
        throw payload.damage(`a data block is not in the file's encoding, ${layout.encoding}`)
      }
      return parseDataBlock(isOurs ? payload : rebuild(payload, cells(payload, layout)))
    },
  }
}

function rebuild(payload: ByteReader, cells: Iterable<Cell>): ByteReader {
  const builder = new DataBlockBuilder(2 * payload.remaining)
  const previous = new Cell()
  for (const cell of cells) {
    builder.add(cell, !sameRow(previous, cell), previous)
    if (builder.sizeBytes > MAX_BLOCK_BYTES) {
      throw payload.damage(`a data block expands to more than ${MAX_BLOCK_BYTES} bytes`)
    }
  }
  const slab = tightSlab(builder.finish())
  return new ByteReader(
    slab,
    ENCODING_ID_BYTES,
    slab.bytes.length,
    payload.path,
    payload.fileOffset,
  )
}

function* plainCells(input: ByteReader, layout: CellLayout): Generator<Cell> {
  const cell = new Cell()
  while (input.remaining > 0) {
    const offset = input.at
    const keyLength = input.uint32()
    input.skip(keyLength + input.uint32())
    checkKey(input, input.slab.view, offset + LENGTHS_BYTES, keyLength)
    cell.pointAt(input.slab, offset)
    if (layout.hasTags) input.skip((cell.tagsLength = input.uint16()))
    if (layout.hasSequenceIds) cell.sequenceId = input.vlong()
    yield cell
  }
}
