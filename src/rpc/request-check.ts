import { toFilter } from '../filter/to-filter.js'
import type { Filter } from '../filter/tree.js'
import { type Span, spanOf } from '../model/bytes.js'
import {
  arePackedCells,
  Cell,
  CellType,
  isFamilyMarker,
  LENGTHS_BYTES,
  sameRow,
  TTL_TAG,
  TTL_TAG_BYTES,
} from '../model/cell.js'
import {
  checkBigInt,
  checkBoolean,
  checkChoice,
  checkInteger,
  checkList,
  checkRecord,
  checkString,
  notBytes,
} from '../model/check.js'
import { DURABILITIES } from '../model/descriptors.js'
import { invalid } from '../model/errors.js'
import { isBelowEnd } from '../model/key-range.js'
import {
  MAX_CELL_BYTES,
  MAX_MUTATION_BYTES,
  MAX_ROW_KEY_BYTES,
  MAX_TIMESTAMP,
  MIB,
} from '../model/limits.js'
import { compareNames } from '../model/names.js'
import { COUNTER_BYTES, OperationType } from '../model/operations.js'
import { checkRowLength, checkVersions } from '../model/table-options.js'
import {
  type CallId,
  type CallTag,
  type ColumnSelection,
  type ConditionSpec,
  LATEST_OF_EVERYTHING,
  type ReadSpec,
  type ScanPosition,
  type ScanRequest,
  type WriteSpec,
} from '../region/read-spec.js'
import { MAX_SCAN_BATCH_BYTES } from './limits.js'

/* Regions trust what they are given. These make that true of what comes from a socket. */

const ANY = Number.MAX_SAFE_INTEGER
const CALLER = /^[\w-]{1,40}$/
const MAX_STATE_NUMBERS = 100_000
const MAX_SPLITS_IN_A_CALL = 64

function fields(what: string, value: unknown): Record<string, unknown> {
  checkRecord(what, value)
  return value as Record<string, unknown>
}

function list<T>(
  what: string,
  value: unknown,
  maxLength: number,
  check: (item: unknown) => T,
): T[] {
  checkList(what, value)
  checkInteger(`The length of ${what}`, (value as unknown[]).length, 0, maxLength)
  return (value as unknown[]).map(check)
}

export function optional<T>(value: unknown, check: (value: unknown) => T): T | undefined {
  return value === undefined || value === null ? undefined : check(value)
}

function bytes(what: string, value: unknown, maxLength = MAX_CELL_BYTES): Uint8Array {
  if (!(value instanceof Uint8Array)) throw notBytes(what, value)
  checkInteger(`The length of ${what}`, value.length, 0, maxLength)
  return value
}

function ascending<T>(what: string, items: T[], compare: (a: T, b: T) => number): T[] {
  if (items.length > 0 && items.every((item, i) => i === 0 || compare(items[i - 1]!, item) < 0))
    return items
  throw invalid(`${what} must be sorted, distinct and not empty`)
}

export function checkRowKey(value: unknown): Uint8Array {
  const row = bytes('a row key', value)
  checkRowLength('A row key', row.length)
  return row
}

function selection(value: unknown): ColumnSelection {
  const { family, qualifiers } = fields('A selection', value)
  const checkQualifiers = (given: unknown): Uint8Array[] =>
    ascending(
      'qualifiers',
      list('qualifiers', given, ANY, (each) => bytes('a qualifier', each)),
      (a, b) => Buffer.compare(a, b),
    )
  return {
    family: checkString('A family', family),
    qualifiers: optional(qualifiers, checkQualifiers),
  }
}

function timeRange(value: unknown): [bigint, bigint] {
  const [min, max] = list('timeRange', value, 2, (each) => each)
  const start = checkBigInt('The start of timeRange', min, 0n, MAX_TIMESTAMP + 1n)
  return [start, checkBigInt('The end of timeRange', max, start, MAX_TIMESTAMP + 1n)]
}

export function checkReadSpec(value: unknown): ReadSpec {
  if (value === null) return LATEST_OF_EVERYTHING
  const spec = fields('A read', value)
  const checkColumns = (given: unknown): ColumnSelection[] =>
    ascending('columns', list('columns', given, ANY, selection), (a, b) =>
      compareNames(a.family, b.family),
    )
  return {
    columns: optional(spec['columns'], checkColumns),
    versions: checkVersions('versions', spec['versions']),
    timeRange: optional(spec['timeRange'], timeRange),
    raw: checkBoolean('raw', spec['raw']),
    filter: optional(spec['filter'], (filter) => toFilter(filter as Filter)),
    keysOnly: checkBoolean('keysOnly', spec['keysOnly']),
  }
}

function state(value: unknown): number[] {
  return list('a saved state', value, MAX_STATE_NUMBERS, (each) => {
    if (typeof each === 'number' && !Number.isNaN(each)) return each
    throw invalid('A saved state must hold only numbers')
  })
}

