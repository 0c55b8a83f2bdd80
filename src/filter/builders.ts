import { checkKeys } from '../model/check.js'
import { Checker } from './checker.js'
import type { BitwiseOperator, Comparator, Filter, Operator } from './tree.js'

type Bytes = string | Uint8Array

/** Bare bytes stand for `comparators.binary`. */
export type Operand = Bytes | Comparator

/** A bound that is missing or empty is no bound. */
export interface RangeInput {
  readonly start?: Bytes | undefined
  readonly stop?: Bytes | undefined
  /** Defaults to true. */
  readonly includeStart?: boolean | undefined
  /** Defaults to false. */
  readonly includeStop?: boolean | undefined
}

export interface FuzzyKeyInput {
  readonly key: Bytes
  /** For each byte of the key: 0 if it is fixed, 1 if any byte will do. As digits or as bytes. */
  readonly mask: Bytes
}

export interface SingleColumnValueOptions {
  /** Drops the rows that lack the column. By default they pass, as in HBase. */
  readonly filterIfMissing?: boolean | undefined
  /** False lets any of the versions that are read match. Defaults to true. */
  readonly latestVersionOnly?: boolean | undefined
}

export interface DependentColumnOptions {
  /** Leaves the named column out of the result. */
  readonly dropDependentColumn?: boolean | undefined
  /** Only the versions of the named column whose value passes this count. */
  readonly test?: { readonly op: Operator; readonly comparator: Operand } | undefined
}

/** Checks at once, so that an error points at the call that is wrong. */
function leaf(type: Filter['type'], fields?: object): Filter {
  return new Checker().filter({ type, ...fields })
}

function comparator(type: Comparator['type'], fields?: object): Comparator {
  return new Checker().comparator({ type, ...fields })
}

function only<T extends object>(options: T, ...known: (keyof T & string)[]): T {
  checkKeys('the options of a filter', options, known)
  return options
}

function comparing(
  type: 'row' | 'family' | 'qualifier' | 'value',
): (op: Operator, operand: Operand) => Filter {
  return (op, operand) => leaf(type, { op, comparator: operand })
}

function testingColumn(
  type: 'singleColumnValue' | 'singleColumnValueExclude',
): (
  family: string,
  qualifier: Bytes,
  op: Operator,
  operand: Operand,
  options?: SingleColumnValueOptions,
) => Filter {
  return (family, qualifier, op, operand, options = {}) =>
    leaf(type, {
      family,
      qualifier,
      op,
      comparator: operand,
      ...only(options, 'filterIfMissing', 'latestVersionOnly'),
    })
}

/** What a row key, family, qualifier or value is compared with. */
export const comparators = {
  /** Bytewise, so '9' is above '10'. */
  binary: (bytes: Bytes): Comparator => comparator('binary', { bytes }),
  /** Bytewise, on as many leading bytes as are given. */
  binaryPrefix: (bytes: Bytes): Comparator => comparator('binaryPrefix', { bytes }),
  /** As signed 8-byte integers, which counters are. Bytes of another length pass no operator. */
  long: (value: bigint | number): Comparator => comparator('long', { value }),
  /** Equal to any text that contains this, ignoring case. */
  substring: (text: string): Comparator => comparator('substring', { text }),
  /** Equal to any text in which the pattern is found. */
  regex: (pattern: string, options: { readonly ignoreCase?: boolean } = {}): Comparator =>
    comparator('regex', { pattern, ...only(options, 'ignoreCase') }),
  /** Equal to bytes of the same length for which the operation leaves some bit set. */
  bit: (bitwise: BitwiseOperator, bytes: Bytes): Comparator =>
    comparator('bit', { bitwise, bytes }),
  /** Equal to nothing that is stored. */
  null: (): Comparator => comparator('null'),
}

/** HBase's filters, each under its own name less `Filter`. */
export const filters = {
  /** Cells that pass every filter. Each filter sees only the cells that those before it passed. */
  and: (...all: Filter[]): Filter => ({ type: 'and', filters: all }),
  /** Cells that pass any filter. */
  or: (...any: Filter[]): Filter => ({ type: 'or', filters: any }),
  /** Rows in which every cell passes. */
  skip: (filter: Filter): Filter => ({ type: 'skip', filter }),
  /** Everything up to the first cell or row that fails. */
  while: (filter: Filter): Filter => ({ type: 'while', filter }),

  row: comparing('row'),
  family: comparing('family'),
  qualifier: comparing('qualifier'),
  value: comparing('value'),

  /** Rows that start with this. */
  prefix: (prefix: Bytes): Filter => leaf('prefix', { prefix }),
  /** Rows up to and including this one, in the direction of the scan. */
  inclusiveStop: (row: Bytes): Filter => leaf('inclusiveStop', { row }),
  /** Rows in any of the ranges. */
  multiRowRange: (ranges: readonly RangeInput[]): Filter => leaf('multiRowRange', { ranges }),
  /** Rows that have the fixed bytes of any of the keys. */
  fuzzyRow: (keys: readonly FuzzyKeyInput[]): Filter => leaf('fuzzyRow', { keys }),
  /** The first rows of the scan's result. */
  page: (rows: number): Filter => leaf('page', { rows }),

  /** Qualifiers that start with this. */
  columnPrefix: (prefix: Bytes): Filter => leaf('columnPrefix', { prefixes: [prefix] }),
  multipleColumnPrefix: (prefixes: readonly Bytes[]): Filter => leaf('columnPrefix', { prefixes }),
  /** Qualifiers in the range. */
  columnRange: (range: RangeInput): Filter => leaf('columnRange', { range }),
  /** One version of each of `limit` columns of a row: after `from` others, or from a qualifier. */
  columnPagination: (limit: number, from: number | Bytes = 0): Filter =>
    leaf('columnPagination', { limit, from }),
  /** One version of each of a row's first columns. */
  columnCountGet: (limit: number): Filter => leaf('columnPagination', { limit, from: 0 }),
  /** Each row's first cell. */
  firstKeyOnly: (): Filter => leaf('firstKeyOnly'),
  /** Every cell, with its value emptied, or replaced by its length in four bytes. */
  keyOnly: (options: { readonly lengthAsValue?: boolean } = {}): Filter =>
    leaf('keyOnly', only(options, 'lengthAsValue')),
  timestamps: (timestamps: readonly (bigint | number)[]): Filter =>
    leaf('timestamps', { timestamps }),

  /** Whole rows whose column passes the test. */
  singleColumnValue: testingColumn('singleColumnValue'),
  /** The same rows, without that column. */
  singleColumnValueExclude: testingColumn('singleColumnValueExclude'),
  /** Only the cells of this column that pass the test. */
  columnValue: (family: string, qualifier: Bytes, op: Operator, operand: Operand): Filter =>
    leaf('columnValue', { family, qualifier, op, comparator: operand }),
  /** Cells that share a timestamp with a version of this column. */
  dependentColumn: (
    family: string,
    qualifier: Bytes,
    options: DependentColumnOptions = {},
  ): Filter =>
    leaf('dependentColumn', { family, qualifier, ...only(options, 'dropDependentColumn', 'test') }),
}
