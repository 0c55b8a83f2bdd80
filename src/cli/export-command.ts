import { existsSync } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { invalid } from '../model/errors.js'
import { safeText, unescapeBinary } from '../shell/output/escape.js'
import { fromText, toBytes } from '../shell/ruby/byte-string.js'
import { type ExportOptions, exportTable } from '../transfer/export/export.js'
import { formatOfName } from '../transfer/import/formats.js'
import { counted } from '../transfer/progress.js'
import { runTransfer } from './run-transfer.js'
import type { StoreFlags } from './store-flags.js'

export interface ExportFlags extends StoreFlags {
  readonly format?: 'csv' | 'jsonl' | 'hfiles'
  readonly startRow?: string
  readonly stopRow?: string
  readonly prefix?: string
  readonly columns?: string
  readonly byCell?: boolean
  readonly overwrite?: boolean
}

function formatOf(path: string | undefined, flags: ExportFlags): ExportOptions['format'] {
  const format =
    flags.format ?? (path === undefined ? (flags.byCell ? 'csv' : 'jsonl') : formatOfName(path))
  if (format === undefined || format === 'tsv') {
    throw invalid(`The name ${path} does not tell the format. Pass --format csv, jsonl or hfiles.`)
  }
  if (flags.byCell && format !== 'csv') throw invalid('--by-cell is for CSV')
  return flags.byCell ? 'csv-by-cell' : format
}

function keyOf(text: string | undefined): Uint8Array | undefined {
  return text === undefined ? undefined : toBytes(unescapeBinary(fromText(text)))
}

async function* forTerminal(text: AsyncIterable<string>): AsyncIterable<string> {
  for await (const piece of text) yield safeText(piece)
}

export async function runExport(
  table: string,
  given: string | undefined,
  flags: ExportFlags,
): Promise<number> {
  const path = given === '-' ? undefined : given
  const format = formatOf(path, flags)
  if (flags.connect === undefined && !existsSync(flags.data))
    throw invalid(`There is no store in ${flags.data}`)
  const isShown = path === undefined && process.stdout.isTTY
  const ifInterrupted = `The export was interrupted${path === undefined ? '' : `, and ${path} was not written`}.`
  return runTransfer(flags, ifInterrupted, async ({ db, signal, onProgress, say }) => {
    const rowCount = await exportTable(db, table, {
      format,
      to:
        path ??
        ((text) =>
          pipeline(isShown ? forTerminal(text) : text, process.stdout, { end: false, signal })),
      overwrite: flags.overwrite,
      selection: {
        startRow: keyOf(flags.startRow),
        stopRow: keyOf(flags.stopRow),
        prefix: keyOf(flags.prefix),
        columns: flags.columns?.split(',').map((column) => column.trim()),
        signal,
      },
      onProgress: isShown ? undefined : onProgress,
      onNote: say,
    })
    say(`Exported ${counted(rowCount, 'row')} of ${table}.`)
    return 0
  })
}
