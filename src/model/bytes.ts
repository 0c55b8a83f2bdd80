/**
 * A stretch of memory with its views made once. Hot code points into a slab by offset, because
 * making a view costs more than comparing or copying a small key.
 */
export class Slab {
  readonly bytes: Buffer
  readonly view: DataView
  private readonly buffer: ArrayBufferLike
  private readonly base: number
  readonly shared: boolean

  constructor(bytes: Uint8Array) {
    this.buffer = bytes.buffer
    this.base = bytes.byteOffset
    this.bytes = Buffer.isBuffer(bytes) ? bytes : Buffer.from(this.buffer, this.base, bytes.length)
    this.view = new DataView(this.buffer, this.base, bytes.length)
    this.shared = this.buffer instanceof SharedArrayBuffer
  }

  /** The contents are not zeroed. */
  static allocate(length: number): Slab {
    return new Slab(Buffer.allocUnsafeSlow(length))
  }

  /** A view, not a copy. */
  window(offset: number, length: number): Uint8Array {
    return new Uint8Array(this.buffer, this.base + offset, length)
  }

  /** A copy that shares no memory with the slab. */
  copyOf(offset: number, length: number): Uint8Array {
    return new Uint8Array(this.window(offset, length))
  }
}

/** The bytes [start, end) of a slab. */
export interface Span {
  readonly slab: Slab
  readonly start: number
  readonly end: number
}

export const NO_BYTES = new Uint8Array(0)
export const EMPTY_SLAB = new Slab(NO_BYTES)

export function spanOf(bytes: Uint8Array): Span {
  return { slab: new Slab(bytes), start: 0, end: bytes.length }
}

/** A view, not a copy. */
export function bytesOf({ slab, start, end }: Span): Uint8Array {
  return slab.window(start, end - start)
}

/** Unsigned bytewise order. Only the sign of the result has meaning. */
export function compareBytes(
  a: DataView,
  aOffset: number,
  aLength: number,
  b: DataView,
  bOffset: number,
  bLength: number,
): number {
  const length = aLength < bLength ? aLength : bLength
  let i = 0
  for (; i + 4 <= length; i += 4) {
    const x = a.getUint32(aOffset + i)
    const y = b.getUint32(bOffset + i)
    if (x !== y) return x < y ? -1 : 1
  }
  for (; i < length; i++) {
    const difference = a.getUint8(aOffset + i) - b.getUint8(bOffset + i)
    if (difference !== 0) return difference
  }
  return aLength - bLength
}

/** Up to here, a loop beats making a view and calling into V8. */
const WORD_LOOP_LIMIT = 256

/** The two ranges must not overlap. */
export function copyBytes(from: Slab, offset: number, length: number, to: Slab, at: number): void {
  if (length <= WORD_LOOP_LIMIT) {
    const source = from.view
    const target = to.view
    let i = 0
    for (; i + 16 <= length; i += 16) {
      target.setInt32(at + i, source.getInt32(offset + i, true), true)
      target.setInt32(at + i + 4, source.getInt32(offset + i + 4, true), true)
      target.setInt32(at + i + 8, source.getInt32(offset + i + 8, true), true)
      target.setInt32(at + i + 12, source.getInt32(offset + i + 12, true), true)
    }
    for (; i + 4 <= length; i += 4) target.setInt32(at + i, source.getInt32(offset + i, true), true)
    for (; i < length; i++) target.setUint8(at + i, source.getUint8(offset + i))
  } else if (from.shared || to.shared) {
    // V8's set() moves shared memory a byte at a time; fill() is a plain memcpy.
    to.bytes.fill(from.window(offset, length), at, at + length)
  } else {
    to.bytes.set(from.window(offset, length), at)
  }
}

/** The least key above every key that starts with `prefix`; empty if there is none. */
export function prefixEnd(prefix: Uint8Array): Uint8Array {
  const end = new Uint8Array(prefix.subarray(0, prefix.findLastIndex((byte) => byte < 0xff) + 1))
  if (end.length > 0) end[end.length - 1]!++
  return end
}

/** The least key above `key`. */
export function successor(key: Uint8Array): Uint8Array {
  const next = new Uint8Array(key.length + 1)
  next.set(key)
  return next
}

/** As HBase prints bytes: printable ASCII stays; the rest, and backslash, become `\xNN`. */
export function printable(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
    .toString('latin1')
    .replace(
      /[^ -[\]-~]/g,
      (c) => `\\x${c.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
    )
}
