import type { CellOfRow } from '../../client/row.js'
import type { Dialect } from '../dialect.js'
import { safeLine } from '../output/escape.js'
import { formatted, type Formatter } from '../output/formatters.js'
import { jsonBytes, type Printer } from '../output/printer.js'
import { type ByteString, fromBytes, fromText } from '../ruby/byte-string.js'

export interface CellStyle {
  /** For keys and values alike. */
  readonly formatter: Formatter | undefined
  /** For the values of single columns, by `family:qualifier`. */
  readonly byColumn: ReadonlyMap<ByteString, Formatter>
  readonly maxLength: number
}

/** Prints cells as `get` and `scan` do. */
export class CellLines {
  private row: ByteString | undefined
  private rowText = ''

  constructor(
    private readonly out: Printer,
    private readonly dialect: Dialect,
    private readonly style: CellStyle,
    private readonly showsRow: boolean,
  ) {}

  /** Returns whether the cell is the first of its row. */
  print(cell: CellOfRow): boolean {
    const row = fromBytes(cell.row)
    const startsRow = row !== this.row
    if (startsRow) [this.row, this.rowText] = [row, this.showKey(row)]
    const [family, qualifier] = [fromText(cell.family), fromBytes(cell.qualifier)]
    const { byColumn, formatter: forAll, maxLength } = this.style
    const formatter = (byColumn.size > 0 && byColumn.get(`${family}:${qualifier}`)) || forAll
    const value = fromBytes(cell.value)
    if (this.out.isJson) {
      const shown = cell.type
        ? undefined
        : formatter
          ? formatted(formatter, value)
          : jsonBytes(value)
      this.out.data({
        row: jsonBytes(row),
        family: cell.family,
        qualifier: jsonBytes(qualifier),
        timestamp: String(cell.timestamp),
        type: cell.type,
        value: shown,
      })
      return startsRow
    }
    const content = cell.type
      ? `type=${cell.type}`
      : `value=${formatter ? safeLine(formatted(formatter, value)) : this.dialect.showValue(value)}`
    const whole = `timestamp=${this.dialect.showTimestamp(cell.timestamp)}, ${content}`
    const text = whole.length > maxLength ? whole.slice(0, maxLength).toWellFormed() : whole
    const column = `${this.showKey(family)}:${this.showKey(qualifier)}`
    if (this.showsRow) this.out.columns(this.rowText, `column=${column}, ${text}`)
    else this.out.columns(column, text)
    return startsRow
  }

  /** A formatter of numbers leaves alone the keys that cannot be one. */
  private showKey(key: ByteString): string {
    const { formatter } = this.style
    const applies = formatter && (formatter.width ?? key.length) === key.length
    return applies ? safeLine(formatted(formatter, key)) : this.dialect.showKey(key)
  }
}
