import { compareBytes, printable, type Slab, type Span } from '../../model/bytes.js'
import { Cell, familyName } from '../../model/cell.js'
import { StateError, toError } from '../../model/errors.js'
import type { FamilyLayout, Field, Layout } from './layout.js'
import type { Version } from './types.js'
import type { ValueCodec } from './value-codecs.js'

/* Turns packed cells into callers' objects, with nothing made in between. */

type Values = Record<string, unknown>

function isAt(wanted: Slab, cell: Cell, offset: number, length: number): boolean {
  return (
    length === wanted.bytes.length &&
    compareBytes(wanted.view, 0, length, cell.view, offset, length) === 0
  )
}

/** Decodes one batch. Call `finish` with the result. */
export class CellDecoder {
  hasMetOtherFamily = false
  /** Values that an async validator has yet to put in their place. */
  private pending: Promise<unknown>[] | undefined = undefined
  private fieldIndex = 0
  /** Not shared, because a validator may itself read a table. */
  private readonly cell = new Cell()

  constructor(private readonly layout: Layout) {}

  /** Cells that the schema does not know are passed over: a newer one may have added them. */
  row({ slab, start, end }: Span, families: readonly FamilyLayout[]): Values {
    const { cell } = this
    const row: Values = { key: this.key(cell.pointAt(slab, start)) }
    for (const family of families) row[family.name] = emptyFamily(family)
    let family: FamilyLayout | undefined
    let values: unknown
    for (let at = start; at < end; at = cell.valueEnd) {
      cell.pointAt(slab, at)
      if (!family || !isAt(family.nameBytes, cell, cell.familyOffset, cell.familyLength)) {
        family = familyOfCell(cell, families)
        this.hasMetOtherFamily ||= !family
        if (!family) continue
        values = row[family.name]
        this.fieldIndex = 0
      }
      if (family.mapValues) this.addEntry(values as Map<unknown, unknown>, family)
      else this.addField(values as Values, family)
    }
    return row
  }

  /** The cell must be a map's, or a known field. */
  column({ slab, start }: Span, family: FamilyLayout): Values {
    const cell = this.cell.pointAt(slab, start)
    const field = this.field(family)
    const qualifier = field?.fieldName ?? this.qualifier(family)
    const column = { qualifier, timestamp: cell.timestamp, value: undefined }
    this.set(column, 'value', field?.codec ?? family.mapValues!)
    return column
  }

  version({ slab, start }: Span, codec: ValueCodec): Version<unknown> {
    const version = { timestamp: this.cell.pointAt(slab, start).timestamp, value: undefined }
    this.set(version, 'value', codec)
    return version
  }

  finish<T>(result: T): T | Promise<T> {
    return this.pending ? Promise.all(this.pending).then(() => result) : result
  }

  private addField(values: Values, family: FamilyLayout): void {
    const field = this.field(family)
    if (field) this.set(values, field.fieldName, field.codec)
  }

  private addEntry(entries: Map<unknown, unknown>, family: FamilyLayout): void {
    const qualifier = this.qualifier(family)
    const value = this.value(family.mapValues!)
    entries.set(qualifier, value)
    if (value instanceof Promise) this.await(value, (done) => entries.set(qualifier, done))
  }

  private set(target: Values, name: string, codec: ValueCodec): void {
    const value = (target[name] = this.value(codec))
    if (value instanceof Promise) this.await(value, (done) => (target[name] = done))
  }

  /** Cells and fields are in the same order, so the search starts after the last that was found. */
  private field({ fields }: FamilyLayout): Field | undefined {
    const { cell } = this
    for (let left = fields.length; left > 0; left--) {
      const field = fields[this.fieldIndex]!
      if (++this.fieldIndex === fields.length) this.fieldIndex = 0
      if (isAt(field.qualifier, cell, cell.qualifierOffset, cell.qualifierLength)) return field
    }
    return undefined
  }

  private key({ slab, rowOffset, rowLength }: Cell): unknown[] {
    try {
      return this.layout.key.decode(slab, rowOffset, rowOffset + rowLength)
    } catch (error) {
      throw this.mismatch(this.cell, 'key', error)
    }
  }

  private qualifier(family: FamilyLayout): unknown {
    const { slab, qualifierOffset: start, qualifierLength } = this.cell
    if (family.qualifiers.isText) return slab.bytes.toString('utf8', start, start + qualifierLength)
    try {
      return family.qualifiers.decode(slab, start, start + qualifierLength)[0]
    } catch (error) {
      throw this.mismatch(this.cell, 'qualifier', error)
    }
  }

  private value(codec: ValueCodec): unknown {
    const { cell } = this
    try {
      return codec.decode(cell.slab, cell.valueOffset, cell.valueEnd)
    } catch (error) {
      throw this.mismatch(this.cell, 'value', error)
    }
  }

  private await(value: Promise<unknown>, place: (value: unknown) => unknown): void {
    const origin = new Cell().assign(this.cell)
    const placed = value.then(place, (error: unknown) => {
      throw this.mismatch(origin, 'value', error)
    })
    // A later cell may throw before anyone waits for this one.
    placed.catch(() => {})
    ;(this.pending ??= []).push(placed)
  }

  private mismatch(at: Cell, part: string, reason: unknown): StateError {
    const column = `${familyName(at)}:${printable(at.qualifier())}`
    const place = `row "${printable(at.row())}", column "${column}" of table ${this.layout.name}`
    const message = `The ${part} in ${place} does not fit the schema: ${toError(reason).message}`
    return new StateError('SCHEMA_MISMATCH', message, { cause: reason })
  }
}

function emptyFamily({ mapValues, shadowsPrototype }: FamilyLayout): unknown {
  if (mapValues) return new Map()
  return shadowsPrototype ? Object.create(null) : {}
}

function familyOfCell(cell: Cell, families: readonly FamilyLayout[]): FamilyLayout | undefined {
  const { familyOffset, familyLength } = cell
  for (const family of families)
    if (isAt(family.nameBytes, cell, familyOffset, familyLength)) return family
  return undefined
}
