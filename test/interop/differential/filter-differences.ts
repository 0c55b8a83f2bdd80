import { type Bounds, type Filter, spansRows } from '../../../src/filter/tree.js'
import { textOf } from '../../filter/driver.js'

/*
 * The filters to which HBase 2.6.4 gives another answer than Windrow, and which the generator
 * therefore leaves out. Each rule names the cause in HBase's source. pinned.test.ts shows both
 * answers for each, and docs/hbase-differences.md lists them.
 */

/** What the rules need to know of a read. */
export interface Setting {
  isScan: boolean
  reversed: boolean
  /** In HBase. */
  crossesRegions: boolean
  /** Some row may have cells, but none that the read can see. */
  hasHiddenRows: boolean
  hasVersionsOfEmptyQualifier: boolean
  /** The length of the shortest row key that HBase may show the filter. */
  shortestKey: number
}

/** The one qualifier whose values are all 8 bytes wide. */
export const COUNTER = 'n'

type Type = Filter['type']
type Test = (filter: Filter) => boolean

const ROW_KEY_TESTS: Type[] = ['row', 'prefix', 'inclusiveStop', 'multiRowRange', 'fuzzyRow']
const COLUMN_TESTS: Type[] = ['singleColumnValue', 'singleColumnValueExclude']
const PRUNERS: Type[] = ['dependentColumn', 'singleColumnValueExclude']

const childrenOf = (f: Filter) => ('filters' in f ? f.filters : 'filter' in f ? [f.filter] : [])
const somePart = (f: Filter, test: Test): boolean =>
  test(f) || childrenOf(f).some((child) => somePart(child, test))
const holds =
  (...types: Type[]): Test =>
  (f) =>
    somePart(f, (part) => types.includes(part.type))
const isWrapper = (f: Filter) => f.type === 'skip' || f.type === 'while'

/** Whether a list has a member that passes `first`, and after it one that passes `second`. */
function inOrder(list: Filter, first: Test, second: Test) {
  const members = childrenOf(list)
  return members.some((member, i) => first(member) && members.slice(i + 1).some(second))
}

const together = (list: Filter, a: Test, b: Test) => inOrder(list, a, b) || inOrder(list, b, a)

const seeksColumns: Test = (f) =>
  somePart(
    f,
    (part) =>
      part.type === 'columnPrefix' ||
      part.type === 'columnRange' ||
      (part.type === 'columnPagination' && typeof part.from !== 'number'),
  )

const leaps: Test = (f) =>
  seeksColumns(f) ||
  holds('family', 'columnValue', 'timestamps', 'columnPagination', 'firstKeyOnly', 'while')(f)

/** At the head of a list, FirstKeyOnlyFilter has had its cell before any leap. */
const waitsForCells = (member: Filter, list: Filter) =>
  member.type === 'firstKeyOnly'
    ? member !== childrenOf(list)[0]
    : holds(
        ...COLUMN_TESTS,
        'dependentColumn',
        'columnPagination',
        'firstKeyOnly',
        'skip',
        'while',
      )(member)

const endsWithin = (a: Bounds, b: Bounds) =>
  textOf(b.start) <= textOf(a.stop) && textOf(a.stop) < textOf(b.stop)

/** HBase then reads the families that are named first, and the rest only for rows that pass. */
const needsOnlyNamedFamilies: Test = (f) =>
  childrenOf(f).length > 0
    ? childrenOf(f).every(needsOnlyNamedFamilies)
    : f.type === 'columnValue' || ('filterIfMissing' in f && f.filterIfMissing)

