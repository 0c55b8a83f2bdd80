import type { RE2JS } from 're2js'
import { toError } from '../../model/errors.js'
import { shown } from './arguments.js'
import { type ByteString, characters, fromText, toText } from './byte-string.js'
import { ScriptError } from './errors.js'

const MAX_PATTERN_BYTES = 4096

/** RE2 matches in linear time. It is loaded on first use. */
export async function compilePattern(source: ByteString, flags = ''): Promise<RE2JS> {
  if (source.length > MAX_PATTERN_BYTES) {
    throw new ScriptError(`A regular expression may hold at most ${MAX_PATTERN_BYTES} bytes`)
  }
  const { RE2JS } = await import('re2js')
  try {
    return RE2JS.compile(flags + toText(source))
  } catch (error) {
    throw new ScriptError(`Bad regular expression ${shown(source)}: ${toError(error).message}`)
  }
}

/** At which character the first match starts, or nil. In Ruby, `^` and `$` match at each line. */
export async function findPattern(source: ByteString, string: ByteString): Promise<bigint | null> {
  const text = toText(string)
  const matcher = (await compilePattern(source, '(?m)')).matcher(text)
  if (!matcher.find()) return null
  return BigInt(characters(fromText(text.slice(0, matcher.start()))).length)
}
