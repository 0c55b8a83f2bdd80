import { compareBytes, type Slab, type Span } from '../model/bytes.js'
import {
  Cell as PackedCell,
  CellType,
  type CellTypeName,
  cellTypeName,
  familyName,
  LENGTHS_BYTES,
} from '../model/cell.js'
import { counterValue } from '../model/operations.js'
import { markerTime } from '../region/markers.js'
import { parseColumn } from './columns.js'
import type { Column } from './options.js'

/** One version of one column. */
export class Cell {
  /** Only raw scans return delete markers, and only markers have this. */
  declare readonly type?: Exclude<CellTypeName, 'Put'>

  /** @internal */
  constructor(
    readonly family: string,
    readonly qualifier: Uint8Array,
    readonly timestamp: bigint,
    readonly value: Uint8Array,
  ) {}

  /** The qualifier read as UTF-8. */
  get qualifierText(): string {
    return textOf(this.qualifier)
  }

  /** The value read as UTF-8. */
  get valueText(): string {
    return textOf(this.value)
  }
}

export interface CellOfRow extends Cell {
  readonly row: Uint8Array
}

const packed = new PackedCell()

function textOf({ buffer, byteOffset, length }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, length).toString()
}

function unpack(cell: PackedCell): Cell {
  const family = familyName(cell)
  const qualifier = cell.qualifier()
  if (cell.type === CellType.Put) return new Cell(family, qualifier, cell.timestamp, cell.value())
  const type = cellTypeName(cell.type) as Cell['type']
  return Object.assign(new Cell(family, qualifier, markerTime(cell), new Uint8Array(0)), { type })
}

/** The cells of one row, decoded only when asked for. All that it returns is the caller's. */
export class Row {
  readonly #slab: Slab
  readonly #start: number
  readonly #end: number
  #cells: Cell[] | undefined

  /** @internal */
  constructor(slab: Slab, start: number, end: number) {
    this.#slab = slab
    this.#start = start
    this.#end = end
  }

  /** @internal */
  get packed(): Span {
    return { slab: this.#slab, start: this.#start, end: this.#end }
  }

  get key(): Uint8Array {
    const at = this.#start + LENGTHS_BYTES
    return this.#slab.window(at + 2, this.#slab.view.getUint16(at))
  }

  /** The key read as UTF-8. */
  get keyText(): string {
    const at = this.#start + LENGTHS_BYTES
    return this.#slab.bytes.toString('utf8', at + 2, at + 2 + this.#slab.view.getUint16(at))
  }

  /** By family, then qualifier, then newest first. */
  get cells(): Cell[] {
    if (this.#cells) return this.#cells
    const cells: Cell[] = []
    for (let at = this.#start; at < this.#end; at = packed.valueEnd) {
      cells.push(unpack(packed.pointAt(this.#slab, at)))
    }
    return (this.#cells = cells)
  }

  /** The newest value of a column. */
  value(column: Column): Uint8Array | undefined {
    return this.#find(column)?.value()
  }

  /** The newest value of a column, read as UTF-8. */
  text(column: Column): string | undefined {
    const cell = this.#find(column)
    return cell?.slab.bytes.toString('utf8', cell.valueOffset, cell.valueEnd)
  }

  /** The newest value of a column that `increment` wrote. */
  counter(column: Column): bigint | undefined {
    const cell = this.#find(column)
    return cell && counterValue(cell)
  }

  #find(column: Column): PackedCell | undefined {
    const { name, familyLength } = parseColumn(column)
    const { view } = this.#slab
    for (let at = this.#start; at < this.#end; at = packed.valueEnd) {
      const cell = packed.pointAt(this.#slab, at)
      if (cell.type !== CellType.Put || cell.familyLength !== familyLength) continue
      const length = familyLength + cell.qualifierLength
      if (length !== name.end - name.start) continue
      if (compareBytes(view, cell.familyOffset, length, name.slab.view, name.start, length) === 0) {
        return cell
      }
    }
    return undefined
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { key: this.key, cells: this.cells }
  }
}
