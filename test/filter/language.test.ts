import { expect, test } from 'vitest'
import { comparators, filters } from '../../src/filter/builders.js'
import { FILTER_NAMES } from '../../src/filter/language.js'
import { toFilter } from '../../src/filter/to-filter.js'
import { InputError } from '../../src/model/errors.js'
import { seededRandom } from '../support/random.js'
import { bytesOf, drive, row } from './driver.js'

const { and, or, skip } = filters
const [a, b, c] = [filters.prefix('a'), filters.prefix('b'), filters.prefix('c')]

test.each([
  ['a OR b AND c', or(a, and(b, c))],
  ['a AND b OR c', or(and(a, b), c)],
  ['a AND b AND c', and(a, b, c)],
  ['(a OR b) AND c', and(or(a, b), c)],
  ['(a OR b AND c)', or(a, and(b, c))],
  ['SKIP a AND WHILE b', and(skip(a), filters.while(b))],
  ['SKIP(a OR b)', skip(or(a, b))],
  ['WHILE SKIP a', filters.while(skip(a))],
  ['((a))AND(b)', and(a, b)],
  ['\t a\r\nOR\nb ', or(a, b)],
])('%j', (shape, expected) => {
  expect(toFilter(shape.replace(/[abc]/g, "PrefixFilter('$&')"))).toEqual(expected)
})

test.each([
  ["PrefixFilter ( 'it''s' )", filters.prefix("it's")],
  ["PrefixFilter('''')", filters.prefix("'")],
  ["PrefixFilter('')", filters.prefix('')],
  ["PrefixFilter('a) OR (b, \\x00')", filters.prefix('a) OR (b, \\x00')],
  ["PrefixFilter('é😀')", filters.prefix('é😀')],
  ["ValueFilter(>='binary:a:b')", filters.value('>=', 'a:b')],
  ["RowFilter(= 'regexstring:é')", filters.row('=', comparators.regex('é'))],
  ['KeyOnlyFilter(TRUE)', filters.keyOnly({ lengthAsValue: true })],
  ['TimestampsFilter(9223372036854775806)', filters.timestamps([2n ** 63n - 2n])],
  ['PageFilter(9223372036854775807)', filters.page(Number.MAX_SAFE_INTEGER)],
  ["FuzzyRowFilter('?a', '10')", filters.fuzzyRow([{ key: '?a', mask: Uint8Array.of(1, 0) }])],
])('%s', (text, expected) => {
  expect(toFilter(text)).toEqual(expected)
})

test('quoted bytes take every value', () => {
  const all = Array.from({ length: 256 }, (_, byte) => `\0${String.fromCharCode(byte)}`)
  const rows = [row('r', ...all.map((value, i) => `f:${1000 + i}=${value}`))]
  for (const value of all) {
    const text = bytesOf(`ValueFilter(=, 'binary:${value.replace("'", "''")}')`)
    expect(drive(text, rows).cells.map((cell) => cell.value)).toEqual([value])
  }
})

test.each([
  ['', 'Incorrect Filter String: expected a filter (at character 1)'],
  ["PrefixFilter('é') OR Nope('x')", 'Filter Name Nope not supported (at character 22)'],
  ['constructor()', 'Filter Name constructor not supported'],
  ['\x1b[2J()', 'Filter Name \\x1B[2J not supported'],
  ['(KeyOnlyFilter()', 'Mismatched parenthesis (at character 1)'],
  ['KeyOnlyFilter())', 'Mismatched parenthesis (at character 16)'],
  ['PageFilter(1', 'Mismatched parenthesis (at character 11)'],
  ["PrefixFilter('a'')", 'a quote is not closed (at character 14)'],
  ['KeyOnlyFilter', 'expected ( after KeyOnlyFilter'],
  ['KeyOnlyFilter() and PageFilter(1)', 'expected AND or OR before and PageFilter(1)'],
  ['KeyOnlyFilter() AND', 'Incorrect input string - an AND needs two filters'],
  ['SKIP', 'Incorrect input string - a SKIP wraps a filter'],
  ['PageFilter()', 'Incorrect filter string PageFilter(): Expected 1 argument but got 0'],
  ['MultipleColumnPrefixFilter()', 'Expected 1, 2, ... arguments but got 0'],
  ["SingleColumnValueFilter('f','q',=,'binary:x',true)", 'Expected 4 or 6 arguments but got 5'],
  ['PrefixFilter(a)', 'Argument 1 must be in single quotes, not a'],
  ["PageFilter('1')", "Argument 1 must be an integer, not '1'"],
  ['PageFilter(-1)', 'must be an integer of at least 0, not -1'],
  ['KeyOnlyFilter(yes)', 'Argument 1 must be true or false, not yes'],
  ["ValueFilter(==, 'binary:x')", 'Argument 1 must be one of < <= = != >= >, not =='],
  ["ValueFilter(=, 'x')", 'Argument 2 must be a comparator that starts with binary:'],
  ["ValueFilter(<, 'substring:x')", 'can only be used with = and !='],
  ["ValueFilter(=, 'regexstring:(')", 'Bad regular expression'],
  ["FuzzyRowFilter('ab', '0')", 'A fuzzy key of 2 bytes has a mask of 1'],
  ["MultiRowRangeFilter('b', true, 'a', true)", "starts at 'b', above its stop 'a'"],
  ["PrefixFilter('\ud800')", 'half of a surrogate pair'],
  ['('.repeat(100_000), 'at most 100 levels of nesting'],
  ['SKIP '.repeat(100_000), 'at most 100 levels of nesting'],
  ['KeyOnlyFilter() OR '.repeat(10_001), 'at most 10000 filters'],
])('error %#', (text, message) => {
  expect(() => toFilter(text)).toThrow(message)
})

test('mangled text runs, or gets an error that is short and printable', () => {
  const samples = [
    "SKIP (ValueFilter(!=, 'regexstring:^a[b-c]{2,3}(x|\\d)*$') OR PageFilter(3))",
    "SingleColumnValueFilter('f', 'q', <=, 'binaryprefix:it''s', true, false) AND KeyOnlyFilter()",
    "WHILE FuzzyRowFilter('a?', '01') OR MultiRowRangeFilter('a', true, 'c', false)",
    "ColumnPaginationFilter(2, 'q') AND TimestampsFilter(1, 2) AND DependentColumnFilter('f', 'q')",
  ]
  const pieces = [...FILTER_NAMES, ..."()',:-\\[{ ".split(''), ' AND ', 'true', '9'.repeat(40)]
  const random = seededRandom(1)
  const outcomes = { ran: 0, refused: 0 }
  for (let i = 0; i < 10_000; i++) {
    let text = random.pick(samples)
    for (let edits = 1 + random.int(3); edits > 0; edits--) {
      const at = random.int(text.length)
      const piece = random.pick(['', random.pick(pieces), String.fromCharCode(random.int(256))])
      text = text.slice(0, at) + piece + text.slice(at + random.int(4))
    }
    try {
      drive(bytesOf(text), [row('ab', 'f:q=abb')])
      outcomes.ran++
    } catch (error) {
      if (!(error instanceof InputError) || !/^\P{Cc}{10,500}$/u.test(error.message)) {
        throw new Error(`for ${JSON.stringify(text)}`, { cause: error })
      }
      outcomes.refused++
    }
  }
  expect(Math.min(outcomes.ran, outcomes.refused)).toBeGreaterThan(500)
})
