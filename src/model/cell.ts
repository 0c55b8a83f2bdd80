import { compareBytes, EMPTY_SLAB, type Slab, type Span } from './bytes.js'

/*
 * A packed cell is HBase's KeyValue. Integers are big-endian.
 *
 *   keyLength(4) valueLength(4) key value
 *   key = rowLength(2) row familyLength(1) family qualifier timestamp(8) type(1)
 *
 * Mutations, the WAL, the MemStore and our HFiles follow it with tagsLength(2) and tags, where a
 * tag is length(2) type(1) bytes and its length counts the type. Read results carry no tags.
 */
export const LENGTHS_BYTES = 8
/** The bytes of a key beside its row, family and qualifier. */
export const KEY_OVERHEAD_BYTES = 12
export const TAGS_LENGTH_BYTES = 2
/** A tag that holds the cell's own TTL: 8 bytes of milliseconds. */
export const TTL_TAG = 8
export const TTL_TAG_BYTES = 11

/** Among cells of one timestamp, higher codes sort first. */
export const CellType = {
  Put: 4,
  Delete: 8,
  DeleteFamilyVersion: 10,
  DeleteColumn: 12,
  DeleteFamily: 14,
} as const

export type CellTypeName = keyof typeof CellType

export function cellTypeName(code: number): CellTypeName | undefined {
  return (Object.keys(CellType) as CellTypeName[]).find((name) => CellType[name] === code)
}

export function isFamilyMarker(type: number): boolean {
  return type === CellType.DeleteFamily || type === CellType.DeleteFamilyVersion
}

/** The type of a seek key that sorts before every cell of its timestamp. */
const FIRST_TYPE = 255
/** The qualifier length of a seek key that sorts after every cell of its row. */
const PAST_ROW = -1

/** 2^63-1 in two halves. In a mutation it asks for the server's time. */
export const LATEST_HIGH = 0x7fffffff
export const LATEST_LOW = 0xffffffff
export const TWO_TO_32 = 2 ** 32

/**
 * Points at a packed cell, or stands for a place between cells (a seek key). It owns no bytes, and
 * is re-aimed rather than re-made. A seek key has only a row, a qualifier, a timestamp and a type.
 */
export class Cell {
  slab: Slab = EMPTY_SLAB
  view: DataView = EMPTY_SLAB.view
  /** Where keyLength stands. */
  offset = 0
  rowOffset = 0
  rowLength = 0
  /** Differs from `view` only in a seek key. */
  qualifierView: DataView = EMPTY_SLAB.view
  qualifierOffset = 0
  qualifierLength = 0
  /** The timestamp's halves: numbers compare ten times faster than a bigint. */
  timeHigh = 0
  timeLow = 0
  type = 0
  valueOffset = 0
  valueLength = 0
  /** Set by whoever knows that tags follow the value; `pointAt` zeroes it. */
  tagsLength = 0
  /** Set by the cursor that found the cell. */
  sequenceId = 0

  /** Aims at the packed cell that starts at `offset`. */
  pointAt(slab: Slab, offset: number): this {
    this.pointAtKey(slab, offset + LENGTHS_BYTES, slab.view.getInt32(offset))
    this.offset = offset
    this.valueLength = slab.view.getInt32(offset + 4)
    this.tagsLength = 0
    return this
  }

  /** Aims at a packed cell that tags follow, and returns the offset after them. */
  pointAtTagged(slab: Slab, offset: number): number {
    const valueEnd = this.pointAt(slab, offset).valueEnd
    this.tagsLength = slab.view.getUint16(valueEnd)
    return valueEnd + TAGS_LENGTH_BYTES + this.tagsLength
  }

