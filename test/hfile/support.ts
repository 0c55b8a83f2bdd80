import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { HFileReader } from '../../src/hfile/reader.js'
import { TRAILER_BYTES } from '../../src/hfile/trailer.js'
import { HFileWriter } from '../../src/hfile/writer.js'
import { EMPTY_SLAB, Slab } from '../../src/model/bytes.js'
import { Cell, CellType, compareKeys } from '../../src/model/cell.js'

export const PATH = 'table/region/f/0001'
export const START = new Cell().aimAtRow(EMPTY_SLAB, 0, 0)

export function makeCell(fields) {
  const { timestamp = 1n, type = CellType.Put, sequenceId = 1 } = fields
  const [row, family, qualifier, value, tags] = [
    fields.row,
    fields.family ?? 'f',
    fields.qualifier ?? 'q',
    fields.value ?? '',
    fields.tags ?? '',
  ].map((part) => Buffer.from(part))
  const keyLength = 12 + row.length + family.length + qualifier.length
  const bytes = Buffer.allocUnsafe(8 + keyLength + value.length + (tags.length && 2 + tags.length))
  let at = bytes.writeInt32BE(keyLength)
  at = bytes.writeInt32BE(value.length, at)
  at = bytes.writeUInt16BE(row.length, at)
  at = bytes.writeUInt8(family.length, at + row.copy(bytes, at))
  at += family.copy(bytes, at)
  at = bytes.writeBigInt64BE(timestamp, at + qualifier.copy(bytes, at))
  at = bytes.writeUInt8(type, at)
  at += value.copy(bytes, at)
  if (tags.length > 0) tags.copy(bytes, bytes.writeUInt16BE(tags.length, at))
  const cell = new Cell().pointAt(new Slab(bytes), 0)
  cell.tagsLength = tags.length
  cell.sequenceId = sequenceId
  return cell
}

export function rowKey(row) {
  const bytes = Buffer.from(row)
  return new Cell().aimAtRow(new Slab(bytes), 0, bytes.length)
}

/** All that a cell holds, as text: the packed cell, its tags and its sequence id. */
export function show(cell) {
  if (!cell) return undefined
  const hex = (start, end) => cell.slab.bytes.toString('hex', start, end)
  const tags = hex(cell.valueEnd + 2, cell.valueEnd + 2 + cell.tagsLength)
  return `${hex(cell.offset, cell.valueEnd)} ${tags} ${cell.sequenceId}`
}

const EDGE_BYTES = [0, 1, 0x61, 0x7f, 0x80, 0xff]
const TIMESTAMPS = [
  0n,
  1n,
  2n ** 31n,
  2n ** 32n,
  1_700_000_000_000n,
  2n ** 63n - 2n,
  2n ** 63n - 1n,
]
const SEQUENCE_IDS = [0, 127, 128, 255, 256, 2 ** 24, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1]

function edgeBytes(random, length) {
  return Buffer.from(Array.from({ length }, () => random.pick(EDGE_BYTES)))
}

function randomTags(random) {
  const tag = () => {
    const body = edgeBytes(random, 1 + random.int(3))
    return Buffer.concat([Buffer.of(0, body.length + 1, 64), body])
  }
  return Buffer.concat(Array.from({ length: random.pick([0, 0, 0, 1, 3]) }, tag))
}

/** Sorted cells with binary keys that are often prefixes of each other, or equal. */
export function randomCells(random, count, rowCount) {
  const prefix = random.bytes(random.pick([0, 0, 3, 40]))
  const rows = Array.from({ length: rowCount }, () =>
    Buffer.concat([prefix, edgeBytes(random, 1 + random.int(9))]),
  )
  const qualifierLimit = random.pick([1, 2, 6])
  const cells = Array.from({ length: count }, () =>
    makeCell({
      row: random.pick(rows),
      qualifier: edgeBytes(random, random.int(qualifierLimit)),
      timestamp: random.pick(TIMESTAMPS),
      type: random.int(3) ? CellType.Put : random.pick(Object.values(CellType)),
      value: random.bytes(random.int(50) ? random.int(20) : 700),
      tags: randomTags(random),
      sequenceId: random.int(2) ? random.int(1e6) : random.pick(SEQUENCE_IDS),
    }),
  )
  return cells.sort((a, b) => compareKeys(a, b) || b.sequenceId - a.sequenceId)
}

