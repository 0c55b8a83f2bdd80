import { Readable } from 'node:stream'
import type { Database, Table } from '../../src/index.js'
import { type ImportOptions, importTable } from '../../src/transfer/import/import.js'

/** Imports into table t, from a stream that comes in odd pieces. */
export async function importText(
  db: Database,
  contents: string | Buffer,
  options: ImportOptions & { name?: string } = {},
) {
  const bytes = Buffer.from(contents)
  const step = Math.max(1, Math.ceil(bytes.length / 7))
  const pieces = Array.from({ length: 7 }, (_, i) => bytes.subarray(i * step, (i + 1) * step))
  const remarks: string[] = []
  const notes: string[] = []
  const input = { name: options.name ?? 'input', stream: Readable.from(pieces) }
  const result = await importTable(db, 't', input, {
    onRemark: ({ line, message }) => remarks.push(`${line}: ${message}`),
    onNote: (note) => notes.push(note),
    ...options,
  })
  return { ...result, remarks, notes }
}

/** The newest values, by row and column. */
export async function contentsOf(table: Table) {
  const rows = await table.scan().toArray()
  const text = (bytes: Uint8Array) => Buffer.from(bytes).toString()
  return Object.fromEntries(
    rows.map(({ keyText, cells }) => [
      keyText,
      Object.fromEntries(
        cells.map((cell) => [`${cell.family}:${text(cell.qualifier)}`, text(cell.value)]),
      ),
    ]),
  )
}

/** Every version, byte for byte. */
export async function dumpOf(table: Table) {
  const lines: string[] = []
  const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex')
  for await (const { row, family, qualifier, timestamp, value } of table
    .scan({ versions: 'all' })
    .cells()) {
    lines.push(`${hex(row)} ${family} ${hex(qualifier)} ${timestamp} ${hex(value)}`)
  }
  return lines
}
