import { Arguments, shown } from './arguments.js'
import { ScriptError } from './errors.js'
import { checkItemCount, collect, joinWithin, MAX_DEPTH, MAX_ITEMS, tooDeep } from './limits.js'
import { NUMERIC_METHODS } from './numbers.js'
import { pack } from './pack.js'
import { findPattern } from './regexp.js'
import { eachOrEnumerator, integers, itemsOf } from './sequences.js'
import { sliceOf } from './slices.js'
import {
  areOrdered,
  type Block,
  compare,
  equal,
  inspect,
  isTruthy,
  methods,
  RubyHash,
  RubyRange,
  RubyRegexp,
  stringOf,
  type Value,
} from './values.js'

function listOf(self: Value): Value[] {
  return collect(itemsOf(self))
}

export function flatten(items: readonly Value[]): Value[] {
  const flat: Value[] = []
  let visited = 0
  const add = (item: Value, depth: number): void => {
    if (depth > MAX_DEPTH) throw tooDeep()
    if (++visited > MAX_ITEMS) checkItemCount(visited)
    if (!Array.isArray(item)) flat.push(item)
    else for (const inner of item) add(inner, depth + 1)
  }
  for (const item of items) add(item, 0)
  return flat
}

async function map(self: Value, block: Block): Promise<Value[]> {
  const results: Value[] = []
  for (const item of itemsOf(self)) checkItemCount(results.push(await block(item)))
  return results
}

async function select(self: Value, test: (item: Value) => Promise<Value>): Promise<Value[]> {
  const kept: Value[] = []
  for (const item of itemsOf(self)) if (isTruthy(await test(item))) checkItemCount(kept.push(item))
  return kept
}

async function find(self: Value, test: Block): Promise<Value | undefined> {
  for (const item of itemsOf(self)) if (isTruthy(await test(item))) return item
  return undefined
}

function testOf(args: Arguments): Block {
  return args.block ?? (async (item) => item ?? null)
}

function* indexed(self: Value, index = 0n): Generator<Value> {
  for (const item of itemsOf(self)) yield [item, index++]
}

function* spread(items: Value[]): Generator<Value> {
  for (const item of items) yield* Array.isArray(item) ? item : [item]
}

function* take(self: Value, count: number): Generator<Value> {
  if (count === 0) return
  for (const item of itemsOf(self)) {
    yield item
    if (--count === 0) return
  }
}

function* slices(self: Value, size: number): Generator<Value> {
  let slice: Value[] = []
  for (const item of itemsOf(self)) {
    if (slice.push(item) < size) continue
    yield slice
    slice = []
  }
  if (slice.length > 0) yield slice
}

function withoutBlock(self: Value, args: Arguments): Value[] {
  if (args.block) throw new ScriptError(`${args.name} takes no block in this shell`)
  return listOf(self)
}

/** For arrays, ranges, hashes and enumerators alike. */
export const SEQUENCE_METHODS = methods<Value>({
  'each each_pair': (self, args) => eachOrEnumerator(self, args.block, () => itemsOf(self)),
  each_with_index: (self, args) => eachOrEnumerator(self, args.block, () => indexed(self)),
  with_index: (self, args) => {
    const first = args.left > 0 ? args.integer() : 0n
    return eachOrEnumerator(self, args.block, () => indexed(self, first))
  },
  reverse_each: (self, args) => eachOrEnumerator(self, args.block, () => listOf(self).reverse()),
  each_slice: (self, args) => {
    const size = Math.min(args.count(), MAX_ITEMS)
    if (size === 0) throw new ScriptError('A slice cannot be empty')
    return eachOrEnumerator(self, args.block, () => slices(self, size))
  },
  'map collect': (self, args) => map(self, args.needBlock()),
  flat_map: async (self, args) => collect(spread(await map(self, args.needBlock()))),
  'select filter reject': async (self, args) => {
    const block = args.needBlock()
    const wanted = args.name !== 'reject'
    const kept = await select(self, async (item) => isTruthy(await block(item)) === wanted)
    return self instanceof RubyHash ? new RubyHash(kept as [Value, Value][]) : kept
  },
  grep: async (self, args) => {
    const pattern = args.any()
    const found = await select(self, (item) => matchesCase(pattern, item))
    return args.block ? map(found, args.block) : found
  },
  'find detect': async (self, args) => (await find(self, args.needBlock())) ?? null,
  'any?': async (self, args) => (await find(self, testOf(args))) !== undefined,
  'all?': async (self, args) =>
    (await find(self, async (item) => !isTruthy(await testOf(args)(item)))) === undefined,
  'inject reduce': async (self, args) => {
    const block = args.needBlock()
    let total = args.optional()
    for (const item of itemsOf(self)) total = total === undefined ? item : await block(total, item)
    return total ?? null
  },
  'count size length': async (self, args) => {
    if (args.block) return BigInt((await select(self, args.block)).length)
    return BigInt((Array.isArray(self) ? self : listOf(self)).length)
  },
  sum: async (self, args) => {
    const terms = new Arguments('sum', args.block ? await map(self, args.block) : listOf(self))
    let total: Value = 0n
    while (terms.left > 0) total = NUMERIC_METHODS.get('+')!(total as bigint, terms) as Value
    return total
  },
  'include?': (self, args) => {
    const wanted = args.any()
    return listOf(self).some((item) => equal(item, wanted))
  },
  'empty?': (self) => take(self, 1).next().done === true,
  to_a: listOf,
  'first take': (self, args) =>
    args.left > 0 ? collect(take(self, args.count())) : (collect(take(self, 1))[0] ?? null),
  last: (self, args) => {
    const all = Array.isArray(self) ? self : listOf(self)
    return args.left > 0 ? all.slice(Math.max(0, all.length - args.count())) : (all.at(-1) ?? null)
  },
  drop: (self, args) => listOf(self).slice(args.count()),
  sort: (self, args) => withoutBlock(self, args).sort(compare),
  sort_by: async (self, args) => {
    const items = listOf(self)
    const keyed = (await map(items, args.needBlock())).map((key, i) => ({ key, item: items[i]! }))
    return keyed.sort((a, b) => compare(a.key, b.key)).map(({ item }) => item)
  },
  min: (self, args) => withoutBlock(self, args).sort(compare)[0] ?? null,
  max: (self, args) => withoutBlock(self, args).sort(compare).at(-1) ?? null,
  uniq: (self, args) => [
    ...new Map(withoutBlock(self, args).map((item) => [inspect(item), item])).values(),
  ],
})

