import type { CellOfRow } from '../../client/row.js'
import type { TableDescriptor } from '../../model/descriptors.js'
import type { Dialect } from '../dialect.js'
import { readable, safeLine } from '../output/escape.js'
import { formatted, type Formatter } from '../output/formatters.js'
import { jsonBytes, type Printer } from '../output/printer.js'
import { type ShowTyped, typedValues } from '../output/typed-values.js'
import { type ByteString, fromBytes, fromText } from '../ruby/byte-string.js'

export interface CellStyle {
  /** For keys and values alike. */
  readonly formatter: Formatter | undefined
  /** For the values of single columns, by `family:qualifier`. */
  readonly byColumn: ReadonlyMap<ByteString, Formatter>
  readonly maxLength: number
}

interface ShownColumn {
  readonly text: string
  readonly showTyped: ShowTyped | undefined
  readonly formatter: Formatter | undefined
}

/** Most tables repeat a few columns in every row. Others must not fill the memory. */
const MAX_REMEMBERED_COLUMNS = 256

/** Prints cells as `get` and `scan` do. */
export class CellLines {
  private row: ByteString | undefined
  private rowText = ''
  private readonly columns = new Map<string, ShownColumn>()

  constructor(
    private readonly out: Printer,
    private readonly dialect: Dialect,
    private readonly style: CellStyle,
    private readonly showsRow: boolean,
    /** Given if values are to be shown as the types of its schema. */
    private readonly table: TableDescriptor | undefined,
  ) {}

  /** Returns whether the cell is the first of its row. */
  print(cell: CellOfRow): boolean {
    const row = fromBytes(cell.row)
    const startsRow = row !== this.row
    this.row = row
    if (this.out.isJson) {
      this.printJson(row, cell)
    } else {
      if (startsRow) this.rowText = this.showKey(row)
      this.printText(cell)
    }
    return startsRow
  }

  private printJson(row: ByteString, cell: CellOfRow): void {
    const { family, type } = cell
    const qualifier = fromBytes(cell.qualifier)
    const { formatter } = this.column(family, qualifier)
    const value = fromBytes(cell.value)
    this.out.data({
      row: jsonBytes(row),
      family,
      qualifier: jsonBytes(qualifier),
      timestamp: String(cell.timestamp),
      type,
      value: type ? undefined : formatter ? formatted(formatter, value) : jsonBytes(value),
    })
  }

  private printText(cell: CellOfRow): void {
    const { maxLength } = this.style
    const column = this.column(cell.family, fromBytes(cell.qualifier))
    const content = cell.type ? `type=${cell.type}` : `value=${this.showValue(cell.value, column)}`
    const whole = `timestamp=${this.dialect.showTimestamp(cell.timestamp)}, ${content}`
    const text = whole.length > maxLength ? whole.slice(0, maxLength).toWellFormed() : whole
    if (this.showsRow) this.out.columns(this.rowText, `column=${column.text}, ${text}`)
    else this.out.columns(column.text, text)
  }

  private column(familyName: string, qualifier: ByteString): ShownColumn {
    const family = fromText(familyName)
    const name = `${family}:${qualifier}`
    let column = this.columns.get(name)
    if (column) return column
    column = {
      text: `${this.showKey(family)}:${this.showKey(qualifier)}`,
      showTyped: this.table && typedValues(this.table, familyName, readable(qualifier)),
      formatter: this.style.byColumn.get(name) ?? this.style.formatter,
    }
    if (this.columns.size < MAX_REMEMBERED_COLUMNS) this.columns.set(name, column)
    return column
  }

  private showValue(value: Uint8Array, { formatter, showTyped }: ShownColumn): string {
    if (formatter) return safeLine(formatted(formatter, fromBytes(value)))
    return showTyped?.(value) ?? this.dialect.showValue(fromBytes(value))
  }

  /** A formatter of numbers leaves alone the keys that cannot be one. */
  private showKey(key: ByteString): string {
    const { formatter } = this.style
    const applies = formatter && (formatter.width ?? key.length) === key.length
    return applies ? safeLine(formatted(formatter, key)) : this.dialect.showKey(key)
  }
}
