import { LosslessNumber, parse as parseExactly, stringify } from 'lossless-json'
import type { ParsedColumn } from '../../client/columns.js'
import { checkTimestamp } from '../../client/mutation-encoder.js'
import type { Bytes } from '../../client/options.js'
import { CellType } from '../../model/cell.js'
import { checkKeys, checkString, isRecord, show } from '../../model/check.js'
import { InputError, invalid, toError } from '../../model/errors.js'
import type { TableOptions } from '../../model/table-options.js'
import { END_KEY } from '../export/json-lines.js'
import { decodeSchema, SCHEMA_KEY } from '../table-file.js'
import {
  columnOf,
  findKey,
  type Naming,
  parseTimestamp,
  parseTtl,
  type Role,
  roleOf,
  type Target,
} from './columns.js'
import { Parser } from './parser.js'

/* A line is a row as an export writes it (export/json-lines.ts), or a flat object of columns. */

type JsonObject = Record<string, unknown>

const CELL_KEYS = ['family', 'qualifier', 'timestamp', 'value', 'ttlMs']
const MAX_REMEMBERED_NAMES = 10_000

function parseObject(line: string, parse: (text: string) => unknown = JSON.parse): JsonObject {
  let value: unknown
  try {
    value = parse(line)
  } catch (error) {
    throw invalid(`The line is not JSON: ${toError(error).message}`)
  }
  if (isRecord(value)) return value
  throw invalid(`The line must be a JSON object, not ${show(value)}`)
}

function isExportedRow(record: JsonObject): record is { row: unknown; cells: unknown[] } {
  const { row, cells } = record
  return row !== undefined && Array.isArray(cells) && Object.keys(record).length === 2
}

function hasNumber(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'number'
  if (depth > 500) throw invalid('The line is nested more than 500 levels deep')
  let found = false
  for (const key in value) found = hasNumber((value as JsonObject)[key], depth + 1) || found
  return found
}

/** A string as it is, and anything else as its JSON. Null is nothing. */
function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value
  if (value instanceof LosslessNumber) return value.value
  return value === null ? undefined : stringify(value)
}

function bytesOf(what: string, value: unknown): Bytes {
  if (typeof value === 'string') return value
  const base64 = isRecord(value) ? value['base64'] : undefined
  const bytes = typeof base64 === 'string' ? Buffer.from(base64, 'base64') : undefined
  // Node skips what is not base64.
  if (bytes && bytes.toString('base64') === base64) return bytes
  throw invalid(`${what} must be a string or {"base64":"..."}, not ${show(value)}`)
}

/** What the first lines show. */
export interface JsonLayout {
  /** Only an export has one. */
  readonly schema: TableOptions | undefined
  /** The name of the row key in flat objects. */
  readonly key: string | undefined
  readonly families: readonly string[]
}