export const ARRAY_METHODS = methods<Value[]>({
  '[] slice': (self, args) => {
    const slice = sliceOf(self.length, args)
    if (!slice) return null
    return slice.end === undefined ? self[slice.start]! : self.slice(slice.start, slice.end)
  },
  '[]=': (self, args) => {
    const given = args.integer()
    const index = Number(given) + (given < 0n ? self.length : 0)
    if (index < 0) throw new ScriptError(`The index ${shown(given)} lies before the array`)
    checkItemCount(index + 1)
    while (self.length < index) self.push(null)
    return (self[index] = args.any())
  },
  '<< push append': (self, args) => {
    for (const item of args.rest()) checkItemCount(self.push(item))
    return self
  },
  '+': (self, args) => collect(self.concat(args.array())),
  '-': (self, args) => {
    const removed = new Set(args.array().map((item) => inspect(item)))
    return self.filter((item) => !removed.has(inspect(item)))
  },
  '*': (self, args) => {
    const length = self.length && self.length * args.count()
    args.rest()
    checkItemCount(length)
    return Array.from({ length }, (_, i) => self[i % self.length]!)
  },
  pop: (self) => self.pop() ?? null,
  shift: (self) => self.shift() ?? null,
  'dup clone': listOf,
  reverse: (self) => listOf(self).reverse(),
  flatten,
  compact: (self) => self.filter((item) => item !== null),
  sample: (self) => self[Math.floor(Math.random() * self.length)] ?? null,
  join: (self, args) => joinWithin(flatten(self), stringOf, args.left > 0 ? args.string() : ''),
  pack: (self, args) => pack(self, args.string()),
})

/** Ruby's `===`. */
export async function matchesCase(pattern: Value, value: Value): Promise<boolean> {
  if (pattern instanceof RubyRange) return covers(pattern, value)
  if (!(pattern instanceof RubyRegexp)) return equal(pattern, value)
  return typeof value === 'string' && (await findPattern(pattern.source, value)) !== null
}

function covers({ first, last, excludesLast }: RubyRange, value: Value): boolean {
  if (!areOrdered(first ?? last, value)) return false
  if (first !== null && compare(first, value) > 0) return false
  return last === null || compare(value, last) < (excludesLast ? 0 : 1)
}

export const RANGE_METHODS = methods<RubyRange>({
  'include? cover?': (self, args) => covers(self, args.any()),
  last: (self, args) => (args.left > 0 ? SEQUENCE_METHODS.get('last')!(self, args) : self.last),
  step: (self, args) => {
    const step = args.integer()
    if (step < 0n) throw new ScriptError('The step of a range cannot be negative')
    const ends = new Arguments('step', [self.first, self.last])
    const first = ends.integer('a range of integers')
    const last = ends.integer('a range of integers') - (self.excludesLast ? 1n : 0n)
    return eachOrEnumerator(self, args.block, () => integers(first, last, step))
  },
})

export const HASH_METHODS = methods<RubyHash>({
  '[]': (self, args) => {
    const value = self.get(args.any())
    return value === undefined ? self.fallback : value
  },
  '[]= store': (self, args) => {
    const [key, value] = [args.any(), args.any()]
    self.set(key, value)
    return value
  },
  fetch: (self, args) => {
    const [key, fallback] = [args.any(), args.optional()]
    const value = self.get(key)
    if (value !== undefined) return value
    if (fallback === undefined) throw new ScriptError(`The hash has no key ${shown(key)}`)
    return fallback
  },
  'key? has_key? include?': (self, args) => self.get(args.any()) !== undefined,
  delete: (self, args) => {
    const key = args.any()
    const value = self.get(key) ?? null
    self.delete(key)
    return value
  },
  keys: (self) => self.entries().map(([key]) => key),
  values: (self) => self.entries().map(([, value]) => value),
  'size length': (self) => BigInt(self.size),
  'dup clone': (self) => new RubyHash(self.entries(), self.fallback),
  merge: (self, args) => new RubyHash([...self.entries(), ...args.hash().entries()], self.fallback),
})
