import type { Location } from '@ruby/prism'
import type { ParseResult } from '@ruby/prism/src/deserialize.js'
import { type ByteString, characters, isText, toText } from './byte-string.js'
import { ScriptError } from './errors.js'

/*
 * Ruby reads what a word processor makes of quotes and spaces as letters of a name, and a NUL as
 * the end of the file. Either would fail without naming the cause, or silently do something else.
 */

const CODE = 0
const STRING = 1
const COMMENT = 2

interface Stray {
  readonly pattern: RegExp
  readonly wrongIn: readonly number[]
  /** Undefined lets it pass. */
  explain(found: ByteString): string | undefined
}

function lookalike(pattern: RegExp, explanation: string): Stray {
  const explain = (found: ByteString): string => {
    const code = toText(found).charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')
    return `${toText(found)} (U+${code}) is ${explanation}`
  }
  return { pattern, wrongIn: [CODE], explain }
}

const STRAYS: readonly Stray[] = [
  {
    pattern: /[^\t\n\v\f -~\x80-\xff]/g,
    wrongIn: [CODE, COMMENT],
    explain: (found) => {
      if (found === '\r') return 'A line ends in CR alone; save the script with LF or CRLF'
      if (found === '\0') return 'A NUL byte is in the script; if it is UTF-16, save it as UTF-8'
      return `The control character ${found} is outside of quotes`
    },
  },
  {
    pattern: /[\x80-\xff]+/g,
    wrongIn: [CODE, STRING],
    explain: (found) =>
      isText(found)
        ? undefined
        : 'This is not UTF-8; save the script as UTF-8, and write other bytes as "\\xNN"',
  },
  lookalike(/\xe2\x80[\x98-\x9f]|\xc2[\xab\xbb\xb4]/g, `a smart quote; type ' or " in its place`),
  lookalike(
    /\xc2\xa0|\xe2\x80[\x80-\x8d\xaf]|\xe3\x80\x80/g,
    'not a plain space; type one instead',
  ),
  lookalike(/\xe2\x80[\x90-\x95]|\xe2\x88\x92/g, 'a typographic dash; type - in its place'),
  lookalike(/\xef\xbc[\x88\x89\x8c\x9b]|\xe2\x87\x92/g, 'not ASCII punctuation; type it again'),
]

/** For each byte, whether it is in code, a string or a comment. */
function placesOf(source: ByteString, { value, comments }: ParseResult): Uint8Array {
  const places = new Uint8Array(source.length)
  const mark = (place: number, at: Location): unknown =>
    places.fill(place, at.startOffset, at.endOffset())
  for (const comment of comments) mark(COMMENT, comment.location)
  const nodes = value.compactChildNodes()
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    if ('contentLoc' in node) mark(STRING, node.contentLoc as Location)
    for (const child of node.compactChildNodes()) nodes.push(child)
  }
  return places
}

export function findStrayCharacter(
  source: ByteString,
  firstLine: number,
  result: ParseResult,
): ScriptError | undefined {
  if (!/[^\t\n -~]/.test(source)) return undefined
  const places = placesOf(source, result)
  for (const stray of STRAYS) {
    for (const { 0: found, index } of source.matchAll(stray.pattern)) {
      const message = stray.wrongIn.includes(places[index]!) && stray.explain(found)
      if (!message) continue
      const lines = source.slice(0, index).split('\n')
      const column = characters(lines.at(-1)!).length + 1
      return new ScriptError(message, { line: firstLine + lines.length - 1, column })
    }
  }
  return undefined
}
