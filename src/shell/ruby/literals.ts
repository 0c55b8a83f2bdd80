import type * as Prism from '@ruby/prism'
import { type ByteString, fromText } from './byte-string.js'
import { checkIntegerSize } from './limits.js'
import { sourceOf } from './parser.js'

/* Gets the exact values of literals out of Prism's nodes. */

const LEADING_BOM = /^(\xef\xbb\xbf|\\u(feff|\{ *0*feff))/i

/** The source is parsed as binary, so only a string with a `\u` escape comes decoded. */
export function bytesOf({ value, encoding, validEncoding }: Prism.RubyString): ByteString {
  return encoding === 'utf-8' && validEncoding ? fromText(value) : value
}

export function stringLiteral({ unescaped, contentLoc }: Prism.StringNode): ByteString {
  if (unescaped.encoding !== 'utf-8' || !unescaped.validEncoding) return unescaped.value
  // Prism's TextDecoder drops a byte order mark at the start.
  return (LEADING_BOM.test(sourceOf(contentLoc)) ? '\xef\xbb\xbf' : '') + bytesOf(unescaped)
}

/** From the source, because Prism's JavaScript gets the value wrong from 2^31 up. */
export function integerLiteral({ location }: Prism.IntegerNode): bigint {
  const text = sourceOf(location).replaceAll('_', '')
  const digits = text.replace(/^[-+]?(0d)?/i, '')
  const size = BigInt(/^[-+]?0\d/.test(text) ? `0o${digits}` : digits)
  return checkIntegerSize(text.startsWith('-') ? -size : size)
}

/** `ClassNode` is "class", and `XStringNode` is "x string". */
export function describeNode(node: Prism.Node): string {
  const kind = node.constructor.name
    .replace(/Node$/, '')
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()
  if (kind.endsWith('x string')) return 'Running a program with backticks'
  return `Ruby's ${kind} syntax`
}
