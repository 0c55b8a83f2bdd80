import { type ParsedColumn, qualifierOf } from '../../client/columns.js'
import { EMPTY_SLAB, type Span } from '../../model/bytes.js'
import { CellWriter } from '../../model/cell-writer.js'
import { show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import { compareNames } from '../../model/names.js'
import { counted } from '../progress.js'
import { parseTimestamp, parseTtl } from './columns.js'
import { type Layout, looksQuoted } from './layout.js'
import { Parser } from './parser.js'
import { decoded, isBlank, readRecords, type RecordTaker } from './records.js'

/** Reads CSV and TSV. */
export class DelimitedParser extends Parser implements RecordTaker {
  /** In the table's order, in which a MemStore takes them fastest. */
  private readonly columns: { readonly index: number; readonly column: ParsedColumn }[]
  private readonly unnamed: number[]
  private readonly keyIndex: number
  private readonly timestampIndex: number
  private readonly ttlIndex: number
  /** A record may stop after the last column that has a name. */
  private readonly minWidth: number
  private bodyStart: number
  /** Where each field of the record starts in `field.slab`, counted from `base`. */
  private readonly starts: Int32Array
  private base = 0
  private readonly field = { slab: EMPTY_SLAB, start: 0, end: 0 }
  private readonly unquoted = new CellWriter()

  constructor(
    private readonly layout: Layout,
    private readonly timestamp: bigint,
    private readonly keepsEmpty: boolean,
  ) {
    super(layout.newline)
    const { roles } = layout
    this.columns = roles
      .flatMap((column, index) => (typeof column === 'string' ? [] : { index, column }))
      .sort(
        ({ column: a }, { column: b }) =>
          compareNames(a.family, b.family) || Buffer.compare(qualifierOf(a), qualifierOf(b)),
      )
    this.unnamed = roles.flatMap((role, index) => (role === 'unnamed' ? index : []))
    this.keyIndex = roles.indexOf('key')
    this.timestampIndex = roles.indexOf('timestamp')
    this.ttlIndex = roles.indexOf('ttl')
    this.minWidth = roles.findLastIndex((role) => role !== 'unnamed') + 1
    this.bodyStart = layout.bodyStart
    this.starts = new Int32Array(this.minWidth)
  }

  record(fields: string[], start: number, end: number): void {
    if (start < this.bodyStart) return
    try {
      const key = fields[this.keyIndex] ?? ''
      if (key.charCodeAt(0) > 32 ? this.isHeader(key, fields) : fields.every(isBlank)) {
        if (!isBlank(key)) this.remark(start, 'The header is repeated', false)
        return
      }
      this.checkUtf8(start, end)
      this.checkShape(fields)
      if (this.put(fields, start, end)) this.recordCount++
      else this.remark(start, `Row ${show(decoded(key))} has no values`, false)
    } catch (error) {
      this.reject(start, error)
    }
  }

  brokenQuote(start: number, end: number): void {
    if (end <= this.bodyStart) return
    const message =
      'A field starts with a quote and does not end with one. Double the quotes inside a ' +
      'quoted field or, if this file quotes nothing, pass --no-quotes'
    this.remark(start, message, true)
  }

  protected read(final: boolean): number {
    const read = readRecords(this.lines.bytes.toString('latin1'), this.layout, final, this)
    this.bodyStart = Math.max(this.bodyStart - read, 0)
    return read
  }

  /** As where files were joined, perhaps each with its byte order mark. */
  private isHeader(key: string, fields: readonly string[]): boolean {
    const { header } = this.layout
    if (!header || !key.endsWith(header[this.keyIndex]!)) return false
    return header.every((name, i) => fields[i]?.replace(/^\xef\xbb\xbf/, '') === name)
  }

  private checkShape(fields: readonly string[]): void {
    const { roles, header, mayHaveQuotes } = this.layout
    if (mayHaveQuotes && fields.some(looksQuoted)) {
      throw invalid(
        `Cannot tell whether the quotes of ${show(decoded(fields.find(looksQuoted)!))} are part of the value. ` +
          'Pass --no-quotes if they are, or --quotes if a spreadsheet added them',
      )
    }
    const hasExcess = fields.length > roles.length && !fields.slice(roles.length).every(isBlank)
    if (hasExcess || fields.length < this.minWidth) {
      const expected = `${header ? 'the header' : '--columns'} has ${this.minWidth}`
      throw invalid(`The record has ${counted(fields.length, 'field')}, and ${expected}`)
    }
    for (const index of this.unnamed) {
      if (isBlank(fields[index] ?? '')) continue
      throw invalid(`Field ${index + 1} has a value, but no name in the header`)
    }
  }

  /** Returns whether the record had a cell. */
  private put(fields: readonly string[], start: number, end: number): boolean {
    const { encoder, timestampIndex, ttlIndex } = this
    const timestamp =
      timestampIndex < 0
        ? this.timestamp
        : parseTimestamp('A timestamp', decoded(fields[timestampIndex]!))
    const ttlMs = ttlIndex < 0 ? Infinity : parseTtl(decoded(fields[ttlIndex]!))
    this.locate(fields, start, end)
    let hasCell = false
    try {
      encoder.startRowAt(this.aimAt(fields, this.keyIndex))
      for (const { index, column } of this.columns) {
        if (fields[index] === '' && !this.keepsEmpty) continue
        encoder.putSpan(column, this.aimAt(fields, index), timestamp, ttlMs)
        hasCell = true
      }
    } catch (error) {
      encoder.dropRow()
      throw error
    }
    return hasCell
  }

  /** Finds the fields' bytes. Copying those is far cheaper than encoding each string. */
  private locate(fields: readonly string[], start: number, end: number): void {
    const { starts, lines, unquoted } = this
    const { delimiter } = this.layout
    let length = 0
    for (let i = 0; i < starts.length; i++) {
      starts[i] = length
      length += fields[i]!.length + delimiter.length
    }
    // A line break takes one byte or two, and quotes would have added at least two more.
    if (end - start <= length - delimiter.length + 2) {
      this.field.slab = lines
      this.base = start
      return
    }
    unquoted.reserve(length)
    unquoted.slab.bytes.write(fields.join(delimiter), 0, length, 'latin1')
    this.field.slab = unquoted.slab
    this.base = 0
  }

  private aimAt(fields: readonly string[], index: number): Span {
    const { field } = this
    field.start = this.base + this.starts[index]!
    field.end = field.start + fields[index]!.length
    return field
  }
}
