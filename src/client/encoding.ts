import type { CellWriter } from '../model/cell-writer.js'
import { checkString, notBytes } from '../model/check.js'
import { InputError } from '../model/errors.js'
import { MAX_CELL_BYTES } from '../model/limits.js'

/** Up to here, a loop over ASCII beats a call into Node. */
const SHORT_TEXT = 24

export function cellTooLarge(what: string, bytes: number): InputError {
  const message = `${what} takes ${bytes} bytes; a cell's key and value may take ${MAX_CELL_BYTES} together`
  return new InputError('LIMIT_EXCEEDED', message)
}

/** Writes the caller's bytes, or the UTF-8 of the caller's string, and returns their length. */
export function writeBytes(writer: CellWriter, what: string, value: unknown): number {
  if (typeof value === 'string') return writeText(writer, what, value)
  if (!(value instanceof Uint8Array)) throw notBytes(what, value)
  if (value.length > MAX_CELL_BYTES) throw cellTooLarge(what, value.length)
  writer.addValue(value)
  return value.length
}

function writeText(writer: CellWriter, what: string, text: string): number {
  if (text.length <= SHORT_TEXT) {
    writer.reserve(text.length)
    const { bytes } = writer.slab
    const at = writer.end
    let allBits = 0
    for (let i = 0; i < text.length; i++) allBits |= bytes[at + i] = text.charCodeAt(i)
    if (allBits < 0x80) {
      writer.end += text.length
      return text.length
    }
  }
  const length = Buffer.byteLength(text)
  if (length > MAX_CELL_BYTES) throw cellTooLarge(what, length)
  if (length !== text.length) checkString(what, text)
  writer.reserve(length)
  writer.end += writer.slab.bytes.write(text, writer.end)
  return length
}
