import { CellWriter } from '../model/cell-writer.js'
import { Cell, LENGTHS_BYTES, TAGS_LENGTH_BYTES } from '../model/cell.js'
import { KIB } from '../model/limits.js'
import type { ByteReader } from './byte-reader.js'
import { checkKey } from './data-block.js'
import type { CellLayout } from './format.js'
import { TagDictionary } from './tag-dictionary.js'

/*
 * HBase's three encodings that store a cell as its difference from the one before. We only read
 * them. A block starts with its size when expanded(4). After each cell's value come a varint
 * tagsLength with the tags, and a vlong sequence id, if the file has those. Lengths are varints,
 * and `shared` counts the bytes at the start of the key that are those of the previous key.
 */

const TIMESTAMP_BYTES = 8
/** A key ends with its timestamp and type. */
const KEY_TAIL_BYTES = TIMESTAMP_BYTES + 1
const MAX_TAGS_BYTES = 0xffff

/** Puts packed cells together from the input and from the previous cell. */
abstract class DeltaDecoder {
  /** The previous cell, until the next is complete. */
  protected readonly cell = new Cell()
  protected isFirst = true
  /** The two take turns, so that the previous cell stays whole. */
  protected out = new CellWriter(KIB)
  private spare = new CellWriter(KIB)

  constructor(protected readonly input: ByteReader) {
    input.skip(4)
  }

  /** Adds the key and then the value to `out`, and returns the length of the key. */
  protected abstract addKeyAndValue(): number

  *cells(layout: CellLayout): Generator<Cell> {
    const { input, cell } = this
    const dictionary = layout.hasCompressedTags ? new TagDictionary() : undefined
    for (; input.remaining > 0; this.isFirst = false) {
      const out = this.spare
      this.spare = this.out
      this.out = out
      out.truncate(0)
      out.skip(LENGTHS_BYTES)
      const keyLength = this.addKeyAndValue()
      const valueEnd = out.end
      checkKey(input, out.slab.view, LENGTHS_BYTES, keyLength)

      const tagsLength = layout.hasTags ? input.varint() : 0
      if (tagsLength > MAX_TAGS_BYTES) throw input.damage('the tags of a cell are too long')
      out.skip(TAGS_LENGTH_BYTES)
      if (dictionary) dictionary.expand(input, tagsLength, out)
      else this.addInput(tagsLength)

      out.slab.view.setInt32(0, keyLength)
      out.slab.view.setInt32(4, valueEnd - LENGTHS_BYTES - keyLength)
      cell.pointAt(out.slab, 0).tagsLength = tagsLength
      if (layout.hasSequenceIds) cell.sequenceId = input.vlong()
      yield cell
    }
  }

  protected get previousKeyLength(): number {
    return this.cell.valueOffset - LENGTHS_BYTES
  }

  protected addInput(length: number): void {
    this.out.addBytes(this.input.slab, this.input.skip(length), length)
  }

  protected addPrevious(offset: number, length: number): void {
    if (length === 0) return
    if (this.isFirst || offset + length > this.cell.valueEnd) {
      throw this.input.damage('a cell shares more than the cell before it has')
    }
    this.out.addBytes(this.cell.slab, offset, length)
  }

  /** Adds from the input until the key has that length. */
  protected fillKeyTo(length: number): void {
    this.addInput(LENGTHS_BYTES + length - this.out.end)
  }

  /** Adds a key up to its timestamp. The input leaves out the family, which comes with its length. */
  protected addColumn(keyLength: number, shared: number, family: ByteReader): void {
    this.addPrevious(LENGTHS_BYTES, shared)
    if (shared < 2) this.fillKeyTo(2)
    const rowEnd = 2 + this.out.slab.view.getUint16(LENGTHS_BYTES)
    if (shared < rowEnd) {
      this.fillKeyTo(rowEnd)
      this.out.addBytes(family.slab, family.at, family.remaining)
    }
    this.fillKeyTo(keyLength - KEY_TAIL_BYTES)
  }

