import { Slab, type Span } from '../model/bytes.js'
import type { CellWriter } from '../model/cell-writer.js'
import { arePackedCells, readUint64, writeUint64 } from '../model/cell.js'
import { crc32 } from '../model/checksum.js'
import { newerFormat } from '../model/errors.js'

/*
 * A log is a folder of numbered segments. A segment is a header, then one frame for each group
 * commit. Integers are big-endian.
 *
 *   header  "WLOG" version(4) salt(4) previousNumber(4) previousLength(8) previousSynced(8)
 *           previousFailed(4) crc(4)
 *   frame   "WFRM" crc(4) recordsLength(4) syncedOffset(8) records
 *   record  regionId(4) schemaId(4) firstSequenceId(8) wallTime(8) highestStamp(8) origin(8)
 *           tagLength(2) resultLength(4) cellsLength(4) tag result cells
 *
 * The header is synced before any frame is written. It says where the segment before it ends, so
 * that a write which was reported as failed cannot return after later ones succeeded.
 *
 * A frame's CRC-32 covers all that follows it, and starts from salt XOR the frame's offset: a frame
 * inside a user's value, or one left over from another file, never passes for a real one.
 * `syncedOffset` is how much of the segment was synced when the frame was written. That tells
 * damage to synced data, which is an error, from a torn tail, which is not.
 */
const VERSION = 1
const SEGMENT_MAGIC = 0x574c4f47
export const SEGMENT_HEADER_BYTES = 40
export const FRAME_MAGIC = Buffer.from('WFRM')
export const FRAME_HEADER_BYTES = 20
const RECORD_HEADER_BYTES = 50

/** Not `.log`, which backups skip and cleaners remove. */
export function segmentPath(directory: string, number: number): string {
  return `${directory}/${String(number).padStart(10, '0')}.wal`
}

export function segmentNumber(fileName: string): number | undefined {
  return /^\d{10}\.wal$/.test(fileName) ? Number.parseInt(fileName, 10) : undefined
}

/** How a segment ended. */
export interface SegmentEnd {
  /** 0 for none. */
  readonly number: number
  readonly length: number
  readonly syncedLength: number
  /** If not, it was synced whole before any frame of its successor was. */
  readonly failed: boolean
}

export interface SegmentHeader {
  readonly salt: number
  readonly previous: SegmentEnd
}

export function encodeSegmentHeader({ salt, previous }: SegmentHeader): Uint8Array {
  const slab = Slab.allocate(SEGMENT_HEADER_BYTES)
  const { view } = slab
  view.setUint32(0, SEGMENT_MAGIC)
  view.setUint32(4, VERSION)
  view.setUint32(8, salt)
  view.setUint32(12, previous.number)
  writeUint64(view, 16, previous.length)
  writeUint64(view, 24, previous.syncedLength)
  view.setUint32(32, Number(previous.failed))
  view.setUint32(36, crc32(slab.window(0, 36)))
  return slab.bytes
}

/** Undefined if it is torn or damaged. */
export function decodeSegmentHeader(slab: Slab, path: string): SegmentHeader | undefined {
  const { view } = slab
  if (view.byteLength < SEGMENT_HEADER_BYTES || view.getUint32(0) !== SEGMENT_MAGIC)
    return undefined
  if (view.getUint32(36) !== crc32(slab.window(0, 36))) return undefined
  if (view.getUint32(4) > VERSION) throw newerFormat(path, view.getUint32(4), VERSION)
  const previous = {
    number: view.getUint32(12),
    length: readUint64(view, 16),
    syncedLength: readUint64(view, 24),
    failed: view.getUint32(32) !== 0,
  }
  return { salt: view.getUint32(8), previous }
}

function frameCrc(slab: Slab, start: number, end: number, salt: number, offset: number): number {
  return crc32(slab.window(start + 8, end - start - 8), (salt ^ offset) >>> 0)
}