  /** Aims at a bare key, such as an index holds. */
  pointAtKey(slab: Slab, keyOffset: number, keyLength: number): this {
    const view = slab.view
    const keyEnd = keyOffset + keyLength
    const rowLength = view.getUint16(keyOffset)
    const familyLengthOffset = keyOffset + 2 + rowLength
    const qualifierOffset = familyLengthOffset + 1 + view.getUint8(familyLengthOffset)
    this.slab = slab
    this.view = view
    this.rowOffset = keyOffset + 2
    this.rowLength = rowLength
    this.qualifierView = view
    this.qualifierOffset = qualifierOffset
    this.qualifierLength = keyEnd - 9 - qualifierOffset
    this.timeHigh = view.getInt32(keyEnd - 9)
    this.timeLow = view.getUint32(keyEnd - 5)
    this.type = view.getUint8(keyEnd - 1)
    this.valueOffset = keyEnd
    return this
  }

  /** Aims where `other` aims, and stays there when `other` moves on. */
  assign(other: Cell): this {
    this.aimInColumnOf(other, other.timeHigh, other.timeLow)
    this.offset = other.offset
    this.type = other.type
    this.valueOffset = other.valueOffset
    this.valueLength = other.valueLength
    this.tagsLength = other.tagsLength
    this.sequenceId = other.sequenceId
    return this
  }

  /** Becomes the seek key before every cell of a row. */
  aimAtRow(slab: Slab, rowOffset: number, rowLength: number): this {
    this.slab = slab
    this.view = slab.view
    this.rowOffset = rowOffset
    this.rowLength = rowLength
    this.qualifierLength = 0
    this.timeHigh = LATEST_HIGH
    this.timeLow = LATEST_LOW
    this.type = FIRST_TYPE
    return this
  }

  aimAtRowOf(cell: Cell): this {
    return this.aimAtRow(cell.slab, cell.rowOffset, cell.rowLength)
  }

  /** Becomes the seek key after every cell of `cell`'s row. */
  aimPastRowOf(cell: Cell): this {
    this.aimAtRowOf(cell).qualifierLength = PAST_ROW
    return this
  }

  /** Becomes the seek key before every cell of a column in `cell`'s row. */
  aimAtColumn(cell: Cell, qualifierView: DataView, offset: number, length: number): this {
    this.aimAtRowOf(cell)
    this.qualifierView = qualifierView
    this.qualifierOffset = offset
    this.qualifierLength = length
    return this
  }

  /** Becomes the seek key before every cell of that timestamp in `cell`'s column. */
  aimInColumnOf(cell: Cell, timeHigh: number, timeLow: number): this {
    this.aimAtColumn(cell, cell.qualifierView, cell.qualifierOffset, cell.qualifierLength)
    this.timeHigh = timeHigh
    this.timeLow = timeLow
    return this
  }

  /** Becomes the seek key after every cell of `cell`'s column. */
  aimPastColumnOf(cell: Cell): this {
    return this.aimInColumnOf(cell, -TWO_TO_32 / 2, 0)
  }

  /** Becomes the seek key after every cell that has `cell`'s column, timestamp and type. */
  aimPastKeyOf(cell: Cell): this {
    const type = cell.type
    this.aimInColumnOf(cell, cell.timeHigh, cell.timeLow).type = type - 1
    return this
  }

  get familyOffset(): number {
    return this.rowOffset + this.rowLength + 1
  }

  get familyLength(): number {
    return this.qualifierOffset - this.familyOffset
  }

  get valueEnd(): number {
    return this.valueOffset + this.valueLength
  }

  /** The timestamp as a number: exact up to 2^53, which is enough to compare with a clock. */
  get timeMs(): number {
    return this.timeHigh * TWO_TO_32 + this.timeLow
  }

  get timestamp(): bigint {
    return this.view.getBigInt64(this.valueOffset - 9)
  }

  get hasLatestTimestamp(): boolean {
    return this.timeHigh === LATEST_HIGH && this.timeLow === LATEST_LOW
  }

  /** Overwrites the timestamp, in the packed bytes too. */
  setTimestamp(high: number, low: number): void {
    this.view.setInt32(this.valueOffset - 9, (this.timeHigh = high))
    this.view.setUint32(this.valueOffset - 5, (this.timeLow = low))
  }