  protected addType(isSame: number): void {
    if (isSame) this.addPrevious(this.cell.valueOffset - 1, 1)
    else this.addInput(1)
  }

  /** Takes a family with its length from the input. */
  protected takeFamily(): ByteReader {
    const length = this.input.uint8()
    this.input.at--
    return this.input.part(1 + length)
  }
}

/** A cell is: restOfKeyLength valueLength shared restOfKey value. */
export class PrefixDecoder extends DeltaDecoder {
  protected addKeyAndValue(): number {
    const { input } = this
    const restLength = input.varint()
    const valueLength = input.varint()
    const shared = input.varint()
    this.addPrevious(LENGTHS_BYTES, shared)
    this.addInput(restLength + valueLength)
    return shared + restLength
  }
}

const Diff = {
  sameKeyLength: 1,
  sameValueLength: 2,
  sameType: 4,
  /** It is to be taken from the previous timestamp. */
  timeIsDifference: 8,
  /** Three bits: the bytes of the time, less one. */
  timeWidthShift: 4,
  timeIsNegative: 128,
} as const

/**
 * The family stands once, before the cells. A cell is:
 * flags(1) [keyLength] [valueLength] shared restOfColumn time(little-endian) [type(1)] value.
 */
export class DiffDecoder extends DeltaDecoder {
  private readonly family = this.takeFamily()
  private timestamp = 0n

  protected addKeyAndValue(): number {
    const { input, out } = this
    const flags = input.uint8()
    const keyLength = flags & Diff.sameKeyLength ? this.previousKeyLength : input.varint()
    const valueLength = flags & Diff.sameValueLength ? this.cell.valueLength : input.varint()
    this.addColumn(keyLength, input.varint(), this.family)

    const width = 1 + ((flags >> Diff.timeWidthShift) & 7)
    let time = 0n
    for (let i = 0; i < width; i++) time |= BigInt(input.uint8()) << BigInt(8 * i)
    if (flags & Diff.timeIsNegative) time = -time
    this.timestamp = flags & Diff.timeIsDifference ? this.timestamp - time : time
    out.skip(TIMESTAMP_BYTES)
    out.slab.view.setBigInt64(out.end - TIMESTAMP_BYTES, this.timestamp)

    this.addType(flags & Diff.sameType)
    this.addInput(valueLength)
    return keyLength
  }
}

const FastDiff = {
  /** How many leading bytes of the timestamp are those of the previous one. */
  sharedTimeMask: 7,
  sameKeyLength: 8,
  sameValueLength: 16,
  sameType: 32,
  sameValue: 64,
} as const

/**
 * Only the first cell has the family. A cell is:
 * flags(1) [keyLength] [valueLength] shared restOfColumn restOfTimestamp [type(1)] [value].
 */
export class FastDiffDecoder extends DeltaDecoder {
  private family: ByteReader | undefined = undefined

  protected addKeyAndValue(): number {
    const { input, cell } = this
    const flags = input.uint8()
    const keyLength = flags & FastDiff.sameKeyLength ? this.previousKeyLength : input.varint()
    const valueLength = flags & FastDiff.sameValueLength ? cell.valueLength : input.varint()
    const shared = input.varint()
    if (this.family) this.addColumn(keyLength, shared, this.family)
    else this.addFirstColumn(keyLength)

    const sharedTime = flags & FastDiff.sharedTimeMask
    this.addPrevious(cell.valueOffset - KEY_TAIL_BYTES, sharedTime)
    this.addInput(TIMESTAMP_BYTES - sharedTime)

    this.addType(flags & FastDiff.sameType)
    if (flags & FastDiff.sameValue) this.addPrevious(cell.valueOffset, valueLength)
    else this.addInput(valueLength)
    return keyLength
  }

  private addFirstColumn(keyLength: number): void {
    const { input } = this
    const keyOffset = input.at
    input.skip(input.uint16())
    this.family = this.takeFamily()
    input.at = keyOffset
    this.fillKeyTo(keyLength - KEY_TAIL_BYTES)
  }
}
