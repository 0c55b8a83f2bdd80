import { show } from '../../model/check.js'
import { crc32 } from '../../model/checksum.js'
import { invalid } from '../../model/errors.js'

/*
 * A cursor is base64url of: format(1) position checksum(4)
 *
 * The checksum also covers what is being listed, so a cursor that is damaged, or another listing's,
 * is refused. It is no signature and need not be: a position only ever narrows the listing's range.
 */

const FORMAT = 1
const CHECKSUM_BYTES = 4

/** What makes a listing the same one from one request to the next. */
export type Scope = readonly (string | Uint8Array)[]

export function badCursor(cursor: unknown): Error {
  return invalid(`${show(cursor)} is not a cursor of this listing`)
}

export function encodeCursor(scope: Scope, position: Uint8Array): string {
  const bytes = Buffer.allocUnsafe(1 + position.length + CHECKSUM_BYTES)
  bytes[0] = FORMAT
  bytes.set(position, 1)
  let sum = crc32(position)
  for (const part of scope) sum = crc32(typeof part === 'string' ? Buffer.from(part) : part, sum)
  bytes.writeUInt32BE(sum, 1 + position.length)
  return bytes.toString('base64url')
}

export function decodeCursor(scope: Scope, cursor: unknown): Uint8Array {
  if (typeof cursor !== 'string') throw badCursor(cursor)
  const position = Buffer.from(cursor, 'base64url').subarray(1, -CHECKSUM_BYTES)
  if (encodeCursor(scope, position) !== cursor) throw badCursor(cursor)
  return position
}
