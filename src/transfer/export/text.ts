import { isUtf8 } from 'node:buffer'
import type { Slab } from '../../model/bytes.js'

/** Control codes, other than tabs and line breaks, mark binary data such as a counter. */
const CONTROL = /[^\P{Cc}\t\n\r]/u
const UNUSUAL = /[^\t\n\r -~\xa0-\ufffc]/

/** The bytes as a string that encodes back to them, or undefined if they are not text. */
export function textOf(slab: Slab, offset: number, length: number): string | undefined {
  const text = slab.bytes.toString(undefined, offset, offset + length)
  if (!UNUSUAL.test(text)) return text
  return !CONTROL.test(text) && isUtf8(slab.window(offset, length)) ? text : undefined
}
