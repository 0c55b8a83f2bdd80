import { printable } from '../model/bytes.js'
import { invalid } from '../model/errors.js'
import {
  type Bounds,
  type Comparator,
  type Filter,
  type NamedColumn,
  type Operator,
  OPERATORS,
  type Test,
} from './tree.js'

/* What each name of the filter language means, given its arguments. */

/** Quoted bytes, or a bare word with one character for each byte. */
export type Argument = Buffer | string

const MAX_SHOWN_BYTES = 80
/** More digits than any 64-bit integer has. */
const INTEGER = /^-?\d{1,30}$/

/** A piece of the caller's text, short and free of control codes. */
export function excerpt(text: Argument): string {
  const bytes = typeof text === 'string' ? Buffer.from(text, 'latin1') : text
  const shown = printable(bytes.subarray(0, MAX_SHOWN_BYTES))
  return bytes.length > MAX_SHOWN_BYTES ? `${shown}...` : shown
}

const COMPARATORS = new Map<string, (operand: Buffer) => Comparator>([
  ['binary', (bytes) => ({ type: 'binary', bytes })],
  ['binaryprefix', (bytes) => ({ type: 'binaryPrefix', bytes })],
  ['substring', (text) => ({ type: 'substring', text: text.toString() })],
  ['regexstring', (text) => ({ type: 'regex', pattern: text.toString(), ignoreCase: false })],
  ['regexstringnocase', (text) => ({ type: 'regex', pattern: text.toString(), ignoreCase: true })],
])

/** Hands out a call's arguments in order. */
class Arguments {
  private taken = 0

  constructor(private readonly all: readonly Argument[]) {}

  get hasMore(): boolean {
    return this.taken < this.all.length
  }

  get nextIsQuoted(): boolean {
    return typeof this.all[this.taken] !== 'string'
  }

  bytes(): Buffer {
    const argument = this.all[this.taken++]!
    if (typeof argument === 'string') throw this.wrong('in single quotes')
    return argument
  }

  integer(): bigint {
    const word = this.word()
    if (!INTEGER.test(word)) throw this.wrong('an integer')
    return BigInt(word)
  }

  /** No scan is long enough to tell larger counts apart. */
  count(): number {
    return Math.min(Number(this.integer()), Number.MAX_SAFE_INTEGER)
  }

  boolean(): boolean {
    const word = this.word().toLowerCase()
    if (word !== 'true' && word !== 'false') throw this.wrong('true or false')
    return word === 'true'
  }

  test(): Test {
    const op = this.word() as Operator
    if (!OPERATORS.includes(op)) throw this.wrong(`one of ${OPERATORS.join(' ')}`)
    const text = this.bytes()
    const colon = text.indexOf(':')
    const toComparator = COMPARATORS.get(text.toString('latin1', 0, Math.max(colon, 0)))
    if (!toComparator) {
      throw this.wrong(`a comparator that starts with ${[...COMPARATORS.keys()].join(': or ')}:`)
    }
    return { op, comparator: toComparator(text.subarray(colon + 1)) }
  }

  column(): NamedColumn {
    return { family: this.bytes().toString(), qualifier: this.bytes() }
  }

  bounds(): Bounds {
    return {
      start: this.bytes(),
      includeStart: this.boolean(),
      stop: this.bytes(),
      includeStop: this.boolean(),
    }
  }

  rest<T>(take: () => T): T[] {
    const items: T[] = []
    while (this.hasMore) items.push(take())
    return items
  }

  private word(): string {
    const argument = this.all[this.taken++]!
    return typeof argument === 'string' ? argument : ''
  }

  private wrong(expected: string): Error {
    const argument = this.all[this.taken - 1]!
    const found = typeof argument === 'string' ? excerpt(argument) : `'${excerpt(argument)}'`
    return invalid(`Argument ${this.taken} must be ${expected}, not ${found}`)
  }
}

/** The numbers of arguments that are allowed. */
type Arity = readonly number[] | { readonly groupsOf: number } | 'any'
type Call = readonly [Arity, (args: Arguments) => Filter]

