import { describe, expect, test } from 'vitest'
import { comparators, filters } from '../../src/filter/builders.js'
import { startFilter } from '../../src/filter/start.js'
import { toFilter } from '../../src/filter/to-filter.js'
import { familiesNamed, type Filter, spansRows } from '../../src/filter/tree.js'
import { bytesOf, drive, type PlainCell, row, textOf } from './driver.js'

const PEOPLE = [
  row('a1', 'f:age@2=30', 'f:age@1=29', 'f:name@1=Ann', 'g:tag@2=x'),
  row('a2', 'f:age@3=9', 'f:name@3=Bob'),
  row('b1', 'f:name@1=Cy', 'g:tag@1=y'),
  row('c1', 'f:age@2=30', 'g:tag@4=x'),
]

/** The values that pass, with a bar between rows. */
function values(filter: string | Filter, rows: PlainCell[][] = PEOPLE, reversed = false) {
  const { cells } = drive(filter, rows, { reversed })
  return cells
    .map((cell, i) => (i > 0 && cell.row !== cells[i - 1]!.row ? `| ${cell.value}` : cell.value))
    .join(' ')
}

const IS_30 = "'f', 'age', =, 'binary:30'"

test.each([
  ["RowFilter(>, 'binary:b1')", '30 x'],
  ["RowFilter(!=, 'binaryprefix:a')", 'Cy y | 30 x'],
  ["RowFilter(=, 'regexstring:2$')", '9 Bob'],
  ["FamilyFilter(=, 'binary:g')", 'x | y | x'],
  ["QualifierFilter(<, 'binary:name')", '30 29 | 9 | 30'],
  ["ValueFilter(<=, 'binary:30')", '30 29 | 30'],
  ["ValueFilter(=, 'substring:aN')", 'Ann'],
  ["ValueFilter(=, 'regexstringnocase:^b')", 'Bob'],
  ["PrefixFilter('b')", 'Cy y'],
  ["InclusiveStopFilter('a1')", '30 29 Ann x'],
  ["MultiRowRangeFilter('a1', false, 'a2', true, 'c', true, '', false)", '9 Bob | 30 x'],
  ["FuzzyRowFilter('?2', '10', 'c?', '01')", '9 Bob | 30 x'],
  ["FuzzyRowFilter('?1x', '100')", ''],
  ['PageFilter(0)', ''],
  ["PageFilter(2) AND ColumnPrefixFilter('t')", 'x | y'],
  ["MultipleColumnPrefixFilter('n', 'na', 'nab')", 'Ann | Bob | Cy'],
  ["ColumnRangeFilter('age', false, 'tag', false)", 'Ann | Bob | Cy'],
  ['ColumnCountGetFilter(2)', '30 Ann | 9 Bob | Cy y | 30 x'],
  ['ColumnPaginationFilter(1, 1)', 'Ann | Bob | y | x'],
  ["ColumnPaginationFilter(2, 'b')", 'Ann x | Bob | Cy y | x'],
  ['FirstKeyOnlyFilter()', '30 | 9 | Cy | 30'],
  ["PrefixFilter('a2') AND KeyOnlyFilter(true)", '\0\0\0\x01 \0\0\0\x03'],
  ["KeyOnlyFilter() AND ValueFilter(=, 'binary:y')", ''],
  ['TimestampsFilter(4, 1)', '29 Ann | Cy y | x'],
  [`SingleColumnValueFilter(${IS_30})`, '30 29 Ann x | Cy y | 30 x'],
  [`SingleColumnValueExcludeFilter(${IS_30}, true, true)`, 'Ann x | x'],
  ["SingleColumnValueFilter('f', 'age', =, 'binary:29', true, true)", ''],
  ["SingleColumnValueFilter('f', 'age', =, 'binary:29', true, false)", '30 29 Ann x'],
  [`ColumnValueFilter(${IS_30})`, '30 | 30'],
  ["DependentColumnFilter('g', 'tag')", '30 x | Cy y | x'],
  ["DependentColumnFilter('g', 'tag', true, =, 'binary:x')", '30'],
  ["SKIP ValueFilter(!=, 'binary:x')", '9 Bob | Cy y'],
  ["WHILE ValueFilter(!=, 'binary:Bob')", '30 29 Ann x | 9'],
  ["WHILE RowFilter(!=, 'binary:a2')", '30 29 Ann x'],
  ["PrefixFilter('c') OR ColumnPrefixFilter('n')", 'Ann | Bob | Cy | 30 x'],
  [
    "PrefixFilter('a') AND PageFilter(1) OR PrefixFilter('c') AND PageFilter(1)",
    '30 29 Ann x | 30 x',
  ],
])('%s', (filter, expected) => {
  expect(values(filter)).toBe(expected)
})

