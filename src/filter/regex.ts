import { createRequire } from 'node:module'
import { LRUCache } from 'lru-cache'
import type * as re2js from 're2js'
import { show } from '../model/check.js'
import { invalid, toError } from '../model/errors.js'
import { MAX_REGEX_SIZE, overLimit } from './limits.js'

/* Java's regular expressions, as far as RE2 can run them in linear time. */

export const REGEX_SIZE_UNIT = 'characters of regular expressions, with counted repeats written out'

/** An escape, a character class, the opening of a group, a quantifier, or any one character. */
const TOKEN =
  /\\Q.*?(?:\\E|$)|\\u[\da-fA-F]{4}|\\[pPx]\{[^}]*\}?|\\.|\[\^?\]?(?:\\.|[^\]])*\]?|\(\?(?:<?[=!]|>|[a-zA-Z-]*[:)])?|(?:[*+?]|\{\d+(?:,\d*)?\})[+?]?|./gsu
const ESCAPE = /\\Q.*?(?:\\E|$)|\\u[\da-fA-F]{4}|\\./gsu

const MISSING_FEATURES: readonly (readonly [token: RegExp, name: string])[] = [
  [/^\(\?[=!]/, 'lookahead'],
  [/^\(\?<[=!]/, 'lookbehind'],
  [/^\(\?>/, 'an atomic group'],
  [/^\\[1-9k]/, 'a backreference'],
  [/^(?:[*+?]|\{.*\})\+/, 'a possessive quantifier'],
  [/^\(\?.*[dxuU]/, 'a flag other than i, m and s'],
]

/** Java's `$` also matches before a line break that ends the text. */
const JAVA_END = String.raw`(?:(?:\r\n|\n|\r|\x{85}|\x{2028}|\x{2029})?\z)`

/** Building a class of Unicode characters costs as much as hundreds of plain ones. */
const UNICODE_CLASS = /^\\[pP]|^\[.*(?:\\[pP]|\\x\{|\P{ASCII})/su
const UNICODE_CLASS_SIZE = 200

export interface CompiledRegex {
  readonly regex: re2js.RE2JS
  /** What it counts towards MAX_REGEX_SIZE. */
  readonly size: number
}

const require = createRequire(import.meta.url)
let engine: typeof re2js.RE2JS | undefined

const compiled = new LRUCache<string, CompiledRegex>({
  max: 64,
  maxSize: 4 * MAX_REGEX_SIZE,
  sizeCalculation: ({ size }) => size + 1,
})

function missingFeature(token: string): string | undefined {
  if (!token.startsWith('[')) return MISSING_FEATURES.find(([form]) => form.test(token))?.[1]
  // RE2 would take these for plain characters.
  const members = token.slice(1).replace(ESCAPE, '_')
  if (members.includes('&&')) return 'an intersection of character classes'
  return members.includes('[') ? 'a character class inside another' : undefined
}

function toRe2(pattern: string): string {
  let multiline = false
  return pattern.replace(TOKEN, (token) => {
    const feature = missingFeature(token)
    if (feature !== undefined) {
      throw invalid(`The regular expression ${show(pattern)} uses ${feature}, which RE2 lacks`)
    }
    if (/^\(\?.*m/.test(token)) multiline = !/-.*m/.test(token)
    if (token === '\\Z' || (token === '$' && !multiline)) return JAVA_END
    return token.replace(ESCAPE, (escape) => escape.replace(/^\\u(.{4})/, '\\x{$1}'))
  })
}

/** Compiling takes time in proportion to this, so it is estimated first. */
function writtenOutSize(pattern: string): number {
  const outerSizes: number[] = []
  let size = 0
  let lastSize = 0
  let unicodeClasses = 0
  for (const [token] of pattern.matchAll(TOKEN)) {
    const counts = /^\{(\d+)(?:,(\d*))?\}/.exec(token)
    if (counts) {
      size += lastSize * Math.max(0, Number(counts[2] || counts[1]) - 1)
    } else if (token.startsWith('(') && !token.endsWith(')')) {
      outerSizes.push(size)
      size = 0
    } else if (token === ')') {
      lastSize = size
      size += outerSizes.pop() ?? 0
    } else {
      lastSize = token.startsWith('\\Q') ? token.length : 1
      size += lastSize
      if (UNICODE_CLASS.test(token)) unicodeClasses++
    }
  }
  return outerSizes.reduce((sum, outer) => sum + outer, size + unicodeClasses * UNICODE_CLASS_SIZE)
}

function compile(pattern: string, ignoreCase: boolean): CompiledRegex {
  if (pattern.length > MAX_REGEX_SIZE) throw overLimit(MAX_REGEX_SIZE, REGEX_SIZE_UNIT)
  const source = toRe2(pattern)
  const size = writtenOutSize(source)
  if (!(size <= MAX_REGEX_SIZE)) throw overLimit(MAX_REGEX_SIZE, REGEX_SIZE_UNIT)
  engine ??= (require('re2js') as typeof re2js).RE2JS
  try {
    const flags = engine.DOTALL | (ignoreCase ? engine.CASE_INSENSITIVE : 0)
    return { regex: engine.compile(source, flags), size }
  } catch (error) {
    const cause = toError(error).message.replace('error parsing regexp: ', '')
    throw invalid(`Bad regular expression ${show(pattern)}: ${show(cause)}`)
  }
}

export function compileRegex(pattern: string, ignoreCase: boolean): CompiledRegex {
  const key = (ignoreCase ? 'i' : '-') + pattern
  let found = compiled.get(key)
  if (!found) compiled.set(key, (found = compile(pattern, ignoreCase)))
  return found
}
