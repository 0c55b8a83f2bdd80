import { toFilter } from '../filter/to-filter.js'
import type { Filter } from '../filter/tree.js'
import { spanOf } from '../model/bytes.js'
import { arePackedCells, LENGTHS_BYTES } from '../model/cell.js'
import {
  checkBigInt,
  checkBoolean,
  checkChoice,
  checkInteger,
  checkString,
} from '../model/check.js'
import { invalid } from '../model/errors.js'
import { isBelowEnd } from '../model/key-range.js'
import { MAX_ROW_KEY_BYTES, MAX_TIMESTAMP } from '../model/limits.js'
import { compareNames } from '../model/names.js'
import { checkVersions } from '../model/table-options.js'
import {
  type ColumnSelection,
  LATEST_OF_EVERYTHING,
  type ReadSpec,
  type ScanPosition,
  type ScanRequest,
} from '../region/read-spec.js'
import { MAX_SCAN_BATCH_BYTES } from './limits.js'
import { ANY, checkBinary, checkFields, checkItems, optional } from './value-check.js'

function ascending<T>(what: string, items: T[], compare: (a: T, b: T) => number): T[] {
  if (items.length > 0 && items.every((item, i) => i === 0 || compare(items[i - 1]!, item) < 0))
    return items
  throw invalid(`${what} must be sorted, distinct and not empty`)
}

function selection(value: unknown): ColumnSelection {
  const { family, qualifiers } = checkFields('A selection', value)
  const checkQualifiers = (given: unknown): Uint8Array[] =>
    ascending(
      'qualifiers',
      checkItems('qualifiers', given, ANY, (each) => checkBinary('a qualifier', each)),
      (a, b) => Buffer.compare(a, b),
    )
  return {
    family: checkString('A family', family),
    qualifiers: optional(qualifiers, checkQualifiers),
  }
}

function timeRange(value: unknown): [bigint, bigint] {
  const [min, max] = checkItems('timeRange', value, 2, (each) => each)
  const start = checkBigInt('The start of timeRange', min, 0n, MAX_TIMESTAMP + 1n)
  return [start, checkBigInt('The end of timeRange', max, start, MAX_TIMESTAMP + 1n)]
}

export function checkReadSpec(value: unknown): ReadSpec {
  if (value === null) return LATEST_OF_EVERYTHING
  const spec = checkFields('A read', value)
  const checkColumns = (given: unknown): ColumnSelection[] =>
    ascending('columns', checkItems('columns', given, ANY, selection), (a, b) =>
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
  return checkItems('a saved state', value, ANY, (each) => {
    if (typeof each === 'number' && !Number.isNaN(each)) return each
    throw invalid('A saved state must hold only numbers')
  })
}

function position(value: unknown): ScanPosition {
  const given = checkFields('A position', value)
  const bounds = checkFields('A range', given['range'])
  const startRow = checkBinary('startRow', bounds['startRow'], MAX_ROW_KEY_BYTES + 1)
  const endRow = checkBinary('endRow', bounds['endRow'], MAX_ROW_KEY_BYTES + 1)
  if (!isBelowEnd(startRow, endRow)) throw invalid('A range must not be empty')
  const withinRow = optional(given['withinRow'], (within) => {
    const { key, columnState } = checkFields('A position in a row', within)
    // As a cell with no value and no tags.
    const cell = Buffer.concat([
      Buffer.alloc(LENGTHS_BYTES),
      checkBinary('a key', key),
      Buffer.alloc(2),
    ])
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
  const request = checkFields('A scan', value)
  const { maxRows } = request
  return {
    spec: checkReadSpec(request['spec']),
    position: position(request['position']),
    reversed: checkBoolean('reversed', request['reversed']),
    maxRows: maxRows === Infinity ? maxRows : checkInteger('maxRows', maxRows, 0, ANY),
    maxBytes: checkInteger('maxBytes', request['maxBytes'], 1, MAX_SCAN_BATCH_BYTES),
    output: checkChoice('output', request['output'], ['rows', 'cells', 'tagged', 'count'] as const),
  }
}