test('InclusiveStop follows the direction of the scan', () => {
  expect(values("InclusiveStopFilter('b1')", PEOPLE, true)).toBe('30 x | Cy y')
})

test('an empty AND passes everything, and any other empty list nothing', () => {
  expect(drive(filters.and(), PEOPLE).cells).toEqual(PEOPLE.flat())
  const { or, multiRowRange, fuzzyRow, multipleColumnPrefix, timestamps } = filters
  for (const none of [
    or(),
    multiRowRange([]),
    fuzzyRow([]),
    multipleColumnPrefix([]),
    timestamps([]),
  ]) {
    expect(values(none)).toBe('')
  }
})

test('a page counts only rows that are returned, wherever it stands in an AND', () => {
  const named = "SingleColumnValueFilter('f', 'name', !=, 'binary:Ann')"
  expect(values(`PageFilter(2) AND ${named}`)).toBe('9 Bob | Cy y')
})

test("one filter's seek hides nothing from a filter before it", () => {
  const isBob = "SingleColumnValueFilter('f', 'name', =, 'binary:Bob', true, true)"
  expect(values(`${isBob} AND QualifierFilter(=, 'binary:age')`)).toBe('9')
  expect(values("WHILE RowFilter(!=, 'binary:a2') AND PrefixFilter('c')")).toBe('')
})

describe('comparators', () => {
  const passing = (filter: Filter, all: string[]) =>
    drive(filter, [row('r', ...all.map((value, i) => `f:${i}=${value}`))]).cells.map((c) => c.value)
  const long = (value: bigint) => {
    const bytes = Buffer.alloc(8)
    bytes.writeBigInt64BE(value)
    return textOf(bytes)
  }

  test('long is signed and exact, and passes no value of another width', () => {
    const all = [...[-(2n ** 63n), -1n, 2n ** 53n, 2n ** 53n + 1n].map(long), 'short']
    expect(passing(filters.value('<', comparators.long(0)), all)).toEqual(all.slice(0, 2))
    expect(passing(filters.value('>', comparators.long(2n ** 53n)), all)).toEqual([all[3]])
    expect(passing(filters.value('!=', comparators.long(7)), all)).toEqual(all.slice(0, 4))
  })

  test('bit is equal where a bit is left, and null nowhere', () => {
    const all = ['\x01', '\x06', '\x04\x04', '']
    expect(passing(filters.value('=', comparators.bit('and', '\x04')), all)).toEqual(['\x06'])
    expect(passing(filters.value('=', comparators.bit('xor', '\x06')), all)).toEqual(['\x01'])
    expect(passing(filters.value('=', comparators.null()), all)).toEqual([])
    expect(passing(filters.value('!=', comparators.null()), all)).toEqual(all)
  })

  test('substring ignores case beyond ASCII', () => {
    const all = ['GRÜN', 'grun'].map((text) => textOf(Buffer.from(text)))
    expect(passing(filters.value('=', comparators.substring('rü')), all)).toEqual([all[0]])
  })

  test('bytes that are not UTF-8 are still searched', () => {
    const filter = filters.value('=', comparators.regex('^.ab'))
    expect(passing(filter, ['\xffab', 'ab'])).toEqual(['\xffab'])
  })
})

