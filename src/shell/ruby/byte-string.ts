import { isUtf8 } from 'node:buffer'

/** A Ruby string: one character, from 0 to 255, for each byte. */
export type ByteString = string

const BEYOND_ASCII = /[\u0080-\uffff]/

export function fromBytes(bytes: Uint8Array): ByteString {
  if (bytes.length <= 16) {
    // Cheaper than making a Buffer.
    let text = ''
    for (let i = 0; i < bytes.length; i++) text += String.fromCharCode(bytes[i]!)
    return text
  }
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1')
}

export function toBytes(string: ByteString): Buffer {
  return Buffer.from(string, 'latin1')
}

export function fromText(text: string): ByteString {
  return BEYOND_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text
}

/** Bytes that are not UTF-8 become U+FFFD. */
export function toText(string: ByteString): string {
  return BEYOND_ASCII.test(string) ? toBytes(string).toString() : string
}

export function isText(string: ByteString): boolean {
  return !BEYOND_ASCII.test(string) || isUtf8(toBytes(string))
}

/** What Ruby counts and indexes: characters if it is UTF-8, and otherwise bytes. */
export function characters(string: ByteString): ByteString | ByteString[] {
  if (!BEYOND_ASCII.test(string) || !isText(string)) return string
  return string.match(/[^\x80-\xbf][\x80-\xbf]*/g)!
}
