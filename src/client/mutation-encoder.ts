import { copyBytes, NO_BYTES, type Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import {
  CellType,
  KEY_OVERHEAD_BYTES,
  LATEST_HIGH,
  LATEST_LOW,
  LENGTHS_BYTES,
} from '../model/cell.js'
import {
  checkBigInt,
  checkFilledList,
  checkInteger,
  checkKeys,
  checkRecord,
  show,
} from '../model/check.js'
import { InputError, invalid } from '../model/errors.js'
import { KIB, MAX_CELL_BYTES, MAX_MUTATION_BYTES, MAX_TIMESTAMP } from '../model/limits.js'
import { COUNTER_BYTES, OperationType } from '../model/operations.js'
import { checkRowLength } from '../model/table-options.js'
import { packColumn, parseColumn, type ParsedColumn } from './columns.js'
import { cellTooLarge, writeBytes } from './encoding.js'
import type { Bytes, CellInput, CellOptions, Cells, Deletion, Mutation } from './options.js'

export const CELL_KEYS = ['timestamp', 'ttlMs']
export const DELETION_KEYS = ['columns', 'upTo', 'version']
const CELL_INPUT_KEYS = ['family', 'qualifier', 'value', ...CELL_KEYS]

/** A large batch goes out in pieces, so that others get their turn between them. */
const PIECE_BYTES = 512 * KIB

const EVERY_FAMILY: ParsedColumn = {
  family: '',
  name: new CellWriter().take(),
  familyLength: 0,
  isBareFamily: true,
}

/** Packed operations (model/operations.ts), in pieces that hold whole rows. */
export interface EncodedMutations {
  readonly pieces: readonly Span[]
  readonly families: readonly string[]
}

export function checkTimestamp(what: string, value: unknown): bigint {
  return checkBigInt(what, value, 0n, MAX_TIMESTAMP)
}

function timestampOf(what: string, value: unknown): bigint | undefined {
  return value === undefined ? undefined : checkTimestamp(what, value)
}

function ttlOf(value: unknown): number {
  return value === undefined ? Infinity : checkInteger('ttlMs', value, 1, Number.MAX_SAFE_INTEGER)
}

/** Checks and packs all of a call's mutations before any is sent, so bad input writes nothing. */
export class MutationEncoder {
  private readonly writer: CellWriter
  private pieces: Span[] = []
  private families: string[] = []
  /** The key of the row under way. */
  private readonly row = new CellWriter()
  private rowStart = 0

  constructor(slabBytes = 2 * PIECE_BYTES) {
    this.writer = new CellWriter(slabBytes)
  }

  /** Lets the next mutations overwrite all that `finish` has returned. */
  reuseMemory(): void {
    this.writer.start = this.writer.end = 0
  }

  start(): this {
    this.writer.truncate(0)
    this.pieces = []
    this.families = []
    return this
  }

  startRow(row: Bytes): this {
    this.endRow()
    checkRowLength('A row key', writeBytes(this.row, 'A row key', row))
    return this
  }

  startRowAt({ slab, start, end }: Span): void {
    this.endRow()
    checkRowLength('A row key', end - start)
    this.row.addBytes(slab, start, end - start)
  }

  /** Puts the last row beyond `dropRow`. */
  endRow(): void {
    if (this.writer.length >= PIECE_BYTES) this.pieces.push(this.writer.take())
    this.rowStart = this.writer.length
    this.row.truncate(0)
  }

  /** Takes back what the last row was given, even if that failed halfway. */
  dropRow(): void {
    this.writer.truncate(this.rowStart)
  }

  finish(): EncodedMutations {
    if (this.writer.length > 0) this.pieces.push(this.writer.take())
    const encoded = { pieces: this.pieces, families: this.families }
    this.start()
    return encoded
  }

  put(cells: Cells, options: CellOptions | undefined): this {
    const timestamp = timestampOf('timestamp', options?.timestamp)
    const ttlMs = ttlOf(options?.ttlMs)
    const before = this.writer.length
    if (Array.isArray(cells)) {
      for (const cell of cells as readonly CellInput[]) {
        checkKeys('a cell', cell, CELL_INPUT_KEYS)
        this.add(
          CellType.Put,
          packColumn(cell.family, cell.qualifier),
          cell.value,
          timestampOf('timestamp', cell.timestamp) ?? timestamp,
          cell.ttlMs === undefined ? ttlMs : ttlOf(cell.ttlMs),
        )
      }
    } else {
      checkRecord('cells', cells)
      const values = cells as Record<string, Bytes>
      for (const column in values) {
        this.add(CellType.Put, parseColumn(column), values[column], timestamp, ttlMs)
      }
    }
    if (this.writer.length === before) throw invalid('A put must have at least one cell')
    return this
  }

  delete(deletion: Deletion): this {
    // A lookup that found nothing must not widen a delete to the row or to all versions.
    for (const key of DELETION_KEYS) {
      if (key in deletion && deletion[key as keyof Deletion] === undefined) {
        throw invalid(`${key} of a delete is undefined; leave it out to delete regardless of it`)
      }
    }
    const { columns, upTo, version } = deletion
    if (upTo !== undefined && version !== undefined) {
      throw invalid('A delete takes upTo or version, not both')
    }
    if (columns !== undefined) checkFilledList('columns', columns)
    const timestamp =
      version === 'latest'
        ? undefined
        : (timestampOf('version', version) ?? timestampOf('upTo', upTo))
    for (const column of columns ? Array.from(columns, parseColumn) : [EVERY_FAMILY]) {
      let type: number
      if (!column.isBareFamily) {
        type = version === undefined ? CellType.DeleteColumn : CellType.Delete
      } else if (version === 'latest') {
        throw invalid("version: 'latest' needs columns with qualifiers, not a family or a row")
      } else {
        type = version === undefined ? CellType.DeleteFamily : CellType.DeleteFamilyVersion
      }
      this.add(type, column, NO_BYTES, timestamp, Infinity)
    }
    return this
  }

  mutate(mutations: readonly Mutation[]): this {
    checkFilledList('mutations', mutations)
    for (const mutation of mutations) {
      checkRecord('A mutation', mutation)
      if ('put' in mutation) {
        checkKeys('a put', mutation, ['put', ...CELL_KEYS])
        this.put(mutation.put, mutation)
      } else if ('delete' in mutation) {
        checkKeys('a mutation', mutation, ['delete'])
        checkKeys('a delete', mutation.delete, DELETION_KEYS)
        this.delete(mutation.delete)
      } else if ('increment' in mutation) {
        checkKeys('an increment', mutation, ['increment', 'by', 'ttlMs'])
        const by = mutation.by === undefined ? 1n : mutation.by
        const amount = Buffer.allocUnsafe(COUNTER_BYTES)
        amount.writeBigInt64BE(checkBigInt('The amount', by, -(2n ** 63n), 2n ** 63n - 1n))
        const column = parseColumn(mutation.increment)
        this.add(OperationType.Increment, column, amount, undefined, ttlOf(mutation.ttlMs))
      } else if ('append' in mutation) {
        checkKeys('an append', mutation, ['append', 'value', 'ttlMs'])
        const column = parseColumn(mutation.append)
        this.add(OperationType.Append, column, mutation.value, undefined, ttlOf(mutation.ttlMs))
      } else {
        throw invalid(`A mutation needs put, delete, increment or append: ${show(mutation)}`)
      }
    }
    return this
  }

  /** Puts a value that is bytes of a slab already. The caller has checked the timestamp and TTL. */
  putSpan(column: ParsedColumn, value: Span, timestamp: bigint, ttlMs: number): void {
    const valueLength = value.end - value.start
    const keyLength = this.addKey(CellType.Put, column, timestamp)
    this.writer.addBytes(value.slab, value.start, valueLength)
    this.endCell(keyLength, valueLength, ttlMs)
  }

  add(
    type: number,
    column: ParsedColumn,
    value: unknown,
    timestamp: bigint | undefined,
    ttlMs: number,
  ): void {
    const keyLength = this.addKey(type, column, timestamp)
    this.endCell(keyLength, writeBytes(this.writer, 'A value', value), ttlMs)
  }

  /** Begins a cell, and returns the length of its key. */
  private addKey(
    type: number,
    { family, name, familyLength }: ParsedColumn,
    timestamp: bigint | undefined,
  ): number {
    if (familyLength > 0 && !this.families.includes(family)) this.families.push(family)
    const { writer, row } = this
    const rowLength = row.length
    const nameLength = name.end - name.start
    const keyLength = KEY_OVERHEAD_BYTES + rowLength + nameLength
    writer.skip(LENGTHS_BYTES + keyLength)
    const { slab, end: keyEnd } = writer
    const { view } = slab
    const keyStart = keyEnd - keyLength
    view.setInt32(keyStart - LENGTHS_BYTES, keyLength)
    view.setUint16(keyStart, rowLength)
    copyBytes(row.slab, row.start, rowLength, slab, keyStart + 2)
    view.setUint8(keyStart + 2 + rowLength, familyLength)
    copyBytes(name.slab, name.start, nameLength, slab, keyStart + 3 + rowLength)
    if (timestamp === undefined) {
      view.setInt32(keyEnd - 9, LATEST_HIGH)
      view.setUint32(keyEnd - 5, LATEST_LOW)
    } else {
      view.setBigInt64(keyEnd - 9, timestamp)
    }
    view.setUint8(keyEnd - 1, type)
    return keyLength
  }

  /** Follows the value. */
  private endCell(keyLength: number, valueLength: number, ttlMs: number): void {
    const { writer } = this
    const cellLength = keyLength + valueLength
    if (cellLength > MAX_CELL_BYTES) throw cellTooLarge('A cell', cellLength)
    writer.slab.view.setInt32(writer.end - cellLength - 4, valueLength)
    writer.addTags(ttlMs)
    if (writer.length - this.rowStart > MAX_MUTATION_BYTES) {
      throw new InputError(
        'LIMIT_EXCEEDED',
        `One mutation of a row may hold ${MAX_MUTATION_BYTES} bytes`,
      )
    }
  }
}
