import { afterAll, beforeAll, expect, test } from 'vitest'
import { toFilter } from '../../../src/filter/to-filter.js'
import { comparators, type Filter, filters, type ScanOptions } from '../../../src/index.js'
import { bytesOf } from '../../filter/driver.js'
import { sharedHBase } from '../hbase.js'
import type { FILTER_DIFFERENCES, WHOLE_FILTER_DIFFERENCES } from './filter-differences.js'
import { brief, column, put, remove } from './pins.js'
import { Twins } from './twins.js'

/** The client would try for long to get past a filter that throws in the server. */
const FEW_RETRIES = { 'hbase.client.retries.number': 8 }

let twins: Twins
afterAll(() => twins.close())
beforeAll(async () => {
  twins = await Twins.start(await sharedHBase(), FEW_RETRIES)
  const families = { f: { versions: 3 }, g: { versions: 3 } }
  await twins.both({
    type: 'create',
    name: `pinned_filters_${process.pid}`,
    families,
    splits: [bytesOf('m')],
  })
  const writes = [
    put('a', 'f:x=1', 'f:xz=2', 'g:y=3'),
    remove('ab', {}),
    put('b', 'f:x=2', 'g:y=4'),
    put('c', 'f:x=3'),
    put('n', 'f:@1=1', 'f:@2=2', 'f:x=5'),
    put('nn', 'f:x=\xc3\xa9'),
    put('o\xff', 'f:x=6'),
    put('p', 'f:x=7'),
  ]
  for (const operation of writes.flat()) await twins.both(operation)
})

/** By default, of the first region. */
type Pin = [filter: string | Filter, hbase: string, windrow: string, options?: ScanOptions]

const [m, n] = [bytesOf('m'), bytesOf('n')]
const fromC = { startRow: bytesOf('c'), stopRow: m }
const reversed = { reversed: true, startRow: bytesOf('l') }

type Rule = keyof typeof FILTER_DIFFERENCES | keyof typeof WHOLE_FILTER_DIFFERENCES

/** A reversed FuzzyRowFilter has no pin: it would leave a thread of the shared server spinning. */
const PINS: Record<Exclude<Rule, 'FuzzyRowFilter in reverse may never end'>, Pin> = {
  'PageFilter and WHILE start again in each region': [
    'PageFilter(1) AND FirstKeyOnlyFilter()',
    'a/f:x=1 n/f:=2',
    'a/f:x=1',
    {},
  ],
  'PageFilter in a list counts other rows than those returned': [
    `PageFilter(1) AND SingleColumnValueFilter('g', 'y', =, 'binary:4')`,
    '',
    'b/f:x=2 b/g:y=4',
  ],
  'WHILE stops at a row that has no visible cell': [
    "WHILE RowFilter(!=, 'binary:ab') AND FirstKeyOnlyFilter()",
    'a/f:x=1',
    'a/f:x=1 b/f:x=2 c/f:x=3',
  ],
  'WHILE in an AND stops at another row than its own filter refused': [
    "ValueFilter(=, 'binary:4') AND WHILE PrefixFilter('b')",
    'b/g:y=4',
    '',
  ],
  'an empty list passes everything, or is refused': [
    filters.or(),
    'a/f:x=1 a/f:xz=2 a/g:y=3',
    '',
    { limit: 1 },
  ],
  'a long is compared with a value of another width': [
    filters.value('>', comparators.long(0)),
    'a/f:x=1 a/f:xz=2 a/g:y=3',
    '',
    { limit: 1 },
  ],
  'MultipleColumnPrefixFilter misses columns when one prefix starts another': [
    "MultipleColumnPrefixFilter('x', 'xy')",
    'a/f:x=1',
    'a/f:x=1 a/f:xz=2',
    { limit: 1 },
  ],
  'PrefixFilter reads past the end of a short key': [filters.prefix('c\x01'), 'c/f:x=3', '', fromC],
  'PrefixFilter in reverse misses a prefix that ends in 0xFF': [
    "PrefixFilter('o\xff')",
    '',
    'o\xff/f:x=6',
    { reversed: true },
  ],
  'MultiRowRangeFilter in reverse loses rows if a range has no stop': [
    filters.multiRowRange([{ start: 'c', stop: 'd' }, { start: 'p' }]),
    'p/f:x=7',
    'p/f:x=7 c/f:x=3',
    { reversed: true },
  ],
  'MultiRowRangeFilter merges the bounds of overlapping ranges wrongly': [
    filters.multiRowRange([
      { start: 'c', includeStart: false, stop: 'd' },
      { start: 'c', stop: 'e' },
    ]),
    '',
    'c/f:x=3',
  ],
  'FuzzyRowFilter passes a key that ends before its fixed bytes': [
    filters.fuzzyRow([{ key: 'cd', mask: '00' }]),
    'c/f:x=3',
    '',
    fromC,
  ],
  'FuzzyRowFilter fails in an AND after a filter that seeks': [
    filters.and(filters.columnPrefix('y'), filters.fuzzyRow([{ key: 'a', mask: '0' }])),
    'error',
    'a/g:y=3',
  ],
  'a filter that is done with the empty qualifier is shown its older versions': [
    'ColumnPaginationFilter(2, 0)',
    'n/f:=2',
    'n/f:=2 n/f:x=5',
    { startRow: n, limit: 1 },
  ],
  'ColumnPaginationFilter always fails under SKIP or WHILE': [
    'SKIP ColumnPaginationFilter(1, 0)',
    '',
    'c/f:x=3',
  ],
  'SKIP and WHILE keep the cells that their filter would remove': [
    "WHILE SingleColumnValueExcludeFilter('f', 'x', =, 'binary:1')",
    'a/f:x=1 a/f:xz=2 a/g:y=3',
    'a/f:xz=2 a/g:y=3',
  ],
  'SKIP ignores what its filter decides about rows': [
    "SKIP RowFilter(=, 'binary:c') AND FirstKeyOnlyFilter()",
    'a/f:x=1 b/f:x=2 c/f:x=3',
    'c/f:x=3',
  ],
  'WHILE hides the direction of the scan from its filter': [
    "WHILE InclusiveStopFilter('b')",
    '',
    'c/f:x=3 b/f:x=2 b/g:y=4',
    reversed,
  ],
  'a later filter of an AND hides cells from an earlier one': [
    "SingleColumnValueFilter('f', 'xz', =, 'binary:9') AND ColumnPrefixFilter('y')",
    'a/g:y=3 b/g:y=4',
    'b/g:y=4',
  ],
  'an OR loses columns in reverse': [
    "ColumnPrefixFilter('xz') OR ColumnPrefixFilter('y')",
    '',
    'b/g:y=4 a/f:xz=2 a/g:y=3',
    reversed,
  ],
  'a member of an OR has a say in a row that it refused': [
    "InclusiveStopFilter('A') OR SingleColumnValueFilter('g', 'y', =, 'binary:4', true, true)",
    'a/f:x=1 a/f:xz=2 b/f:x=2 b/g:y=4 c/f:x=3',
    'b/f:x=2 b/g:y=4',
  ],
  'loading families on demand changes the answer': [
    "SKIP ColumnValueFilter('g', 'y', =, 'binary:4')",
    'b/g:y=4',
    '',
  ],
}

