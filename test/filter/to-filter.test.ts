import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { comparators, filters } from '../../src/filter/builders.js'
import { toFilter } from '../../src/filter/to-filter.js'
import type { Filter } from '../../src/filter/tree.js'
import { InputError } from '../../src/model/errors.js'
import { seededRandom } from '../support/random.js'
import { drive } from './driver.js'
import { randomFilter, randomRows } from './random-filters.js'

const fromAnything = (value: unknown) => () => toFilter(value as Filter)

test("the result shares nothing with the caller's tree or bytes", () => {
  const prefix = Uint8Array.of(97)
  const list: Filter[] = [{ type: 'prefix', prefix }]
  const text = Buffer.from("PrefixFilter('a')")
  const results = [toFilter({ type: 'and', filters: list }), toFilter(text)]
  prefix.fill(0)
  text.fill(0)
  list.pop()
  expect(results).toEqual([filters.and(filters.prefix('a')), filters.prefix('a')])
})

test.each([
  [fromAnything(null), 'null is not a filter'],
  [fromAnything([filters.page(1)]), 'is not a filter'],
  [fromAnything({ type: 'Prefix' }), "Unknown type of filter 'Prefix'"],
  [fromAnything({ type: 'page', rows: 1, size: 2 }), "Unknown option 'size'"],
  [fromAnything(filters.and(undefined as never)), 'undefined is not a filter'],
  [() => filters.value('==' as never, 'x'), "An operator must be one of '<'"],
  [() => filters.value('=', 5 as never), '5 is not a string, a Uint8Array or a comparator'],
  [() => filters.value('<', comparators.regex('a')), 'can only be used with = and !='],
  [() => filters.page(1.5), 'The size of a page must be an integer'],
  [() => filters.timestamps([2 ** 60]), 'must be a bigint or a safe integer'],
  [() => filters.columnRange({ end: 'x' } as never), "Unknown option 'end' in a range"],
  [() => filters.keyOnly({ type: 'page' } as never), "Unknown option 'type'"],
  [() => filters.columnValue('f:q', '', '=', 'x'), 'Illegal family name'],
  [() => filters.fuzzyRow([{ key: 'a', mask: '?' }]), 'A mask holds only 0 (fixed) and 1 (any)'],
  [() => comparators.regex('(?=a)'), 'lookahead'],
])('bad input %# names its cause', (build, message) => {
  expect(build).toThrow(message)
})

test('limits hold for the whole tree, also one that loops or shares its branches', () => {
  const nested = (depth: number): Filter =>
    depth ? filters.skip(nested(depth - 1)) : filters.page(1)
  expect(toFilter(nested(100))).toEqual(nested(100))
  const loop = { type: 'or', filters: [] as unknown[] }
  loop.filters.push(loop)
  let doubled = filters.page(1)
  for (let i = 0; i < 60; i++) doubled = filters.or(doubled, doubled)
  const twice = (filter: Filter) => filters.and(filter, filter)
  const cases = [
    [nested(101), '100 levels'],
    [loop, '100 levels'],
    [doubled, '10000 filters'],
    [twice(filters.timestamps(Array.from({ length: 50_001 }, () => 1n))), '100000 ranges'],
    [twice(filters.prefix(new Uint8Array(9 << 20))), '16777216 bytes'],
    [twice(filters.value('=', comparators.regex('a{1000}'.repeat(51)))), '100000 characters'],
  ] as const
  for (const [filter, limit] of cases) {
    expect(fromAnything(filter)).toThrow(
      expect.objectContaining({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining(limit) }),
    )
  }
})

test('a mangled tree runs, or gets an InputError', () => {
  const junk = [undefined, null, true, -1, 0.5, NaN, 3, 2n ** 64n, '', 'and', 'row', '\ud800']
  const objects = () => [
    [],
    Array.from({ length: 2 }),
    {},
    new Map(),
    Symbol(),
    () => 1,
    Object.create(null),
  ]
  const containers = (value: unknown): object[] =>
    typeof value !== 'object' || value === null || value instanceof Uint8Array
      ? []
      : [value, ...Object.values(value).flatMap(containers)]
  const outcomes = { ran: 0, refused: 0 }
  for (let seed = 1; seed <= 3000; seed++) {
    const random = seededRandom(seed)
    const filter = randomFilter(random, 2)
    const target = random.pick(containers(filter))
    const key = random.pick([...Object.keys(target), 'extra'])
    Object.assign(target, { [key]: random.pick([...junk, ...objects()]) })
    try {
      drive(filter, randomRows(random, 2))
      outcomes.ran++
    } catch (error) {
      if (!(error instanceof InputError)) throw new Error(inspect(filter), { cause: error })
      outcomes.refused++
    }
  }
  expect(Math.min(outcomes.ran, outcomes.refused)).toBeGreaterThan(100)
})