/** Each is asked of every part of a filter. */
export const FILTER_DIFFERENCES = {
  /** Each region gets a new copy of the filter. */
  'PageFilter and WHILE start again in each region': (f, { crossesRegions }) =>
    crossesRegions && spansRows(f),

  /** PageFilter counts in filterRow, which a list calls only until it has its answer. */
  'PageFilter in a list counts other rows than those returned': (f) =>
    f.type === 'or'
      ? holds('page')(f)
      : inOrder(f, holds('page'), holds(...COLUMN_TESTS, ...ROW_KEY_TESTS, 'skip', 'while')),

  /** Rule 1. RegionScannerImpl calls filterRowKey on any stored cell, a marker too. */
  'WHILE stops at a row that has no visible cell': (f, { isScan, hasHiddenRows }) =>
    isScan && f.type === 'while' && holds(...ROW_KEY_TESTS)(f) && hasHiddenRows,

  /** The filters that seek rows refuse one in filterCell, which an AND may never reach. */
  'WHILE in an AND stops at another row than its own filter refused': (f) =>
    f.type === 'and' && holds('while')(f) && holds('prefix', 'multiRowRange', 'fuzzyRow')(f),

  /** An empty list never means everything in Windrow. */
  'an empty list passes everything, or is refused': (f) =>
    (f.type === 'or' && f.filters.length === 0) ||
    (f.type === 'columnPrefix' && f.prefixes.length === 0) ||
    (f.type === 'fuzzyRow' && f.keys.length === 0) ||
    (f.type === 'multiRowRange' &&
      (f.ranges.length === 0 ||
        f.ranges.some(
          ({ start, stop, includeStop }) =>
            stop.length > 0 && !includeStop && textOf(start) === textOf(stop),
        ))),

  /** LongComparator throws, or reads 8 bytes wherever the value ends. */
  'a long is compared with a value of another width': (f) => {
    const test = f.type === 'dependentColumn' ? f.test : 'comparator' in f ? f : undefined
    const isOfCounter = 'qualifier' in f && textOf(f.qualifier) === COUNTER
    return test?.comparator.type === 'long' && !isOfCounter
  },

  /** filterColumn tries only the greatest prefix at or below the qualifier. */
  'MultipleColumnPrefixFilter misses columns when one prefix starts another': (f) =>
    f.type === 'columnPrefix' &&
    f.prefixes.some((a, i) =>
      f.prefixes.some((b, j) => i !== j && textOf(a).startsWith(textOf(b))),
    ),

  /** filterRowKey compares as many bytes as the prefix has, however short the key. */
  'PrefixFilter reads past the end of a short key': (f, { shortestKey }) =>
    f.type === 'prefix' && f.prefix.length > shortestKey,

  /** PrivateCellUtil.increaseLastNonMaxByte takes bytes for signed, and turns 0xFF into 0. */
  'PrefixFilter in reverse misses a prefix that ends in 0xFF': (f, { reversed }) =>
    reversed && f.type === 'prefix' && f.prefix.at(-1) === 0xff,

  /** ReversedRowRange sorts by stop row, where an empty one is the lowest. */
  'MultiRowRangeFilter in reverse loses rows if a range has no stop': (f, { reversed }) =>
    reversed && f.type === 'multiRowRange' && f.ranges.some(({ stop }) => stop.length === 0),

  /** sortAndMerge keeps the first of two equal starts, and the flag of a stop that it swallows. */
  'MultiRowRangeFilter merges the bounds of overlapping ranges wrongly': (f) =>
    f.type === 'multiRowRange' &&
    f.ranges.some((a) =>
      f.ranges.some(
        (b) =>
          (textOf(a.start) === textOf(b.start) && a.includeStart !== b.includeStart) ||
          (f.ranges.length > 2 && a.includeStop && !b.includeStop && endsWithin(a, b)),
      ),
    ),

  /** satisfies compares only as many bytes as the key has. */
  'FuzzyRowFilter passes a key that ends before its fixed bytes': (f, { shortestKey }) =>
    f.type === 'fuzzyRow' && f.keys.some(({ mask }) => mask.lastIndexOf(0) >= shortestKey),

  /** getNextForFuzzyRule may lead back to the row that it came from. */
  'FuzzyRowFilter in reverse may never end': (f, { reversed }) => f.type === 'fuzzyRow' && reversed,

  /** FilterListWithAND.getNextCellHint compares the null hint of a filter that has no row left. */
  'FuzzyRowFilter fails in an AND after a filter that seeks': (f) =>
    f.type === 'and' &&
    inOrder(f, (a) => seeksColumns(a) || holds(...ROW_KEY_TESTS)(a), holds('fuzzyRow')),

  /** ScanQueryMatcher.getKeyForNextColumn leads to the empty qualifier's next version. */
  'a filter that is done with the empty qualifier is shown its older versions': (f, setting) =>
    setting.hasVersionsOfEmptyQualifier &&
    (f.type === 'columnPagination' ||
      isWrapper(f) ||
      (f.type !== 'columnValue' && 'qualifier' in f && f.qualifier.length === 0)),

  /** Both take INCLUDE_AND_NEXT_COL for a failure. */
  'ColumnPaginationFilter always fails under SKIP or WHILE': (f) =>
    isWrapper(f) && holds('columnPagination')(f),

  /** Neither passes filterRowCells on. */
  'SKIP and WHILE keep the cells that their filter would remove': (f) =>
    isWrapper(f) && holds(...PRUNERS)(f),

  /** SkipFilter passes on neither filterRowKey nor filterRow. */
  'SKIP ignores what its filter decides about rows': (f) =>
    f.type === 'skip' &&
    holds('row', 'prefix', 'inclusiveStop', 'multiRowRange', 'page', 'while', ...COLUMN_TESTS)(f),

  /** WhileMatchFilter does not pass setReversed on. */
  'WHILE hides the direction of the scan from its filter': (f, { reversed }) =>
    reversed && f.type === 'while' && holds('inclusiveStop', 'prefix', 'multiRowRange')(f),

  /** FilterListWithAND takes the longest leap, whatever the filters before it still wait for. */
  'a later filter of an AND hides cells from an earlier one': (f) =>
    f.type === 'and' && inOrder(f, (member) => waitsForCells(member, f), leaps),

  /** FilterListBase.compareCell reverses the order of columns along with that of rows. */
  'an OR loses columns in reverse': (f, { reversed }) =>
    reversed && f.type === 'or' && seeksColumns(f),

  /** FilterListWithOR asks filterRow and filterRowCells also of members that refused the row. */
  'a member of an OR has a say in a row that it refused': (f) =>
    f.type === 'or' &&
    (together(
      f,
      holds('inclusiveStop', 'multiRowRange', 'fuzzyRow', 'while'),
      holds(...COLUMN_TESTS, 'skip'),
    ) ||
      f.filters.some(
        (member) => holds(...PRUNERS)(member) && holds(...ROW_KEY_TESTS, 'page', 'while')(member),
      )),
} satisfies Record<string, (filter: Filter, setting: Setting) => boolean>

/** Asked only of a whole filter. */
export const WHOLE_FILTER_DIFFERENCES = {
  /** ReversedRegionScannerImpl refuses it, and RegionScannerImpl judges the row on the first part. */
  'loading families on demand changes the answer': (f, { reversed }) =>
    needsOnlyNamedFamilies(f) &&
    (reversed || holds('skip', 'while', 'or', 'singleColumnValueExclude')(f)),
} satisfies Record<string, (filter: Filter, setting: Setting) => boolean>

const PART_RULES = Object.values(FILTER_DIFFERENCES)

export const sizeOf = (f: Filter): number =>
  childrenOf(f).reduce((size, child) => size + sizeOf(child), 1)

export function partDiffers(filter: Filter, setting: Setting) {
  return somePart(filter, (part) => PART_RULES.some((rule) => rule(part, setting)))
}

export function filterDiffers(filter: Filter, setting: Setting) {
  const rules = Object.values(WHOLE_FILTER_DIFFERENCES)
  return partDiffers(filter, setting) || rules.some((rule) => rule(filter, setting))
}
