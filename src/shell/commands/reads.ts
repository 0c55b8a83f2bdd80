import type { ScanOptions } from '../../client/options.js'
import type { Table } from '../../client/table.js'
import { KEY_ATTRIBUTE } from '../../client/typed/stored-schema.js'
import type { TableDescriptor } from '../../model/descriptors.js'
import { integerFrom, Options } from '../options.js'
import { fromBytes } from '../ruby/byte-string.js'
import { RubyHash } from '../ruby/values.js'
import type { Call } from './call.js'
import { CellLines } from './cell-lines.js'
import type { Command } from './command.js'
import { asLimit, COUNT_KEYS, GET_KEYS, readGet, readScan, SCAN_KEYS } from './read-options.js'

const DEFAULT_INTERVAL = 1000

/** A loop of gets need not ask each time whether a table has gained a schema. */
const UNTYPED_FOR_MS = 1000
const untypedUntil = new WeakMap<Table, number>()

/** HBase's shell knows no types, and JSON is for programs, which want the stored bytes. */
async function schemaToShow(call: Call, table: Table): Promise<TableDescriptor | undefined> {
  if (call.dialect.printsLikeHBase2 || call.out.isJson) return undefined
  if (performance.now() < (untypedUntil.get(table) ?? 0)) return undefined
  const schema = await call.db.describeTable(table.name, call.abortable)
  if (KEY_ATTRIBUTE in schema.attributes) return schema
  untypedUntil.set(table, performance.now() + UNTYPED_FOR_MS)
  return undefined
}

const get: Command = {
  name: 'get',
  usage: 'TABLE, ROW, [COLUMN...], [OPTIONS]',
  summary:
    'Shows a row, or some of its families and columns. TIMERANGE includes its start and not its ' +
    'end. A column may end in a formatter, such as :toLong, :toInt, :toDouble or :toString.',
  examples: [
    "get 'people', 'ann'",
    "get 'people', 'ann', 'info:city', 'info:visits:toLong'",
    "get 'people', 'ann', {COLUMN => 'info:city', VERSIONS => 3}",
    "get 'people', 'ann', {TIMERANGE => [0, 1700000000000]}",
    "get 'people', 'ann', {FILTER => \"ColumnPrefixFilter('ci')\"}",
  ],
  options: GET_KEYS,
  async run(call) {
    const { out, dialect, session } = call
    const [table, row, named] = [call.table(), call.row(), call.args.rest()]
    const options = new Options(
      'get',
      named.at(-1) instanceof RubyHash ? named.pop() : null,
      GET_KEYS,
    )
    const { selection, style } = readGet(call, options, named)
    let cellCount = 0
    out.header('COLUMN', 'CELL')
    const lines = new CellLines(out, dialect, style, false, await schemaToShow(call, table))
    for await (const cell of table.cells(row, { ...selection, ...call.abortable })) {
      lines.print(cell)
      cellCount++
      if (out.isFull) await out.flush()
      session.signal.throwIfAborted()
    }
    call.footer(dialect.printsLikeHBase2 ? Math.min(cellCount, 1) : cellCount)
  },
}

const scan: Command = {
  name: 'scan',
  usage: 'TABLE, [OPTIONS]',
  summary:
    'Shows rows in order, from STARTROW up to but not including STOPROW. With REVERSED, STARTROW ' +
    'is the high end. RAW also shows delete markers and what they hide. Ctrl-C stops it.',
  examples: [
    "scan 'people'",
    "scan 'people', {STARTROW => 'a', STOPROW => 'c', COLUMNS => ['info:city']}",
    "scan 'people', {ROWPREFIXFILTER => 'an', REVERSED => true, LIMIT => 10}",
    "scan 'people', {FILTER => \"ValueFilter(=, 'substring:oslo')\"}",
    "scan 'people', {RAW => true, VERSIONS => 10}",
  ],
  options: SCAN_KEYS,
  async run(call) {
    const { out } = call
    const [table, options] = [call.table(), call.options(SCAN_KEYS)]
    const { selection, style } = readScan(call, options)
    // HBase counts each batch of a row as a row.
    const batch = options.get('BATCH', asLimit) ?? Infinity
    let rowCount = 0
    let inBatch = 0
    out.header('ROW', 'COLUMN+CELL')
    const lines = new CellLines(out, call.dialect, style, true, await schemaToShow(call, table))
    for await (const cell of table.scan(selection).cells()) {
      if (lines.print(cell) || inBatch === batch) {
        rowCount++
        inBatch = 0
      }
      inBatch++
      if (out.isFull) await out.flush()
    }
    call.footer(rowCount)
  },
}

async function countWithProgress(
  { out, dialect }: Call,
  table: Table,
  selection: ScanOptions,
  interval: number,
): Promise<number> {
  let count = 0
  for await (const rows of table.scan({ ...selection, keysOnly: true }).batches()) {
    for (let i = interval - 1 - (count % interval); i < rows.length; i += interval) {
      out.line(`Current count: ${count + i + 1}, row: ${dialect.showKey(fromBytes(rows[i]!.key))}`)
    }
    count += rows.length
    await out.flush()
  }
  return count
}

const count: Command = {
  name: 'count',
  usage: 'TABLE, [OPTIONS]',
  summary:
    'Counts the rows that a scan would show, with a line of progress every INTERVAL rows (1000). ' +
    'With INTERVAL => 0 there are none, and the regions are counted in parallel.',
  examples: ["count 'people'", "count 'people', INTERVAL => 0, ROWPREFIXFILTER => 'a'"],
  options: COUNT_KEYS,
  async run(call) {
    const table = call.table()
    const given = call.args.optional()
    const hash = typeof given === 'bigint' ? new RubyHash([['INTERVAL', given]]) : given
    const options = new Options('count', hash, COUNT_KEYS)
    const interval = options.get('INTERVAL', integerFrom(0)) ?? DEFAULT_INTERVAL
    const { selection } = readScan(call, options)
    const total = await (interval === 0 || call.out.isJson
      ? table.count(selection)
      : countWithProgress(call, table, selection, interval))
    call.out.data(total)
    call.footer(total)
    return BigInt(total)
  },
}

const getCounter: Command = {
  name: 'get_counter',
  usage: 'TABLE, ROW, COLUMN',
  summary: 'Shows a counter that incr wrote.',
  examples: ["get_counter 'people', 'ann', 'info:visits'"],
  async run(call) {
    const [table, row, given] = [call.table(), call.row(), call.column()]
    const column = typeof given === 'string' ? `${given}:` : given
    const value = (await table.get(row, { columns: [column], ...call.abortable }))?.counter(column)
    if (value === undefined) call.out.result('No counter found at specified coordinates', null)
    else call.out.result(`COUNTER VALUE = ${value}`, String(value))
  },
}

export const READ_COMMANDS = [get, scan, count, getCounter]
