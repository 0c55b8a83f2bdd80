import { isRecord } from '../model/check.js'
import { invalid, toError } from '../model/errors.js'
import { readTextFile } from './text-file.js'

/** Its keys and values, which are not yet checked. */
export async function readConfigFile(path: string): Promise<Record<string, unknown>> {
  const text = await readTextFile('the config file', path)
  let config: unknown
  try {
    config = JSON.parse(text)
  } catch (error) {
    // The parser's message quotes the text, which may hold the secret.
    const position = /at position (\d+)/.exec(toError(error).message)?.[1]
    const where = position ? `, at line ${text.slice(0, Number(position)).split('\n').length}` : ''
    const hint =
      text.trim() === ''
        ? 'it is empty'
        : 'look for a comment, or a stray or missing comma or quote'
    throw invalid(`The config file ${path} is not valid JSON${where}: ${hint}`)
  }
  if (!isRecord(config)) throw invalid(`The config file ${path} must hold a JSON object`)
  return config
}
