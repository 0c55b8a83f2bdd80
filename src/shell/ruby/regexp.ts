import type { RE2JS } from 're2js'
import { toError } from '../../model/errors.js'
import { shown } from './arguments.js'
import { type ByteString, toText } from './byte-string.js'
import { ScriptError } from './errors.js'

const MAX_PATTERN_BYTES = 4096

/** RE2 matches in linear time. It is loaded on first use. */
export async function compilePattern(source: ByteString): Promise<RE2JS> {
  if (source.length > MAX_PATTERN_BYTES) {
    throw new ScriptError(`A regular expression may hold at most ${MAX_PATTERN_BYTES} bytes`)
  }
  const { RE2JS } = await import('re2js')
  try {
    return RE2JS.compile(toText(source))
  } catch (error) {
    throw new ScriptError(`Bad regular expression ${shown(source)}: ${toError(error).message}`)
  }
}

/** Where the first match starts, or nil. */
export async function findPattern(source: ByteString, string: ByteString): Promise<bigint | null> {
  const matcher = (await compilePattern(source)).matcher(toText(string))
  return matcher.find() ? BigInt(matcher.start()) : null
}
