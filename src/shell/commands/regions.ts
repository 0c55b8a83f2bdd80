import { containsRow } from '../../model/key-range.js'
import { MIB } from '../../model/limits.js'
import { asBytes, asList, asText, oneOf, Options } from '../options.js'
import { unescapeBinary } from '../output/escape.js'
import { jsonBytes } from '../output/printer.js'
import { mustBe } from '../ruby/arguments.js'
import { fromBytes, fromText, toBytes } from '../ruby/byte-string.js'
import { isNumeric, RubyHash, type Value } from '../ruby/values.js'
import type { Command } from './command.js'
import { type DescribedRegion, describeRegions, regionName } from './region-names.js'

/** The columns of `list_regions`, with their least widths. */
const WIDTHS = {
  SERVER_NAME: 12,
  REGION_NAME: 12,
  START_KEY: 10,
  END_KEY: 10,
  SIZE: 5,
  REQ: 5,
  LOCALITY: 10,
}
type ColumnName = keyof typeof WIDTHS
const COLUMN_NAMES = Object.keys(WIDTHS) as ColumnName[]
const LIST_OPTIONS = ['SERVER_NAME', 'LOCALITY_THRESHOLD']

function asFraction(what: string, value: Value): number {
  if (isNumeric(value) && value >= 0 && value <= 1) return Number(value)
  throw mustBe(what, 'from 0 to 1.0', value)
}

function serverOf({ server, waitingFor }: DescribedRegion): string {
  return server ?? (waitingFor ? `(waiting for ${waitingFor})` : '')
}

function regionData(region: DescribedRegion): object {
  const [startRow, endRow] = [region.startRow, region.endRow].map((row) =>
    jsonBytes(fromBytes(row)),
  )
  return { ...region, startRow, endRow }
}

const listRegions: Command = {
  name: 'list_regions',
  usage: 'TABLE, [OPTIONS], [HEADINGS]',
  summary:
    'Lists the regions of a table. SIZE is that of their files, in MB. The number that ends a ' +
    "region's name is its id, which other commands take in place of the name.",
  examples: ["list_regions 'people'", "list_regions 'people', {}, ['START_KEY', 'SIZE']"],
  options: LIST_OPTIONS,
  async run(call) {
    const { args, out, dialect } = call
    const table = call.table()
    const given = args.optional()
    const hash = typeof given === 'string' ? new RubyHash([['SERVER_NAME', given]]) : given
    const options = new Options('list_regions', hash, LIST_OPTIONS)
    const server = options.get('SERVER_NAME', asText) ?? ''
    // The threshold is the highest locality to show, and every region's is 1.
    const showsAny = (options.get('LOCALITY_THRESHOLD', asFraction) ?? 1) === 1
    const headings = asList('HEADINGS', args.optional() ?? COLUMN_NAMES).map((heading) =>
      oneOf(...COLUMN_NAMES)('A heading', heading),
    )
    const regions = (await describeRegions(call, table.name)).filter(
      (r) => showsAny && serverOf(r).includes(server),
    )
    const rows = regions.map((region) => ({
      SERVER_NAME: serverOf(region),
      REGION_NAME: regionName(table.name, region, dialect),
      START_KEY: dialect.showKey(fromBytes(region.startRow)),
      END_KEY: dialect.showKey(fromBytes(region.endRow)),
      SIZE: region.fileBytes === undefined ? '' : String(Math.floor(region.fileBytes / MIB)),
      REQ: region.readCount === undefined ? '' : String(region.readCount + region.writeCount!),
      LOCALITY: '1.0',
    }))
    const widths = headings.map((h) =>
      rows.reduce((w, row) => Math.max(w, row[h].length), WIDTHS[h]),
    )
    const print = (cells: string[]): void =>
      out.line(cells.map((cell, i) => ` ${cell.padStart(widths[i]!)} |`).join(''))
    print(headings)
    print(widths.map((width) => '-'.repeat(width)))
    for (const row of rows) print(headings.map((heading) => row[heading]))
    for (const region of regions) out.data(regionData(region))
    if (dialect.printsLikeHBase2) out.line(` ${rows.length} rows`)
    call.rowCount = rows.length
  },
}

const locateRegion: Command = {
  name: 'locate_region',
  usage: 'TABLE, ROW',
  summary: 'Shows the region that holds a row, and its server.',
  examples: ["locate_region 'people', 'ann'"],
  async run(call) {
    const { out, dialect } = call
    const table = call.table()
    const row = toBytes(unescapeBinary(asBytes('A row key', call.args.any())))
    const { regions } = await call.db.locate(table.name, call.abortable)
    const region = regions.find((range) => containsRow(range, row))!
    const [start, end] = [region.startRow, region.endRow].map((key) =>
      dialect.showKey(fromBytes(key)),
    )
    const name = regionName(table.name, region, dialect)
    out.header('HOST', 'REGION')
    out.columns(
      serverOf(region),
      `{ENCODED => ${region.id}, NAME => '${name}', STARTKEY => '${start}', ENDKEY => '${end}'}`,
    )
    out.data(regionData(region))
    call.footer(1)
    return String(region.id)
  },
}

const getSplits: Command = {
  name: 'get_splits',
  usage: 'TABLE',
  summary: 'Shows how many regions a table has, and the rows at which they are split.',
  examples: ["get_splits 'people'"],
  async run(call) {
    const { regions } = await call.db.locate(call.tableName(), call.abortable)
    const keys = regions.slice(1).map(({ startRow }) => fromBytes(startRow))
    call.out.line(`Total number of splits = ${regions.length}`)
    for (const key of keys) call.out.result(call.dialect.showKey(key), jsonBytes(key))
    call.rowCount = keys.length
    return keys.map((key) => fromText(call.dialect.showKey(key)))
  },
}

export const REGION_COMMANDS = [listRegions, locateRegion, getSplits]
