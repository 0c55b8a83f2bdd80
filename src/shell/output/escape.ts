import { type ByteString, fromText, isText, toText } from '../ruby/byte-string.js'
import { hexEscape } from '../ruby/values.js'

/* No byte that was stored or typed reaches the terminal as a control code. */

/** Controls (C0, C1, bidirectional) and what is invisible. The joiners are part of real words. */
const UNPRINTABLE = /(?![\u200c\u200d])[\p{C}\p{Zl}\p{Zp}]/gu
const NOT_PLAIN = /[^ -[\]-~]/
const ALL_NOT_PLAIN = new RegExp(NOT_PLAIN, 'g')

function escapeCharacter(character: string): string {
  return fromText(character).replace(/./gs, hexEscape)
}

/** Leaves line breaks and tabs. */
export function safeText(text: string): string {
  if (!/[^\n -~]/.test(text)) return text
  return text.replace(UNPRINTABLE, (c) => (c === '\n' || c === '\t' ? c : escapeCharacter(c)))
}

/** For what is stored, which must not pass for another line of output. */
export function safeLine(text: string): string {
  return /[^ -~]/.test(text) ? text.replace(UNPRINTABLE, escapeCharacter) : text
}

/** As text if it is UTF-8. */
export function readable(bytes: ByteString): string {
  return isText(bytes) ? toText(bytes) : bytes.replace(/[\x80-\xff]/g, hexEscape)
}

/** As HBase prints bytes: all but printable ASCII, and the backslash, become `\xNN`. */
export function escapeBinary(bytes: ByteString): string {
  return NOT_PLAIN.test(bytes) ? bytes.replace(ALL_NOT_PLAIN, hexEscape) : bytes
}

/** Like `escapeBinary`, but valid UTF-8 stays text. */
export function escapeUnlessText(bytes: ByteString): string {
  if (!NOT_PLAIN.test(bytes)) return bytes
  if (!isText(bytes)) return escapeBinary(bytes)
  return safeLine(toText(bytes).replaceAll('\\', '\\x5C'))
}

/** Between double quotes, this reads back as the same bytes. */
export function escapeForPasting(bytes: ByteString): string {
  const text = escapeUnlessText(bytes)
  return /["# ]/.test(text) ? text.replace(/"|#(?=[{$@])|^ | $/g, hexEscape) : text
}

/** Undoes `escapeBinary`, which HBase does for split keys. */
export function unescapeBinary(string: ByteString): ByteString {
  return string.replace(/\\x([\da-fA-F]{2})/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  )
}

export function safeJson(value: unknown): string {
  const json = JSON.stringify(value)
  if (!/[^ -~]/.test(json)) return json
  return json.replace(UNPRINTABLE, (character) =>
    character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  )
}