  setTimeMs(timeMs: number): void {
    this.setTimestamp(Math.floor(timeMs / TWO_TO_32), timeMs >>> 0)
  }

  /** The cell's own TTL, or Infinity. */
  ttlMs(): number {
    let at = this.valueEnd + TAGS_LENGTH_BYTES
    const end = at + this.tagsLength
    for (; at + TTL_TAG_BYTES <= end; at += 2 + this.view.getUint16(at)) {
      if (this.view.getUint8(at + 2) === TTL_TAG) return readUint64(this.view, at + 3)
    }
    return Infinity
  }

  /** These four are views of borrowed bytes, for code that is not hot. */
  row(): Uint8Array {
    return this.slab.window(this.rowOffset, this.rowLength)
  }

  family(): Uint8Array {
    return this.slab.window(this.familyOffset, this.familyLength)
  }

  qualifier(): Uint8Array {
    return this.slab.window(this.qualifierOffset, this.qualifierLength)
  }

  value(): Uint8Array {
    return this.slab.window(this.valueOffset, this.valueLength)
  }
}

/** Exact up to 2^53. */
export function readUint64(view: DataView, offset: number): number {
  return view.getUint32(offset) * TWO_TO_32 + view.getUint32(offset + 4)
}

export function writeUint64(view: DataView, offset: number, value: number): void {
  view.setUint32(offset, Math.floor(value / TWO_TO_32))
  view.setUint32(offset + 4, value >>> 0)
}

export function compareRows(a: Cell, b: Cell): number {
  return compareBytes(a.view, a.rowOffset, a.rowLength, b.view, b.rowOffset, b.rowLength)
}

export function sameRow(a: Cell, b: Cell): boolean {
  return a.rowLength === b.rowLength && compareRows(a, b) === 0
}

export function compareQualifiers(a: Cell, b: Cell): number {
  if (a.qualifierLength === PAST_ROW) return b.qualifierLength === PAST_ROW ? 0 : 1
  if (b.qualifierLength === PAST_ROW) return -1
  return compareBytes(
    a.qualifierView,
    a.qualifierOffset,
    a.qualifierLength,
    b.qualifierView,
    b.qualifierOffset,
    b.qualifierLength,
  )
}

/**
 * HBase's order within one family: row, qualifier, timestamp descending, type descending.
 * Among equal keys the later write comes first; merging adds that from the sequence ids.
 */
export function compareKeys(a: Cell, b: Cell): number {
  return compareRows(a, b) || compareWithinRow(a, b)
}

export function compareWithinRow(a: Cell, b: Cell): number {
  const order = compareQualifiers(a, b)
  if (order !== 0) return order
  if (a.timeHigh !== b.timeHigh) return a.timeHigh > b.timeHigh ? -1 : 1
  if (a.timeLow !== b.timeLow) return a.timeLow > b.timeLow ? -1 : 1
  return b.type - a.type
}

export function familyName(cell: Cell): string {
  return cell.slab.bytes.toString('utf8', cell.familyOffset, cell.qualifierOffset)
}

/** Whether the span is nothing but cells with tags, whose parts lie within them. */
export function arePackedCells({ slab: { view }, start, end }: Span): boolean {
  if (end > view.byteLength) return false
  let at = start
  while (at + LENGTHS_BYTES + KEY_OVERHEAD_BYTES <= end) {
    const keyLength = view.getUint32(at)
    const valueEnd = at + LENGTHS_BYTES + keyLength + view.getUint32(at + 4)
    const rowLength = view.getUint16(at + LENGTHS_BYTES)
    if (valueEnd + TAGS_LENGTH_BYTES > end || rowLength + KEY_OVERHEAD_BYTES > keyLength)
      return false
    const familyLength = view.getUint8(at + LENGTHS_BYTES + 2 + rowLength)
    if (rowLength + familyLength + KEY_OVERHEAD_BYTES > keyLength) return false
    at = valueEnd + TAGS_LENGTH_BYTES + view.getUint16(valueEnd)
  }
  return at === end
}
