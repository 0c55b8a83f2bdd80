import { TWO_TO_32 } from '../model/cell.js'

/*
 * Hadoop's vlong: 0 to 127 is one byte. A larger number is the byte 144 - n, then n big-endian
 * bytes. The other first bytes start negative numbers, which an HFile has no use for.
 */
export const MAX_VLONG_BYTES = 9
const VLONG_MARK = 144

/** The whole length, from the first byte. It is negative if the number is. */
export function vlongBytes(first: number): number {
  if (first < 128) return 1
  return first >= VLONG_MARK - 8 && first < VLONG_MARK ? 1 + VLONG_MARK - first : -1
}

export function readVlong(view: DataView, at: number): number {
  const first = view.getUint8(at)
  if (first < 128) return first
  let value = 0
  for (let i = 1; i <= VLONG_MARK - first; i++) value = value * 256 + view.getUint8(at + i)
  return value
}

/** Needs MAX_VLONG_BYTES of room, and returns the offset after the number. */
export function writeVlong(view: DataView, at: number, value: number): number {
  if (value < 128) {
    view.setUint8(at, value)
    return at + 1
  }
  const isWide = value >= TWO_TO_32
  const top = isWide ? Math.floor(value / TWO_TO_32) : value
  const topBytes = 4 - (Math.clz32(top) >> 3)
  const length = isWide ? topBytes + 4 : topBytes
  view.setUint8(at, VLONG_MARK - length)
  view.setInt32(at + 1, top << (32 - 8 * topBytes))
  if (isWide) view.setUint32(at + 1 + topBytes, value >>> 0)
  return at + 1 + length
}

/* These make small buffers, for the parts of a file that are written once. */

export function vlong(value: number): Buffer {
  const bytes = Buffer.alloc(MAX_VLONG_BYTES)
  return bytes.subarray(0, writeVlong(new DataView(bytes.buffer), 0, value))
}

export function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4)
  bytes.writeInt32BE(value)
  return bytes
}

export function int64(value: number | bigint): Buffer {
  const bytes = Buffer.allocUnsafe(8)
  bytes.writeBigInt64BE(BigInt(value))
  return bytes
}