function comparing(type: 'row' | 'family' | 'qualifier' | 'value'): Call {
  return [[2], (args) => ({ type, ...args.test() })]
}

function testingColumn(type: 'singleColumnValue' | 'singleColumnValueExclude'): Call {
  return [
    [4, 6],
    (args) => ({
      type,
      ...args.column(),
      ...args.test(),
      filterIfMissing: args.hasMore && args.boolean(),
      latestVersionOnly: !args.hasMore || args.boolean(),
    }),
  ]
}

const CALLS: Readonly<Record<string, Call>> = {
  ColumnCountGetFilter: [
    [1],
    (args) => ({ type: 'columnPagination', limit: args.count(), from: 0 }),
  ],
  ColumnPaginationFilter: [
    [2],
    (args) => ({
      type: 'columnPagination',
      limit: args.count(),
      from: args.nextIsQuoted ? args.bytes() : args.count(),
    }),
  ],
  ColumnPrefixFilter: [[1], (args) => ({ type: 'columnPrefix', prefixes: [args.bytes()] })],
  ColumnRangeFilter: [[4], (args) => ({ type: 'columnRange', range: args.bounds() })],
  ColumnValueFilter: [[4], (args) => ({ type: 'columnValue', ...args.column(), ...args.test() })],
  DependentColumnFilter: [
    [2, 3, 5],
    (args) => ({
      type: 'dependentColumn',
      ...args.column(),
      dropDependentColumn: args.hasMore && args.boolean(),
      test: args.hasMore ? args.test() : undefined,
    }),
  ],
  FamilyFilter: comparing('family'),
  FirstKeyOnlyFilter: [[0], () => ({ type: 'firstKeyOnly' })],
  FuzzyRowFilter: [
    { groupsOf: 2 },
    (args) => ({
      type: 'fuzzyRow',
      keys: args.rest(() => ({ key: args.bytes(), mask: args.bytes() })),
    }),
  ],
  InclusiveStopFilter: [[1], (args) => ({ type: 'inclusiveStop', row: args.bytes() })],
  KeyOnlyFilter: [
    [0, 1],
    (args) => ({ type: 'keyOnly', lengthAsValue: args.hasMore && args.boolean() }),
  ],
  MultiRowRangeFilter: [
    { groupsOf: 4 },
    (args) => ({ type: 'multiRowRange', ranges: args.rest(() => args.bounds()) }),
  ],
  MultipleColumnPrefixFilter: [
    { groupsOf: 1 },
    (args) => ({ type: 'columnPrefix', prefixes: args.rest(() => args.bytes()) }),
  ],
  PageFilter: [[1], (args) => ({ type: 'page', rows: args.count() })],
  PrefixFilter: [[1], (args) => ({ type: 'prefix', prefix: args.bytes() })],
  QualifierFilter: comparing('qualifier'),
  RowFilter: comparing('row'),
  SingleColumnValueExcludeFilter: testingColumn('singleColumnValueExclude'),
  SingleColumnValueFilter: testingColumn('singleColumnValue'),
  TimestampsFilter: [
    'any',
    (args) => ({ type: 'timestamps', timestamps: args.rest(() => args.integer()) }),
  ],
  ValueFilter: comparing('value'),
}

export const FILTER_NAMES: readonly string[] = Object.keys(CALLS)

function checkArity(arity: Arity, count: number): void {
  if (arity === 'any') return
  const grouped = 'groupsOf' in arity
  if (grouped ? count > 0 && count % arity.groupsOf === 0 : arity.includes(count)) return
  const expected = grouped ? `${arity.groupsOf}, ${2 * arity.groupsOf}, ...` : arity.join(' or ')
  throw invalid(
    `Expected ${expected} ${expected === '1' ? 'argument' : 'arguments'} but got ${count}`,
  )
}

/** `name` is one of FILTER_NAMES. The result has yet to pass the Checker. */
export function callFilter(name: string, args: readonly Argument[]): Filter {
  const [arity, build] = CALLS[name]!
  checkArity(arity, args.length)
  return build(new Arguments(args))
}
