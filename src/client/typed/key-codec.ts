import { bytesOf, NO_BYTES, prefixEnd, type Slab, type Span, successor } from '../../model/bytes.js'
import { CellWriter } from '../../model/cell-writer.js'
import { checkBoolean, show } from '../../model/check.js'
import { crc32 } from '../../model/checksum.js'
import { invalid } from '../../model/errors.js'
import { ALL_ROWS, intersect, type KeyRange } from '../../model/key-range.js'
import { checkRowLength } from '../../model/table-options.js'
import type { Bytes } from '../options.js'
import { type KeyPart, keyPart, VariablePart } from './key-parts.js'
import type { PartType } from './t.js'

/** Which keys a listing covers. Each tuple may stop short, and then stands for all that it begins. */
export interface KeyBounds {
  readonly prefix?: unknown
  readonly startsWith?: unknown
  readonly start?: unknown
  readonly stop?: unknown
  readonly includeStart?: boolean | undefined
  readonly includeStop?: boolean | undefined
  readonly reversed?: boolean | undefined
}

const DOT = 0x2e
const writer = new CellWriter()

function startingWith(prefix: Uint8Array): KeyRange {
  return { startRow: prefix, endRow: prefixEnd(prefix) }
}

/**
 * Tuples as row keys or qualifiers: the parts of key-parts.ts, one after another. A salted key
 * starts with one more byte, the CRC-32 of the rest modulo the number of buckets.
 */
export class KeyCodec {
  readonly storedName: string
  readonly saltLength: number
  /** Whether a key is the bare UTF-8 of one string. */
  readonly isText: boolean
  private readonly parts: readonly KeyPart[]
  private readonly what: string
  private readonly partNames: readonly string[]

  constructor(
    private readonly noun: string,
    types: readonly PartType[],
    /** 0 if there is no salt. */
    readonly bucketCount = 0,
  ) {
    this.parts = types.map((type, i) => keyPart(type, i === types.length - 1))
    this.what = `A ${noun}`
    this.partNames = types.map((_, i) => this.what + (types.length > 1 ? `'s part ${i + 1}` : ''))
    this.saltLength = bucketCount > 0 ? 1 : 0
    const names = this.parts.map((part) => part.storedName)
    this.storedName = (bucketCount > 0 ? [`salted(${bucketCount})`, ...names] : names).join(', ')
    this.isText = this.storedName === 'string'
  }

  encode(key: unknown): Span {
    const { parts, saltLength } = this
    writer.truncate(0)
    if (saltLength > 0) writer.skip(saltLength)
    this.write(this.checkTuple(this.what, key, parts.length))
    const span = writer.take()
    if (saltLength > 0) {
      const { slab, start, end } = span
      slab.bytes[start] = crc32(slab.window(start + 1, end - start - 1)) % this.bucketCount
    }
    return span
  }

  encodeRow(key: unknown): Span {
    const row = this.encode(key)
    checkRowLength('A row key', row.end - row.start)
    return row
  }

  /** For the byte level, which takes a key of one string as it is. */
  bytes(key: unknown): Bytes {
    const isText = this.isText && Array.isArray(key) && key.length === 1
    return isText && typeof key[0] === 'string' ? key[0] : bytesOf(this.encode(key))
  }

  /** Throws a reason if the bytes are not such a key. */
  decode(slab: Slab, start: number, end: number): unknown[] {
    if (this.isText) return [slab.bytes.toString('utf8', start, end)]
    const { parts } = this
    const reader = { slab, at: start + this.saltLength, end }
    const key = parts.map((part) => part.read(reader))
    if (reader.at < end) throw new Error(`it has ${end - reader.at} bytes after its last part`)
    return key
  }

  /** The keys that a tuple begins, without their salt. */
  group(what: string, tuple: unknown): KeyRange {
    const values = this.checkTuple(what, tuple, 1)
    writer.truncate(0)
    this.write(values)
    const bytes = bytesOf(writer.take())
    const last = this.parts[values.length - 1]
    const isExact = last instanceof VariablePart && last.isBare
    return isExact ? { startRow: bytes, endRow: successor(bytes) } : startingWith(bytes)
  }