function position(value: unknown): ScanPosition {
  const given = fields('A position', value)
  const bounds = fields('A range', given['range'])
  const startRow = bytes('startRow', bounds['startRow'], MAX_ROW_KEY_BYTES + 1)
  const endRow = bytes('endRow', bounds['endRow'], MAX_ROW_KEY_BYTES + 1)
  if (!isBelowEnd(startRow, endRow)) throw invalid('A range must not be empty')
  const withinRow = optional(given['withinRow'], (within) => {
    const { key, columnState } = fields('A position in a row', within)
    // As a cell with no value and no tags.
    const cell = Buffer.concat([Buffer.alloc(LENGTHS_BYTES), bytes('a key', key), Buffer.alloc(2)])
    cell.writeUInt32BE(cell.length - LENGTHS_BYTES - 2)
    if (!arePackedCells(spanOf(cell))) throw invalid('The key of a position is malformed')
    return { key: key as Uint8Array, columnState: state(columnState) }
  })
  return {
    range: { startRow, endRow },
    withinRow,
    filterState: optional(given['filterState'], state),
  }
}

export function checkScanRequest(value: unknown): ScanRequest {
  const request = fields('A scan', value)
  const { maxRows } = request
  return {
    spec: checkReadSpec(request['spec']),
    position: position(request['position']),
    reversed: checkBoolean('reversed', request['reversed']),
    maxRows: maxRows === Infinity ? maxRows : checkInteger('maxRows', maxRows, 0, ANY),
    maxBytes: checkInteger('maxBytes', request['maxBytes'], 1, MAX_SCAN_BATCH_BYTES),
    output: checkChoice('output', request['output'], ['rows', 'cells', 'count'] as const),
  }
}

function condition(value: unknown): ConditionSpec {
  const { read, expectsCell } = fields('A condition', value)
  return { read: checkReadSpec(read), expectsCell: checkBoolean('expectsCell', expectsCell) }
}

function callId(caller: unknown, call: unknown): CallId {
  if (typeof caller !== 'string' || !CALLER.test(caller))
    throw invalid(`A caller must match ${String(CALLER)}`)
  return { caller, call: checkInteger('A call number', call, 1, ANY) }
}

function tag(value: unknown): CallTag {
  checkList('A tag', value)
  const [givenCaller, givenCall, ageMs, partOf] = value as unknown[]
  const { caller, call } = callId(givenCaller, givenCall)
  const wholes = list('partOf', partOf, MAX_SPLITS_IN_A_CALL, (each) => {
    const whole = fields('A call', each)
    return callId(whole['caller'], whole['call'])
  })
  return { caller, call, ageMs: checkInteger('ageMs', ageMs, 0, ANY), partOf: wholes }
}

export function checkWriteSpec(
  givenTag: unknown,
  durability: unknown,
  givenCondition: unknown,
): WriteSpec {
  return {
    durability: optional(durability, (each) => checkChoice('durability', each, DURABILITIES)),
    condition: optional(givenCondition, condition),
    tag: optional(givenTag, tag),
  }
}

const first = new Cell()
const cell = new Cell()

function isSoundOperation(): boolean {
  const { type, view, valueLength, valueEnd, tagsLength } = cell
  if (cell.timeHigh < 0 || valueEnd - cell.offset - LENGTHS_BYTES > MAX_CELL_BYTES) return false
  if (isFamilyMarker(type)) {
    const needsTimestamp = type === CellType.DeleteFamilyVersion && cell.hasLatestTimestamp
    return !needsTimestamp && cell.qualifierLength + valueLength + tagsLength === 0
  }
  if (cell.familyLength === 0) return false
  if (type === CellType.Delete || type === CellType.DeleteColumn)
    return valueLength + tagsLength === 0
  const hasTtl =
    tagsLength === TTL_TAG_BYTES &&
    view.getUint16(valueEnd + 2) === TTL_TAG_BYTES - 2 &&
    view.getUint8(valueEnd + 4) === TTL_TAG
  if (tagsLength > 0 && !(hasTtl && cell.ttlMs() <= ANY)) return false
  if (type === OperationType.Increment) return valueLength === COUNTER_BYTES
  return type === CellType.Put || type === OperationType.Append
}

/** See model/operations.ts. */
export function checkOperations(value: unknown, isOneRow: boolean): Span {
  const operations = spanOf(bytes('a mutation', value, MAX_MUTATION_BYTES + MIB))
  const { slab, end } = operations
  if (end === 0 || !arePackedCells(operations)) throw invalid('A mutation must be packed cells')
  first.pointAt(slab, 0)
  for (let at = 0; at < end;) {
    at = cell.pointAtTagged(slab, at)
    checkRowLength('A row key', cell.rowLength)
    if (!isSoundOperation()) throw invalid(`The operation at offset ${cell.offset} is malformed`)
    if (isOneRow && !sameRow(cell, first))
      throw invalid('A mutation with a condition must be of one row')
  }
  return operations
}