export function findJsonLayout(sample: Buffer, naming: Naming, target: Target): JsonLayout {
  const lines = sample
    .toString()
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== '')
  const records = lines.flatMap((line) => orNothing(() => parseObject(line)))
  if (/^\s*(?:\[|\{\s*$)/.test(lines[0] ?? '')) {
    throw invalid(
      "The file is one JSON value, not an object on each line. jq -c '.[]' converts an array, and jq -c . other objects.",
    )
  }
  if (records[0] && SCHEMA_KEY in records[0]) {
    const schema = decodeSchema(records[0])
    return { schema, key: naming.key, families: Object.keys(schema.families) }
  }
  const flat = records.filter((record) => !isExportedRow(record) && !(END_KEY in record))
  const names = [...new Set(flat.flatMap((record) => Object.keys(record)))]
  const key = flat.length > 0 ? findKey(names, naming.key) : naming.key
  const problems: InputError[] = []
  const columns = [
    ...names.flatMap((name) =>
      name === key ? [] : orNothing(() => roleOf(name, naming, target), problems),
    ),
    ...records
      .filter(isExportedRow)
      .flatMap(({ cells }) =>
        cells.flatMap((cell) => orNothing(() => columnIn(cell, target), problems)),
      ),
  ]
  const families = new Set(columns.flatMap((role) => (typeof role === 'string' ? [] : role.family)))
  if (families.size === 0 && problems[0]) throw problems[0]
  return { schema: undefined, key, families: [...families] }
}

/** For a look ahead. What is bad is reported with its line later. */
function orNothing<T>(make: () => T, problems: InputError[] = []): T[] {
  try {
    return [make()]
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    problems.push(error)
    return []
  }
}

function columnIn(cell: unknown, target: Target): ParsedColumn {
  checkKeys('a cell', cell, CELL_KEYS)
  const { family, qualifier } = cell as JsonObject
  return columnOf(checkString('A family', family), bytesOf('A qualifier', qualifier), target)
}

export class JsonLinesParser extends Parser {
  private readonly roles = new Map<string, Role>()
  /** Exports whose last line has not come. */
  private openExports = 0

  constructor(
    private readonly key: string | undefined,
    private readonly naming: Naming,
    private readonly target: Target,
    private readonly timestamp: bigint,
  ) {
    super('\n')
  }

  protected read(final: boolean): number {
    const { bytes } = this.lines
    for (let start = 0, end; start < bytes.length; start = end + 1) {
      end = bytes.indexOf(10, start)
      try {
        this.checkUtf8(start, end)
        // This also drops the byte order mark of a file that was appended.
        const line = bytes.toString(undefined, start, end).trim()
        if (line !== '') this.readLine(line, start)
      } catch (error) {
        this.reject(start, error)
      }
    }
    if (final && this.openExports > 0) {
      this.remark(
        bytes.length - 1,
        'The export ends before its last line, so rows may be missing',
        true,
      )
    }
    return bytes.length
  }

  private readLine(line: string, offset: number): void {
    let record = parseObject(line)
    if (SCHEMA_KEY in record || END_KEY in record) {
      this.openExports += END_KEY in record ? -1 : 1
      return
    }
    const isExported = isExportedRow(record)
    // JSON.parse is far faster, but would make 1.5 of 1.50, and round long numbers.
    if (!isExported && hasNumber(record)) record = parseObject(line, parseExactly)
    this.encoder.endRow()
    try {
      const count = isExportedRow(record)
        ? this.putCells(record.row, record.cells)
        : this.putColumns(record)
      if (count > 0) this.recordCount++
      else this.remark(offset, 'The row has no values', false)
    } catch (error) {
      this.encoder.dropRow()
      throw error
    }
  }

  private putCells(row: unknown, cells: readonly unknown[]): number {
    this.encoder.startRow(bytesOf('A row key', row))
    for (const cell of cells) {
      const column = columnIn(cell, this.target)
      const { timestamp, value, ttlMs } = cell as JsonObject
      this.encoder.add(
        CellType.Put,
        column,
        bytesOf('A value', value),
        typeof timestamp === 'string'
          ? parseTimestamp('A timestamp', timestamp)
          : checkTimestamp('A timestamp', timestamp ?? this.timestamp),
        parseTtl(textOf(ttlMs ?? null) ?? ''),
      )
    }
    return cells.length
  }

  private putColumns(record: JsonObject): number {
    const keyName = this.key ?? findKey(Object.keys(record), undefined)
    const key = Object.hasOwn(record, keyName) ? textOf(record[keyName]) : undefined
    if (key === undefined) throw invalid(`The record has no row key ${show(keyName)}`)
    let { timestamp } = this
    let ttlMs = Infinity
    const cells: [ParsedColumn, string][] = []
    for (const name in record) {
      const text = name === keyName ? undefined : textOf(record[name])
      if (text === undefined) continue
      const role = this.roleOf(name)
      if (typeof role !== 'string') cells.push([role, text])
      else if (role === 'timestamp') timestamp = parseTimestamp('A timestamp', text)
      else ttlMs = parseTtl(text)
    }
    this.encoder.startRow(key)
    for (const [column, text] of cells)
      this.encoder.add(CellType.Put, column, text, timestamp, ttlMs)
    return cells.length
  }

  private roleOf(name: string): Role {
    let role = this.roles.get(name)
    if (!role) {
      role = roleOf(name, this.naming, this.target)
      if (this.roles.size < MAX_REMEMBERED_NAMES) this.roles.set(name, role)
    }
    return role
  }
}
