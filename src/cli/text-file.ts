import { isUtf8 } from 'node:buffer'
import { createReadStream } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { hasCode, invalid, toError } from '../model/errors.js'
import { MIB } from '../model/limits.js'

const MAX_BYTES = 4 * MIB

/** A config file, a secret or PEM, without its byte order mark. No error shows what it holds. */
export async function readTextFile(what: string, path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    const reason = hasCode(error, 'ENOENT') ? 'there is no such file' : toError(error).message
    throw invalid(`Cannot read ${what}, ${path}: ${reason}`)
  })
  if (bytes.length > MAX_BYTES) throw invalid(`Cannot read ${what}, ${path}: it is over 4 MiB`)
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw invalid(`Cannot read ${what}, ${path}: it is not UTF-8 text. Save it as UTF-8.`)
  }
  return new TextDecoder().decode(bytes)
}
