import Papa from 'papaparse'
import { printable, type Slab } from '../../model/bytes.js'
import { Cell, familyName } from '../../model/cell.js'
import { show } from '../../model/check.js'
import { InputError, invalid } from '../../model/errors.js'
import { MIB } from '../../model/limits.js'
import { ByColumn } from './by-column.js'
import { withoutFormulas } from './formulas.js'
import type { TableReader } from './table-reader.js'
import { textOf } from './text.js'

/** With the key, as many as a spreadsheet has. */
const MAX_COLUMNS = 16_383
/** A record is made whole in memory. */
const MAX_RECORD_BYTES = 64 * MIB
const FIELDS_AT_ONCE = 100_000
const REMEDY = 'Choose some with --columns, or export it with --by-cell or as JSON Lines.'

function readable(slab: Slab, offset: number, length: number): string {
  return textOf(slab, offset, length) ?? printable(slab.window(offset, length))
}

function nameOf(cell: Cell): string {
  return `${familyName(cell)}:${readable(cell.slab, cell.qualifierOffset, cell.qualifierLength)}`
}

/** Tells columns apart even where their readable names are alike. */
function idOf({ slab, familyOffset, qualifierOffset, qualifierLength }: Cell): string {
  const text = (start: number, end: number): string => slab.bytes.toString('latin1', start, end)
  return `${text(familyOffset, qualifierOffset)}\0${text(qualifierOffset, qualifierOffset + qualifierLength)}`
}

/** Writes CSV for spreadsheets, and counts the fields that differ from what is stored. */
export class CsvExport {
  binaryCount = 0
  formulaCount = 0

  constructor(private readonly reader: TableReader) {}

  /** A record for each row and a field for each column, with its newest value. */
  async *byRow(): AsyncGenerator<string> {
    const columns = await this.findColumns()
    const places = new Map(columns.map(([id], i) => [id, i + 1]))
    const placeOf = new ByColumn((cell) => {
      const place = places.get(idOf(cell))
      if (place !== undefined) return place
      throw invalid(
        `The table gained the column ${show(nameOf(cell))} during the export. ${REMEDY}`,
      )
    })
    yield unparse([['row', ...columns.map(([, name]) => withoutFormulas(name))]])

    const cell = new Cell()
    // The last of them may go on in the next batch.
    const records: string[][] = []
    let recordBytes = 0
    for await (const parts of this.reader.batches(1)) {
      for (const { slab, start, end, startsRow } of parts) {
        cell.pointAt(slab, start)
        if (startsRow) {
          if (records.length * columns.length > FIELDS_AT_ONCE) yield unparse(records.splice(0))
          const record = Array<string>(columns.length + 1).fill('')
          record[0] = this.field(slab, cell.rowOffset, cell.rowLength)
          records.push(record)
          recordBytes = 0
        }
        if ((recordBytes += end - start) > MAX_RECORD_BYTES) {
          const message = `Row '${printable(cell.row())}' is too large for one record of CSV. ${REMEDY}`
          throw new InputError('LIMIT_EXCEEDED', message)
        }
        const record = records.at(-1)!
        for (let at = start; at < end;) {
          at = cell.pointAtTagged(slab, at)
          record[placeOf.of(cell)] = this.field(slab, cell.valueOffset, cell.valueLength)
        }
      }
      yield unparse(records.splice(0, records.length - 1))
    }
    yield unparse(records)
  }

  /** A record for each version of each cell. */
  async *byCell(): AsyncGenerator<string> {
    const cell = new Cell()
    const names = new ByColumn((each) => withoutFormulas(nameOf(each)))
    let records = [['row', 'column', 'timestamp', 'value']]
    for await (const parts of this.reader.batches('all')) {
      for (const { slab, start, end } of parts) {
        cell.pointAt(slab, start)
        const row = this.field(slab, cell.rowOffset, cell.rowLength)
        for (let at = start; at < end;) {
          at = cell.pointAtTagged(slab, at)
          const value = this.field(slab, cell.valueOffset, cell.valueLength)
          records.push([row, names.of(cell), String(cell.timestamp), value])
        }
      }
      yield unparse(records)
      records = []
    }
    yield unparse(records)
  }

  /** The header needs a scan of its own. Returns each column's id and name, in the table's order. */
  private async findColumns(): Promise<[id: string, name: string][]> {
    const columns = new Map<string, string>()
    const seen = new ByColumn((cell) => columns.set(idOf(cell), nameOf(cell)))
    const key = new Cell()
    for await (const { slab, start, end } of this.reader.keys()) {
      for (let at = start; at < end; at = key.valueEnd) seen.of(key.pointAt(slab, at))
      if (columns.size > MAX_COLUMNS) {
        const message = `The table has over ${MAX_COLUMNS} columns, too many for a header. ${REMEDY}`
        throw new InputError('LIMIT_EXCEEDED', message)
      }
    }
    return [...columns].sort(([a], [b]) => (a < b ? -1 : 1))
  }

  private field(slab: Slab, offset: number, length: number): string {
    let text = textOf(slab, offset, length)
    if (text === undefined) {
      text = printable(slab.window(offset, length))
      this.binaryCount++
    }
    const safe = withoutFormulas(text)
    if (safe !== text) this.formulaCount++
    return safe
  }
}

function unparse(records: string[][]): string {
  if (records.length === 0) return ''
  // Some spreadsheets also split at these, unless they are quoted.
  const quotes = (field: string): boolean => /[;\t]/.test(field)
  return `${Papa.unparse(records, { newline: '\n', quotes })}\n`
}