export function numberedRow(i) {
  return `row-${String(i).padStart(7, '0')}`
}

export function numberedCells(count, valueBytes = 100) {
  return Array.from({ length: count }, (_, i) =>
    makeCell({ row: numberedRow(i), value: Buffer.alloc(valueBytes, i), sequenceId: i + 1 }),
  )
}

export async function write(cells, options = {}, appends = []) {
  const file = {
    // Copying late shows a writer that reuses its buffer too soon.
    append: (bytes) => Promise.resolve().then(() => void appends.push(Buffer.from(bytes))),
    sync: async () => {},
    close: async () => {},
  }
  const defaults = { blockSizeBytes: 1024, compression: 'none', bloomFilter: true, createdAtMs: 5 }
  const writer = new HFileWriter(file, { ...defaults, ...options })
  for (const cell of cells) {
    const wait = writer.add(cell)
    if (wait) await wait
  }
  await writer.finish({ maxSequenceId: 0, majorCompaction: false })
  return Buffer.concat(appends)
}

/** A file that logs its reads, and answers late whenever `isSlow` says so. */
export function fileOf(bytes, isSlow = () => false) {
  const reads = []
  return {
    reads,
    size: bytes.length,
    read(target, position) {
      if (position < 0 || position + target.length > bytes.length) throw new Error('Out of range')
      reads.push({ position, length: target.length })
      const copy = () => target.set(bytes.subarray(position, position + target.length))
      return isSlow() ? Promise.resolve().then(copy) : copy()
    },
    close: async () => {},
  }
}

export function open(file, cache = new BlockCache(2 ** 26)) {
  return HFileReader.open(Buffer.isBuffer(file) ? fileOf(file) : file, PATH, cache)
}

/** The cells are shown only at the end, which tests that their bytes stay as they were. */
export async function scan(reader, options?) {
  const cursor = reader.cursor(options)
  const cells = []
  for (let wait = cursor.seek(START); ; wait = cursor.next()) {
    if (wait) await wait
    if (!cursor.cell) return cells.map(show)
    cells.push(new Cell().assign(cursor.cell))
  }
}

/*
 * Each file in samples/ holds the cells of cells.txt. HBase 2.6.4 wrote hbase-ENCODING-CODEC, through
 * test/interop/java/HFileExchange.java. The windrow-CODEC files are the first stored format: never
 * write them anew, since users' files will not be.
 */
const SAMPLE_FOLDER = fileURLToPath(new URL('samples/', import.meta.url))
export const SAMPLES = readdirSync(SAMPLE_FOLDER).filter((name) => name.endsWith('.hfile'))
export const samplePath = (name) => SAMPLE_FOLDER + name
export const sample = (name) => readFileSync(samplePath(name))
export const SAMPLE_CELLS = sample('cells.txt').toString().trimEnd().split('\n')

/** The key of a cell that `show` has shown. */
export function keyOfShown(text) {
  return new Cell().pointAt(new Slab(Buffer.from(text.split(' ')[0], 'hex')), 0)
}

/** Where each block starts, with its magic. */
export function blocksOf(bytes) {
  const blocks = []
  for (let offset = 0; offset < bytes.length - TRAILER_BYTES;) {
    const size = 33 + bytes.readInt32BE(offset + 8)
    blocks.push({ offset, size, magic: bytes.toString('latin1', offset, offset + 8) })
    offset += size
  }
  return blocks
}
