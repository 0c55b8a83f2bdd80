import { createWriteStream } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import type { Database } from '../../client/database.js'
import { LocalFileSystem } from '../../fs/local.js'
import { invalid } from '../../model/errors.js'
import { MIB } from '../../model/limits.js'
import { counted, type OnProgress } from '../progress.js'
import { CsvExport } from './csv.js'
import { writeThroughDraft } from './draft.js'
import { writeHFiles } from './hfiles.js'
import { jsonLines } from './json-lines.js'
import { encodeSchema, TABLE_FILE } from '../table-file.js'
import { type Selection, TableReader } from './table-reader.js'

export interface ExportOptions {
  readonly format: 'csv' | 'csv-by-cell' | 'jsonl' | 'hfiles'
  /** A path, which is gzipped if it ends in .gz, or else a taker of the text. HFiles need a path. */
  readonly to: string | ((text: AsyncIterable<string>) => Promise<void>)
  readonly overwrite?: boolean | undefined
  readonly selection?: Selection
  /** How many bytes of cells an HFile takes. */
  readonly fileBytes?: number
  readonly onProgress?: OnProgress | undefined
  readonly onNote?: (note: string) => void
}

function writeText(text: AsyncIterable<string>, path: string, overwrite: boolean): Promise<void> {
  return writeThroughDraft({ path, kind: 'file', overwrite }, (draft) => {
    const file = createWriteStream(draft, { highWaterMark: MIB })
    return /\.gz$/i.test(path) ? pipeline(text, createGzip(), file) : pipeline(text, file)
  })
}

/** Resolves with the number of rows. Like any scan, it sees each row whole but is no snapshot. */
export async function exportTable(
  db: Database,
  name: string,
  { format, to, overwrite = false, selection = {}, fileBytes, onProgress, onNote }: ExportOptions,
): Promise<number> {
  const location = await db.locate(name, { signal: selection.signal })
  const reader = new TableReader(db.table(name), selection, onProgress)
  const write = (text: AsyncIterable<string>): Promise<void> =>
    typeof to === 'string' ? writeText(text, to, overwrite) : to(text)

  if (format === 'hfiles') {
    if (typeof to !== 'string') throw invalid('HFiles need the name of a folder to go to')
    await writeThroughDraft({ path: to, kind: 'folder', overwrite }, async (draft) => {
      const fs = new LocalFileSystem()
      await writeHFiles(fs, draft, location.table, reader.batches('all'), fileBytes)
      await fs.createIfAbsent(join(draft, TABLE_FILE), Buffer.from(`${encodeSchema(location)}\n`))
    })
  } else if (format === 'jsonl') {
    await write(jsonLines(reader, encodeSchema(location)))
  } else {
    const csv = new CsvExport(reader)
    await write(format === 'csv' ? csv.byRow() : csv.byCell())
    if (csv.formulaCount > 0) {
      onNote?.(`Put a ' in ${counted(csv.formulaCount, 'field')} that a spreadsheet would run.`)
    }
    if (csv.binaryCount > 0) {
      onNote?.(`Wrote ${counted(csv.binaryCount, 'binary field')} with \\xNN escapes.`)
    }
  }
  return reader.rowCount
}
