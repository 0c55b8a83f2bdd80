/* A filter as plain data, so that it can cross a socket. `toFilter` makes one from any input. */

export const OPERATORS = ['<', '<=', '=', '!=', '>=', '>'] as const
/** Read as `cell's part OP comparator`. */
export type Operator = (typeof OPERATORS)[number]

export const BITWISE_OPERATORS = ['and', 'or', 'xor'] as const
export type BitwiseOperator = (typeof BITWISE_OPERATORS)[number]

export type Comparator =
  | { readonly type: 'binary' | 'binaryPrefix'; readonly bytes: Uint8Array }
  | { readonly type: 'long'; readonly value: bigint }
  | { readonly type: 'substring'; readonly text: string }
  | { readonly type: 'regex'; readonly pattern: string; readonly ignoreCase: boolean }
  | { readonly type: 'bit'; readonly bitwise: BitwiseOperator; readonly bytes: Uint8Array }
  | { readonly type: 'null' }

export interface Test {
  readonly op: Operator
  readonly comparator: Comparator
}

export interface NamedColumn {
  readonly family: string
  readonly qualifier: Uint8Array
}

/** An empty bound is no bound. */
export interface Bounds {
  readonly start: Uint8Array
  readonly includeStart: boolean
  readonly stop: Uint8Array
  readonly includeStop: boolean
}

export interface FuzzyKey {
  readonly key: Uint8Array
  /** For each byte of the key: 0 if a row must have it there, 1 if any byte will do. */
  readonly mask: Uint8Array
}

export interface SingleColumnValue extends NamedColumn, Test {
  readonly type: 'singleColumnValue' | 'singleColumnValueExclude'
  readonly filterIfMissing: boolean
  readonly latestVersionOnly: boolean
}

export interface DependentColumn extends NamedColumn {
  readonly type: 'dependentColumn'
  readonly dropDependentColumn: boolean
  readonly test: Test | undefined
}

export type Filter =
  | { readonly type: 'and' | 'or'; readonly filters: readonly Filter[] }
  | { readonly type: 'skip' | 'while'; readonly filter: Filter }
  | ({ readonly type: 'row' | 'family' | 'qualifier' | 'value' } & Test)
  | { readonly type: 'prefix'; readonly prefix: Uint8Array }
  | { readonly type: 'inclusiveStop'; readonly row: Uint8Array }
  | { readonly type: 'multiRowRange'; readonly ranges: readonly Bounds[] }
  | { readonly type: 'fuzzyRow'; readonly keys: readonly FuzzyKey[] }
  | { readonly type: 'page'; readonly rows: number }
  | { readonly type: 'columnPrefix'; readonly prefixes: readonly Uint8Array[] }
  | { readonly type: 'columnRange'; readonly range: Bounds }
  | {
      readonly type: 'columnPagination'
      readonly limit: number
      readonly from: number | Uint8Array
    }
  | { readonly type: 'firstKeyOnly' }
  | { readonly type: 'keyOnly'; readonly lengthAsValue: boolean }
  | { readonly type: 'timestamps'; readonly timestamps: readonly bigint[] }
  | ({ readonly type: 'columnValue' } & NamedColumn & Test)
  | SingleColumnValue
  | DependentColumn

function childrenOf(filter: Filter): readonly Filter[] {
  if ('filters' in filter) return filter.filters
  return 'filter' in filter ? [filter.filter] : []
}

/** True if the filter's answer for a row depends on the rows before it. */
export function spansRows(filter: Filter): boolean {
  return filter.type === 'page' || filter.type === 'while' || childrenOf(filter).some(spansRows)
}

/** The families of the columns that the filter names. One may be listed more than once. */
export function familiesNamed(filter: Filter): string[] {
  return 'family' in filter ? [filter.family] : childrenOf(filter).flatMap(familiesNamed)
}
