import { resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { ReadableFile } from '../fs/file-system.js'
import { LocalFileSystem } from '../fs/local.js'
import { BlockCache } from '../hfile/block-cache.js'
import { codecName } from '../hfile/compression.js'
import { InfoKey } from '../hfile/format.js'
import { lastKeyOf, type Metadata, readMetadata } from '../hfile/metadata.js'
import { HFileReader } from '../hfile/reader.js'
import { EMPTY_SLAB, printable } from '../model/bytes.js'
import { Cell, cellTypeName, TAGS_LENGTH_BYTES } from '../model/cell.js'
import { KIB } from '../model/limits.js'

export interface HFileCommandOptions {
  file: string
  printCells: boolean
  printMeta: boolean
}

const BATCH_CHARACTERS = 64 * KIB
/** A tag's length(2) and type(1). */
const TAG_HEADER_BYTES = 3

const INTEGER_INFO: readonly string[] = [
  InfoKey.averageKeyLength,
  InfoKey.averageValueLength,
  InfoKey.createdAt,
  InfoKey.earliestPut,
  InfoKey.familyMarkerCount,
  InfoKey.hasSequenceIds,
  InfoKey.maxCellSequenceId,
  InfoKey.maxSequenceId,
  InfoKey.maxTagsLength,
]
const FLAG_INFO: readonly string[] = [InfoKey.majorCompaction, InfoKey.tagsCompressed]

/** Leaves `output` open. */
export async function printHFile(
  options: HFileCommandOptions,
  output: NodeJS.WritableStream,
): Promise<void> {
  const file = await new LocalFileSystem().open(resolve(options.file))
  try {
    await pipeline(describe(file, options), output, { end: false })
  } finally {
    await file.close()
  }
}

async function* describe(file: ReadableFile, options: HFileCommandOptions): AsyncGenerator<string> {
  const metadata = await readMetadata(file, options.file)
  if (options.printCells) {
    yield* cellLines(await HFileReader.open(file, options.file, new BlockCache(0)))
  }
  if (options.printMeta) yield metaLines(metadata, file.size).join('\n') + '\n'
}

async function* cellLines(reader: HFileReader): AsyncGenerator<string> {
  const cursor = reader.cursor({ cacheBlocks: false })
  let text = ''
  try {
    await cursor.seek(new Cell().aimAtRow(EMPTY_SLAB, 0, 0))
    for (let cell = cursor.cell; cell; cell = cursor.cell) {
      text += `K: ${keyText(cell)}/vlen=${cell.valueLength}/seqid=${cell.sequenceId}`
      text += ` V: ${printable(cell.value())}${tagsText(cell)}\n`
      if (text.length >= BATCH_CHARACTERS) {
        yield text
        text = ''
      }
      const wait = cursor.next()
      if (wait) await wait
    }
  } catch (error) {
    // Whoever looks into a damaged file wants every cell before the damage.
    yield text
    throw error
  }
  yield text
}

function keyText(cell: Cell): string {
  const column = `${printable(cell.family())}${cell.familyLength > 0 ? ':' : ''}${printable(cell.qualifier())}`
  const time = cell.hasLatestTimestamp ? 'LATEST_TIMESTAMP' : cell.timestamp
  return `${printable(cell.row())}/${column}/${time}/${cellTypeName(cell.type) ?? cell.type}`
}

function tagsText(cell: Cell): string {
  let text = ''
  let at = cell.valueEnd + TAGS_LENGTH_BYTES
  const end = at + cell.tagsLength
  for (let i = 0; at + TAG_HEADER_BYTES <= end; i++) {
    const tagEnd = Math.min(at + 2 + cell.view.getUint16(at), end)
    const value = printable(cell.slab.bytes.subarray(at + TAG_HEADER_BYTES, tagEnd))
    text += ` T[${i}]: [Tag type : ${cell.view.getInt8(at + 2)}, value : ${value}]`
    at = tagEnd
  }
  return text
}

function metaLines(metadata: Metadata, sizeBytes: number): string[] {
  const { trailer, info, layout } = metadata
  const { codecId, cellCount, indexLevels, indexBytes, rawBytes } = trailer
  return [
    `Cells: ${cellCount}`,
    `Size: ${sizeBytes} bytes, ${rawBytes} uncompressed`,
    `Compression: ${codecName(codecId)}`,
    `Encoding: ${layout.encoding}`,
    `Index: ${indexLevels} level(s), ${indexBytes} bytes`,
    'File info:',
    ...Array.from(info.values, ([name, value]) => {
      return `    ${printable(Buffer.from(name, 'latin1'))} = ${infoText(metadata, name, value)}`
    }),
  ]
}

function infoText({ info }: Metadata, name: string, value: Buffer): string {
  if (name === InfoKey.lastKey) return keyText(lastKeyOf(info))
  if (FLAG_INFO.includes(name)) return String(info.integer(name) !== 0)
  if (INTEGER_INFO.includes(name)) {
    return String(value.length === 8 ? value.readBigInt64BE() : info.integer(name))
  }
  if (name === InfoKey.timeRange && value.length === 16) {
    return `${value.readBigInt64BE(0)}....${value.readBigInt64BE(8)}`
  }
  return printable(value)
}
