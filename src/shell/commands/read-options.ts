import type { Column, GetOptions, ScanOptions } from '../../client/options.js'
import { MAX_TIMESTAMP, UNLIMITED } from '../../model/limits.js'
import { JavaFilter } from '../builtins/java-filters.js'
import {
  asBoolean,
  asBytes,
  asHash,
  asInteger,
  asList,
  asText,
  integerFrom,
  longFrom,
  oneOf,
  type Options,
  refused,
} from '../options.js'
import { BYTES_CLASS, type Formatter, formatterNamed, FORMATTERS } from '../output/formatters.js'
import { mustBe } from '../ruby/arguments.js'
import { type ByteString, toBytes } from '../ruby/byte-string.js'
import { flatten } from '../ruby/collections.js'
import { ScriptError } from '../ruby/errors.js'
import type { Value } from '../ruby/values.js'
import { nearest } from '../suggest.js'
import type { Call } from './call.js'
import type { CellStyle } from './cell-lines.js'

/** Hints to HBase's servers, which change no answer. */
const GET_HINTS = { ATTRIBUTES: asHash, CONSISTENCY: oneOf('STRONG', 'TIMELINE') }
const SCAN_HINTS = {
  ...GET_HINTS,
  CACHE: asInteger,
  CACHE_BLOCKS: asBoolean,
  MAX_RESULT_SIZE: asInteger,
  ALLOW_PARTIAL_RESULTS: asBoolean,
  READ_TYPE: oneOf('DEFAULT', 'STREAM', 'PREAD'),
  ISOLATION_LEVEL: oneOf('READ_COMMITTED', 'READ_UNCOMMITTED'),
}

const SELECTION_KEYS = ['COLUMN', 'COLUMNS', 'VERSIONS', 'TIMESTAMP', 'TIMERANGE', 'FILTER']
const STYLE_KEYS = ['FORMATTER', 'FORMATTER_CLASS', 'MAXLENGTH']
const RANGE_KEYS = ['STARTROW', 'STOPROW', 'ENDROW', 'ROWPREFIXFILTER', 'LIMIT', 'REVERSED', 'RAW']
const ROWS_KEYS = [...RANGE_KEYS, ...SELECTION_KEYS]
export const GET_KEYS = [...SELECTION_KEYS, ...STYLE_KEYS, ...Object.keys(GET_HINTS)]
export const SCAN_KEYS = [...ROWS_KEYS, ...STYLE_KEYS, 'BATCH', ...Object.keys(SCAN_HINTS)]
export const COUNT_KEYS = ['INTERVAL', ...ROWS_KEYS, ...Object.keys(SCAN_HINTS)]

function checkFormatterClass(name: string): void {
  if (name !== BYTES_CLASS && name !== 'Bytes') {
    throw refused(`The formatter class ${name}`, `the only one is ${BYTES_CLASS}`)
  }
}

/** Qualifiers may hold colons, so what follows the last is a formatter only if it names one. */
function splitFormatter(column: ByteString): [column: ByteString, formatter?: Formatter] {
  const colon = column.lastIndexOf(':')
  if (colon === column.indexOf(':')) return [column]
  const suffix = column.slice(colon + 1)
  const [, className, name = suffix] = /^c\(([\w.]+)\)\.(\w+)$/.exec(suffix) ?? []
  if (className) checkFormatterClass(className)
  if (className || FORMATTERS.has(name)) return [column.slice(0, colon), formatterNamed(name)]
  const meant = /^to/i.test(name) && nearest(name, FORMATTERS.keys())
  if (!meant || !/[A-Z]/.test(name)) return [column]
  throw new ScriptError(
    `Unknown formatter ${name}. Did you mean ${meant}? If it is part of the qualifier, add :toString`,
  )
}

function asTimeRange(what: string, value: Value): [bigint, bigint] {
  if (!Array.isArray(value) || value.length !== 2) throw mustBe(what, '[start, end]', value)
  const start = longFrom(0n)(`The start of ${what}`, value[0]!)
  return [start, longFrom(start)(`The end of ${what}`, value[1]!)]
}

function asFilter(what: string, value: Value): Uint8Array {
  return toBytes(value instanceof JavaFilter ? value.toString() : asBytes(what, value))
}

/** Zero and below are HBase's ways to say "no limit". */
export function asLimit(what: string, value: Value): number {
  const limit = asInteger(what, value)
  return limit > 0n && limit <= Number.MAX_SAFE_INTEGER ? Number(limit) : Infinity
}

export interface Read<Selection> {
  readonly selection: Selection
  readonly style: CellStyle
}

export function readGet(call: Call, options: Options, named: Value[] = []): Read<GetOptions> {
  options.check(GET_HINTS)
  checkFormatterClass(options.get('FORMATTER_CLASS', asText) ?? BYTES_CLASS)
  const columns: Column[] = []
  const byColumn = new Map<ByteString, Formatter>()
  for (const value of flatten([named, options.either('COLUMNS', 'COLUMN', asList) ?? []])) {
    const [column, formatter] = splitFormatter(asBytes('A column', value))
    columns.push(call.column(column))
    if (formatter) byColumn.set(column, formatter)
  }
  const formatter = options.get('FORMATTER', (what, value) => formatterNamed(asText(what, value)))
  return {
    selection: {
      columns: columns.length > 0 ? columns : undefined,
      versions: options.get('VERSIONS', integerFrom(1, UNLIMITED)),
      timestamp: options.get('TIMESTAMP', longFrom(0n, MAX_TIMESTAMP)),
      timeRange: options.get('TIMERANGE', asTimeRange),
      filter: options.get('FILTER', asFilter),
    },
    style: { formatter, byColumn, maxLength: options.get('MAXLENGTH', asLimit) ?? Infinity },
  }
}

/** As in HBase, a prefix replaces the bounds, and equal bounds give that one row. */
function readBounds(options: Options): ScanOptions {
  const prefix = options.get('ROWPREFIXFILTER', asBytes)
  if (prefix !== undefined) return { prefix: toBytes(prefix) }
  const start = options.get('STARTROW', asBytes) ?? ''
  const stop = options.either('STOPROW', 'ENDROW', asBytes) ?? ''
  return { startRow: toBytes(start), stopRow: toBytes(stop), includeStopRow: start === stop }
}

export function readScan(call: Call, options: Options): Read<ScanOptions> {
  options.check(SCAN_HINTS)
  const { selection, style } = readGet(call, options)
  return {
    selection: {
      ...selection,
      ...readBounds(options),
      limit: options.get('LIMIT', asLimit),
      reversed: options.get('REVERSED', asBoolean),
      raw: options.get('RAW', asBoolean),
      signal: call.session.signal,
    },
    style,
  }
}