/** Fills in the header for which the writer left room, and returns the frame's bytes. */
export function sealFrame(
  writer: CellWriter,
  salt: number,
  offset: number,
  synced: number,
): Uint8Array {
  const { slab, start, end } = writer
  slab.view.setUint32(start, FRAME_MAGIC.readUInt32BE())
  slab.view.setUint32(start + 8, end - start - FRAME_HEADER_BYTES)
  writeUint64(slab.view, start + 12, synced)
  slab.view.setUint32(start + 4, frameCrc(slab, start, end, salt, offset))
  return slab.window(start, end - start)
}

export interface Frame {
  readonly end: number
  readonly syncedOffset: number
}

/** Undefined unless a whole, sound frame starts at `offset` of the segment. */
export function decodeFrame(segment: Slab, offset: number, salt: number): Frame | undefined {
  const { view } = segment
  if (offset + FRAME_HEADER_BYTES > view.byteLength) return undefined
  if (view.getUint32(offset) !== FRAME_MAGIC.readUInt32BE()) return undefined
  const end = offset + FRAME_HEADER_BYTES + view.getUint32(offset + 8)
  const syncedOffset = readUint64(view, offset + 12)
  if (end > view.byteLength || syncedOffset > offset || syncedOffset < SEGMENT_HEADER_BYTES)
    return undefined
  if (view.getUint32(offset + 4) !== frameCrc(segment, offset, end, salt, offset)) return undefined
  return { end, syncedOffset }
}

/** What one call wrote to one region. It is replayed whole or not at all. */
export interface WalRecord {
  readonly regionId: number
  /** The highest family id that its table had. A family with a higher one is newer than the record. */
  readonly schemaId: number
  /** The first cell's; the others count up from it. */
  readonly firstSequenceId: number
  readonly wallTimeMs: number
  /** The highest timestamp that the region had given out. */
  readonly highestStamp: number
  /** The id of the store where the write was first made: 64 bits. */
  readonly origin: bigint
  /** What the client tagged the call with, and the call's result; both may be empty. */
  readonly callTag: Span
  readonly callResult: Span
  /** Packed cells with tags. */
  readonly cells: Span
}

export function encodeRecord(writer: CellWriter, record: WalRecord): void {
  const { callTag, callResult, cells } = record
  writer.skip(RECORD_HEADER_BYTES)
  const { view } = writer.slab
  const at = writer.end - RECORD_HEADER_BYTES
  view.setUint32(at, record.regionId)
  view.setUint32(at + 4, record.schemaId)
  writeUint64(view, at + 8, record.firstSequenceId)
  writeUint64(view, at + 16, record.wallTimeMs)
  writeUint64(view, at + 24, record.highestStamp)
  view.setBigUint64(at + 32, record.origin)
  view.setUint16(at + 40, callTag.end - callTag.start)
  view.setUint32(at + 42, callResult.end - callResult.start)
  view.setUint32(at + 46, cells.end - cells.start)
  writer.addBytes(callTag.slab, callTag.start, callTag.end - callTag.start)
  writer.addBytes(callResult.slab, callResult.start, callResult.end - callResult.start)
  writer.addBytes(cells.slab, cells.start, cells.end - cells.start)
}

/** Undefined if the record does not fit before `end`. The next one starts where its cells end. */
export function decodeRecord(slab: Slab, at: number, end: number): WalRecord | undefined {
  const { view } = slab
  const tagStart = at + RECORD_HEADER_BYTES
  if (tagStart > end) return undefined
  const resultStart = tagStart + view.getUint16(at + 40)
  const cellsStart = resultStart + view.getUint32(at + 42)
  const cellsEnd = cellsStart + view.getUint32(at + 46)
  if (!arePackedCells({ slab, start: cellsStart, end: cellsEnd }) || cellsEnd > end)
    return undefined
  return {
    regionId: view.getUint32(at),
    schemaId: view.getUint32(at + 4),
    firstSequenceId: readUint64(view, at + 8),
    wallTimeMs: readUint64(view, at + 16),
    highestStamp: readUint64(view, at + 24),
    origin: view.getBigUint64(at + 32),
    callTag: { slab, start: tagStart, end: resultStart },
    callResult: { slab, start: resultStart, end: cellsStart },
    cells: { slab, start: cellsStart, end: cellsEnd },
  }
}