  /** What lies between the start and the stop, of ranges that have no salt. */
  narrowed(prefixed: KeyRange[], bounds: KeyBounds): KeyRange[] {
    const reversed = checkBoolean('reversed', bounds.reversed ?? false)
    const { start, stop, includeStart = true, includeStop = false } = bounds
    const sides = [
      start === undefined ? ALL_ROWS : this.side('start', start, includeStart, !reversed),
      stop === undefined ? ALL_ROWS : this.side('stop', stop, includeStop, reversed),
    ]
    let ranges = prefixed
    for (const side of sides) ranges = side ? ranges.flatMap((r) => intersect(r, side) ?? []) : []
    return ranges
  }

  /** The keys that a prefix and `startsWith` select, without their salt, in ascending ranges. */
  prefixed({ prefix, startsWith }: KeyBounds): KeyRange[] {
    const values = prefix === undefined ? [] : this.checkTuple('prefix', prefix, 1)
    writer.truncate(0)
    if (startsWith !== undefined) {
      const next = this.parts[values.length]
      if (!(next instanceof VariablePart) || next.isHost) {
        throw invalid(
          `startsWith needs a string or bytes next in the ${this.noun} [${this.storedName}]`,
        )
      }
      this.write(values)
      next.writeStart(writer, 'startsWith', startsWith)
      return [startingWith(bytesOf(writer.take()))]
    }
    if (values.length === 0) return [ALL_ROWS]
    const exact = this.group('prefix', values)
    const last = this.parts[values.length - 1]
    if (!(last instanceof VariablePart && last.isHost)) return [exact]
    // Hosts such as example-2.org sort between example.org and its subdomains.
    this.write(values.slice(0, -1))
    last.writeStart(writer, 'prefix', values.at(-1))
    last.writeByte(writer, DOT)
    const subdomains = startingWith(bytesOf(writer.take()))
    return [exact, subdomains].sort((a, b) => Buffer.compare(a.startRow, b.startRow))
  }

  /** All keys above a bound, or below it. Undefined if there can be none. */
  private side(
    what: string,
    tuple: unknown,
    isIncluded: boolean,
    isAbove: boolean,
  ): KeyRange | undefined {
    const { startRow, endRow } = this.group(what, tuple)
    if (checkBoolean(`Whether to include ${what}`, isIncluded)) {
      return isAbove ? { startRow, endRow: NO_BYTES } : { startRow: NO_BYTES, endRow }
    }
    // An empty edge would mean no limit, where it means that nothing lies beyond.
    if ((isAbove ? endRow : startRow).length === 0) return undefined
    return isAbove
      ? { startRow: endRow, endRow: NO_BYTES }
      : { startRow: NO_BYTES, endRow: startRow }
  }

  private write(values: readonly unknown[]): void {
    for (let i = 0; i < values.length; i++)
      this.parts[i]!.write(writer, this.partNames[i]!, values[i])
  }

  private checkTuple(what: string, tuple: unknown, minLength: number): readonly unknown[] {
    const { parts } = this
    if (Array.isArray(tuple) && tuple.length >= minLength && tuple.length <= parts.length)
      return tuple
    const names = parts.map((part) => part.storedName).join(', ')
    const extent = minLength < parts.length ? ' or its first parts' : ''
    throw invalid(`${what} must be the array [${names}]${extent}, not ${show(tuple)}`)
  }
}

/** The part of a salt's bucket that holds a range of keys. */
export function inBucket(bucket: number, { startRow, endRow }: KeyRange): KeyRange {
  const salt = Uint8Array.of(bucket)
  return {
    startRow: Buffer.concat([salt, startRow]),
    endRow: endRow.length === 0 ? prefixEnd(salt) : Buffer.concat([salt, endRow]),
  }
}