const OTHER_PINS: Record<string, Pin> = {
  'a reversed scan fails if it would load families on demand': [
    "ColumnValueFilter('g', 'y', =, 'binary:4')",
    'error',
    'b/g:y=4',
    reversed,
  ],
  'ColumnCountGetFilter ends a scan at a row with more columns': [
    'ColumnCountGetFilter(1)',
    'a/f:x=1',
    'a/f:x=1 b/f:x=2 c/f:x=3',
  ],
  'a parenthesis that closes two kinds of operator': [
    "(PrefixFilter('c') OR PrefixFilter('b') AND FirstKeyOnlyFilter())",
    'error',
    'b/f:x=2 c/f:x=3',
  ],
  'a filter may name a family that the table lacks': [
    "SingleColumnValueFilter('h', 'x', =, 'binary:1')",
    'a/f:x=1 a/f:xz=2 a/g:y=3',
    'error',
    { limit: 1 },
  ],
  'WHILE starts again in the next region': [
    "WHILE ValueFilter(=, 'binaryprefix:2')",
    'b/f:x=2 n/f:=2',
    'b/f:x=2',
    { columns: ['f'], startRow: bytesOf('b') },
  ],
  'PageFilter in an OR counts no row': [
    "ValueFilter(=, 'binary:9') OR PageFilter(1)",
    'a/f:x=1 b/f:x=2 c/f:x=3',
    'a/f:x=1',
    { columns: [column('f:x')], stopRow: m },
  ],
  'an empty list of ranges is refused': [filters.multiRowRange([]), 'error', ''],
  'ignoring case covers only ASCII': [
    filters.value('=', comparators.regex('É', { ignoreCase: true })),
    '',
    'nn/f:x=\xc3\xa9',
    {},
  ],
  'a regular expression may look ahead': ["RowFilter(=, 'regexstring:(?=c)')", 'c/f:x=3', 'error'],
}

test.each(Object.entries({ ...PINS, ...OTHER_PINS }))('in HBase, %s', async (_name, pin) => {
  const [input, inHBase, inWindrow, options = { stopRow: m }] = pin
  const filter = typeof input === 'string' ? bytesOf(input) : toFilter(input)
  const { hbase, windrow } = await twins.both({ type: 'scan', options: { ...options, filter } })
  expect([brief(hbase), brief(windrow)]).toEqual([inHBase, inWindrow])
})
