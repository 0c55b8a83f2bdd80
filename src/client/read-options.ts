import { filters } from '../filter/builders.js'
import { toFilter } from '../filter/to-filter.js'
import { NO_BYTES, prefixEnd, successor } from '../model/bytes.js'
import {
  checkBigInt,
  checkBoolean,
  checkBytes,
  checkInteger,
  checkKeys,
  checkRecord,
  show,
} from '../model/check.js'
import { invalid } from '../model/errors.js'
import { ALL_ROWS, intersect, type KeyRange } from '../model/key-range.js'
import { MAX_TIMESTAMP } from '../model/limits.js'
import { checkRowLength, checkVersions } from '../model/table-options.js'
import { type ConditionSpec, LATEST_OF_EVERYTHING, type ReadSpec } from '../region/read-spec.js'
import { parseColumn, qualifierOf, selectColumns } from './columns.js'
import { checkTimestamp } from './mutation-encoder.js'
import type { CallOptions, Condition, GetOptions, ScanOptions } from './options.js'

/* Checks callers' read options, and turns them into what regions are asked. */

const GET_KEYS = ['columns', 'versions', 'timeRange', 'timestamp', 'filter', 'signal']
const SCAN_KEYS = [
  ...GET_KEYS,
  'startRow',
  'stopRow',
  'includeStartRow',
  'includeStopRow',
  'prefix',
  'reversed',
  'limit',
  'raw',
  'keysOnly',
]

export interface ScanPlan {
  readonly spec: ReadSpec
  /** Undefined if no row can lie within the bounds. */
  readonly range: KeyRange | undefined
  readonly reversed: boolean
  readonly limit: number
  readonly signal: AbortSignal | undefined
}

function flag(what: string, value: unknown, otherwise: boolean): boolean {
  return value === undefined ? otherwise : checkBoolean(what, value)
}

export function signalOf(options: CallOptions | undefined): AbortSignal | undefined {
  const signal = options?.signal
  if (signal === undefined || signal instanceof AbortSignal) return signal
  throw invalid(`signal must be an AbortSignal, not ${show(signal)}`)
}

/** Checks the options of a call that takes a signal and perhaps other `keys`. */
export function checkCallOptions(
  call: string,
  options: CallOptions | undefined,
  ...keys: string[]
): AbortSignal | undefined {
  if (options !== undefined) checkKeys(`the options of ${call}`, options, [...keys, 'signal'])
  return signalOf(options)
}

function timeRangeOf({ timeRange, timestamp }: GetOptions): ReadSpec['timeRange'] {
  if (timestamp !== undefined) {
    if (timeRange !== undefined) throw invalid('A read takes timestamp or timeRange, not both')
    const exact = checkTimestamp('timestamp', timestamp)
    return [exact, exact + 1n]
  }
  if (timeRange === undefined) return undefined
  if (!Array.isArray(timeRange) || timeRange.length !== 2) {
    throw invalid(`timeRange must be [min, max], not ${show(timeRange)}`)
  }
  const min = checkBigInt('The start of timeRange', timeRange[0], 0n, MAX_TIMESTAMP + 1n)
  return [min, checkBigInt('The end of timeRange', timeRange[1], min, MAX_TIMESTAMP + 1n)]
}

function readSpec(options: ScanOptions): ReadSpec {
  const spec = {
    columns: options.columns === undefined ? undefined : selectColumns(options.columns),
    versions: options.versions === undefined ? 1 : checkVersions('versions', options.versions),
    timeRange: timeRangeOf(options),
    raw: flag('raw', options.raw, false),
    filter: options.filter === undefined ? undefined : toFilter(options.filter),
    keysOnly: flag('keysOnly', options.keysOnly, false),
  }
  if (spec.raw && spec.columns?.some((selection) => selection.qualifiers)) {
    throw invalid('Cannot specify any column for a raw scan')
  }
  return spec
}

export function getSpec(options: GetOptions | undefined): ReadSpec {
  if (options === undefined) return LATEST_OF_EVERYTHING
  checkKeys('the options of a get', options, GET_KEYS)
  return readSpec(options)
}

/** An empty bound is no bound. */
function bound(what: string, value: unknown): Uint8Array {
  const row = value === undefined ? NO_BYTES : checkBytes(what, value)
  if (row.length > 0) checkRowLength(what, row.length)
  return row
}

export function scanPlan(options: ScanOptions = {}): ScanPlan {
  checkKeys('the options of a scan', options, SCAN_KEYS)
  const { limit } = options
  const reversed = flag('reversed', options.reversed, false)
  const start = {
    row: bound('startRow', options.startRow),
    included: flag('includeStartRow', options.includeStartRow, true),
  }
  const stop = {
    row: bound('stopRow', options.stopRow),
    included: flag('includeStopRow', options.includeStopRow, false),
  }
  const [low, high] = reversed ? [stop, start] : [start, stop]
  const bounds = {
    startRow: low.included || low.row.length === 0 ? low.row : successor(low.row),
    endRow: high.included && high.row.length > 0 ? successor(high.row) : high.row,
  }
  const prefix = bound('prefix', options.prefix)
  const prefixed = prefix.length === 0 ? ALL_ROWS : { startRow: prefix, endRow: prefixEnd(prefix) }
  return {
    spec: readSpec(options),
    range: intersect(bounds, prefixed),
    reversed,
    limit:
      limit === undefined || limit === Infinity
        ? Infinity
        : checkInteger('limit', limit, 0, Number.MAX_SAFE_INTEGER),
    signal: signalOf(options),
  }
}

export function conditionSpec(condition: Condition): ConditionSpec {
  checkRecord('A condition', condition)
  const read = { ...LATEST_OF_EVERYTHING, keysOnly: true }
  if ('filter' in condition) {
    checkKeys('a condition with a filter', condition, ['filter'])
    return { read: { ...read, filter: toFilter(condition.filter) }, expectsCell: true }
  }
  const column = parseColumn(condition.column)
  const columns = [{ family: column.family, qualifiers: [qualifierOf(column)] }]
  if ('exists' in condition) {
    checkKeys('a condition with exists', condition, ['column', 'exists'])
    return { read: { ...read, columns }, expectsCell: checkBoolean('exists', condition.exists) }
  }
  checkKeys('a condition', condition, ['column', 'op', 'value'])
  const value = checkBytes("A condition's value", condition.value)
  // A classic family would go on to older versions until one passed.
  const filter = toFilter(
    filters.and(filters.firstKeyOnly(), filters.value(condition.op ?? '=', value)),
  )
  return { read: { ...read, columns, filter }, expectsCell: true }
}
