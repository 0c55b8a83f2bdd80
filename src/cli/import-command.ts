import { show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { parseTimestamp } from '../transfer/import/columns.js'
import { importTable } from '../transfer/import/import.js'
import type { FormatOptions } from '../transfer/import/plan.js'
import { type Input, openInput } from '../transfer/import/source.js'
import { counted } from '../transfer/progress.js'
import { runTransfer } from './run-transfer.js'
import type { StoreFlags } from './store-flags.js'

export interface ImportFlags extends StoreFlags, FormatOptions {
  readonly encoding?: string
  readonly timestamp?: string
}

function parseDelimiter(text: string): string {
  const delimiter = /^(?:\\t|tab)$/i.test(text)
    ? '\t'
    : text.replace(/^\\x([\da-f]{2})$/i, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
  if (Buffer.byteLength(delimiter) === 1 && !'"\r\n'.includes(delimiter)) return delimiter
  throw invalid(`--delimiter must be one ASCII character other than a quote, not ${show(text)}`)
}

async function inputOf(file: string | undefined): Promise<Input> {
  if (file !== undefined && file !== '-') return openInput(file)
  if (file === undefined && process.stdin.isTTY)
    throw invalid('Name a table and a file, or pipe the file in')
  return { name: 'standard input', stream: process.stdin }
}

export async function runImport(
  table: string,
  file: string | undefined,
  flags: ImportFlags,
): Promise<number> {
  const timestamp =
    flags.timestamp === undefined ? undefined : parseTimestamp('--timestamp', flags.timestamp)
  const delimiter = flags.delimiter === undefined ? undefined : parseDelimiter(flags.delimiter)
  const input = await inputOf(file)
  const ifInterrupted = 'The import was interrupted. Run it again to complete it.'
  return runTransfer(flags, ifInterrupted, async ({ db, signal, onProgress, say }) => {
    const result = await importTable(db, table, input, {
      ...flags,
      timestamp,
      delimiter,
      signal,
      onProgress,
      onNote: say,
      onRemark: ({ line, message }) => say(`${input.name}, line ${line}: ${message}`),
    })
    say(`Imported ${counted(result.recordCount, 'record')} into ${table}.`)
    if (result.badCount === 0) return 0
    const again =
      result.timestamp === undefined
        ? ''
        : ` To import the corrected file with no second versions, pass --timestamp ${result.timestamp}.`
    say(`Left out ${counted(result.badCount, 'bad record')}.${again}`)
    return 1
  })
}