describe('seeking', () => {
  const pad = (n: number, width = 4) => String(n).padStart(width, '0')
  const wide = [row('r', ...Array.from({ length: 5000 }, (_, i) => `f:${pad(i)}=v`), 'g:0=v')]
  const tall = Array.from({ length: 5000 }, (_, i) => row(pad(i), 'f:q=v'))

  test.each([
    ["ColumnPrefixFilter('300')", 10],
    ["MultipleColumnPrefixFilter('100', '400')", 20],
    ["ColumnRangeFilter('3000', true, '3010', false)", 10],
    ["ColumnPaginationFilter(10, '3000')", 10],
    ["QualifierFilter(>=, 'binary:4990')", 10],
    ["ColumnValueFilter('f', '3000', =, 'binary:v')", 1],
    ['FirstKeyOnlyFilter()', 1],
    ["FamilyFilter(=, 'binary:g')", 1],
    ["ColumnPrefixFilter('3') AND ColumnPaginationFilter(10, 5)", 10],
    ["ColumnPrefixFilter('100') OR QualifierFilter(=, 'binary:4000')", 11],
    ["ValueFilter(=, 'binary:other') AND ColumnPrefixFilter('300')", 0],
    [
      "SingleColumnValueFilter('f', '2000', =, 'binary:v', true, true) AND ColumnPrefixFilter('300')",
      10,
    ],
    ["(PrefixFilter('x') OR ColumnPrefixFilter('300')) AND KeyOnlyFilter()", 10],
  ])('%s reads little of a wide row', (filter, count) => {
    const { cells, cellsOffered } = drive(filter, wide)
    expect(cells).toHaveLength(count)
    expect(cellsOffered).toBeLessThanOrEqual(count + 13)
  })

  test.each([
    ["PrefixFilter('300')", 10],
    ["RowFilter(=, 'binary:3000')", 1],
    ["MultiRowRangeFilter('100', true, '101', false, '400', true, '401', false)", 20],
    ["FuzzyRowFilter('?123', '1000')", 5],
    ["PrefixFilter('100') OR FuzzyRowFilter('?999', '1000')", 15],
    ["RowFilter(>, 'binary:2999') AND RowFilter(<, 'binary:3010') AND KeyOnlyFilter()", 10],
    ["PrefixFilter('3') AND PageFilter(3)", 3],
    ["PrefixFilter('300') AND WHILE ValueFilter(=, 'binary:v')", 10],
  ])('%s visits few rows, either way', (filter, count) => {
    for (const reversed of [false, true]) {
      const { cells, rowsOffered } = drive(filter, tall, { reversed })
      expect(cells).toHaveLength(count)
      expect(rowsOffered).toBeLessThanOrEqual(count + 13)
    }
  })
})

test('only filters that can take cells back hold rows', () => {
  const holds = (text: string) =>
    startFilter(toFilter(text), { reversed: false, state: undefined }).holdsRows
  expect(holds("PageFilter(1) AND WHILE ValueFilter(=, 'binary:x')")).toBe(false)
  expect(holds("PageFilter(1) OR SKIP ValueFilter(=, 'binary:x')")).toBe(true)
})

test('a tree tells whether it spans rows, and which families it names', () => {
  const named = filters.or(
    filters.skip(filters.columnValue('f', bytesOf('\xff'), '=', 'x')),
    filters.family('=', 'compared'),
    filters.dependentColumn('g', 'q'),
  )
  expect(familiesNamed(named)).toEqual(['f', 'g'])
  expect(spansRows(named)).toBe(false)
  expect(spansRows(filters.and(named, filters.skip(filters.page(1))))).toBe(true)
})
