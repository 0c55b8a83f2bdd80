import { expect, test } from 'vitest'
import { defineTable, t } from '../../src/index.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { TestStore } from '../support/store.js'
import { pages } from './schemas.js'
import { allPages, hex } from './support.js'

const families = { f: { v: t.int } }
const bytes = (...values: number[]) => new Uint8Array(values)

/** The values of each type in ascending order, so a key of the model is their positions. */
const SORTED = {
  string: [
    '',
    '\0',
    '\0\0',
    '\0\x01',
    '\x01',
    '\x02',
    'a',
    'a\0',
    'a\0b',
    'ab',
    'é',
    '\uffff',
    '😀',
  ],
  bytes: [[], [0], [0, 255], [1], [1, 1], [254], [255], [255, 0], [255, 255]].map((b) =>
    bytes(...b),
  ),
  int: [-(2 ** 53 - 1), -(2 ** 32) - 1, -(2 ** 32), -1, 0, 1, 255, 2 ** 31, 2 ** 53 - 1],
  int32: [-(2 ** 31), -1, 0, 256, 2 ** 31 - 1],
  bigint: [-(2n ** 63n), -1n, 0n, 2n ** 53n + 1n, 2n ** 63n - 1n],
  number: [-Infinity, -1e300, -1.5, -1, -5e-324, 0, 5e-324, 0.25, 1, Infinity],
  boolean: [false, true],
  date: [-8.64e15, -1, 0, 1_767_225_600_000, 8.64e15].map((ms) => new Date(ms)),
  reversedHost: ['z.com', 'org', 'a.org', 'a-b.org', 'w.a.org', 'x.w.a.org', 'a2.org', 'b.org'],
}
const NAMES = Object.keys(SORTED) as (keyof typeof SORTED)[]

test.each(seeds(12))('scans agree with a model of tuples, with seed %i', async (seed) => {
  const random = seededRandom(seed)
  const parts = Array.from({ length: 1 + random.int(3) }, () => ({
    name: random.pick(NAMES),
    sign: random.pick([1, -1]),
  }))
  const types = parts.map(({ name, sign }) => (sign > 0 ? t[name] : t[name].desc()))
  const key = random.chance(0.4) ? [t.salted(random.pick([2, 5])), ...types] : types
  const { db } = await TestStore.open()
  const table = await db.ensure(defineTable('t', { key: key as never, families }) as any)

  const pick = (length = parts.length) =>
    parts.slice(0, length).map(({ name }) => random.int(SORTED[name].length))
  const tuple = (ranks: number[]): any => ranks.map((rank, i) => SORTED[parts[i]!.name][rank])
  const compare = (a: number[], b: number[]) =>
    b.map((rank, i) => (a[i]! - rank) * parts[i]!.sign).find((order) => order !== 0) ?? 0
  const isEmptyRow = (ranks: number[]) =>
    key.length === 1 && parts[0]!.sign > 0 && tuple(ranks)[0].length === 0
  const stored = Array.from({ length: 60 }, () => pick())
    .sort(compare)
    .filter((ranks, i, all) => !isEmptyRow(ranks) && (i === 0 || compare(ranks, all[i - 1]!) !== 0))
  await table.putMany(
    stored.map((ranks) => ({ key: tuple(ranks), values: { f: { v: 1 } } })) as any,
  )
  await table.bytes.split()

  const hasPrefix = (ranks: number[], prefix: number[]) => {
    const last = prefix.length - 1
    const isSubdomain =
      parts[last]!.name === 'reversedHost' && tuple(ranks)[last].endsWith(`.${tuple(prefix)[last]}`)
    return compare(ranks, isSubdomain ? prefix.slice(0, last) : prefix) === 0
  }
  for (let round = 0; round < 25; round++) {
    const maybe = () => (random.chance(0.4) ? pick(1 + random.int(parts.length)) : undefined)
    const [prefix, start, stop] = [maybe(), maybe(), maybe()]
    const [reversed, includeStart, includeStop] = [0, 0, 0].map(() => random.chance(0.5))
    const beyond = (ranks: number[], bound: number[]) => compare(ranks, bound) * (reversed ? -1 : 1)
    const expected = (reversed ? stored.toReversed() : stored)
      .filter((ranks) => !prefix || hasPrefix(ranks, prefix))
      .filter((ranks) => !start || beyond(ranks, start) >= (includeStart ? 0 : 1))
      .filter((ranks) => !stop || beyond(ranks, stop) <= (includeStop ? 0 : -1))
      .map(tuple)
    const options = {
      reversed,
      includeStart,
      includeStop,
      prefix: prefix && tuple(prefix),
      start: start && tuple(start),
      stop: stop && tuple(stop),
    }
    const keysOf = (rows: any[]) => rows.map((row) => row.key.map(copy))
    expect(keysOf(await table.scan(options).toArray())).toEqual(expected)
    expect(keysOf(await allPages(table.scan(options), 1 + random.int(20)))).toEqual(expected)
    expect(await table.scan(options).count()).toBe(expected.length)
    const limit = random.int(5)
    const limited = table.scan({ ...options, limit })
    expect(keysOf(await limited.toArray())).toEqual(expected.slice(0, limit))
    expect(await limited.count()).toBe(Math.min(limit, expected.length))
  }
})

function copy(value: unknown) {
  return value instanceof Uint8Array ? new Uint8Array(value) : value
}

test.each([
  [[t.string], ['ada\0'], '61646100'],
  [[t.string, t.bytes], ['a\0\x01', bytes(0, 1)], '610101010200' + '0001'],
  [[t.string.desc()], ['a\0'], '9efefeff'],
  [[t.reversedHost, t.string], ['W.a.Org.', '/'], hex(Buffer.from('org.a.w\0/'))],
  [[t.int, t.int32, t.bigint], [-1, 1, 0n], '7fffffffffffffff' + '80000001' + '8000000000000000'],
  [[t.number, t.number, t.number], [1, -1, -0], 'bff0000000000000400fffffffffffff8000000000000000'],
  [[t.date.desc(), t.boolean], [new Date(1), true], '7ffffffffffffffe' + 'ff'],
  // The CRC-32 of 123456789 is CBF43926.
  [[t.salted(256), t.string], ['123456789'], '26313233343536373839'],
  [[t.salted(7), t.string], ['123456789'], `0${0xcbf43926 % 7}313233343536373839`],
])('stored keys never change: %#', async (key, tuple, expected) => {
  const { db } = await TestStore.open()
  const table = await db.ensure(defineTable('t', { key: key as never, families }))
  expect(hex(table.rowKey(tuple as never))).toBe(expected)
})

test('a host finds its subdomains, and startsWith the paths of that host alone', async () => {
  const site = await (await TestStore.open()).db.ensure(pages)
  const hosts = ['example.org', 'example-2.org', 'www.example.org', 'example2.org']
  for (const host of hosts)
    for (const path of ['/docs/a', '/x']) await site.put([host, path], { meta: { title: '' } })
  const urls = async (options: object) =>
    (await site.scan(options).toArray()).map(({ key }) => key.join(''))
  expect(await urls({ prefix: ['example.org'] })).toEqual([
    'example.org/docs/a',
    'example.org/x',
    'www.example.org/docs/a',
    'www.example.org/x',
  ])
  expect(await urls({ prefix: ['example.org'], startsWith: '/d' })).toEqual(['example.org/docs/a'])
  expect(await urls({ prefix: ['example.org', '/d'] })).toEqual([])
  for (const host of ['', 'https://example.org', 'example.org:80', 'a..b', 'a b'])
    expect(() => site.rowKey([host, '/'])).toThrow('must be a host name')
})

test('a salt spreads rising keys evenly over regions, and long scans stay in order', async () => {
  const { db } = await TestStore.open()
  const table = await db.ensure(defineTable('t', { key: [t.salted(8), t.date], families }))
  const numbers = Array.from({ length: 8000 }, (_, i) => i)
  await table.putMany(numbers.map((v) => ({ key: [new Date(1000 * v)], values: { f: { v } } })))
  const regions = await table.bytes.regions()
  expect(regions).toHaveLength(8)
  for (const { startRow, endRow } of regions)
    expect(await table.bytes.count({ startRow, stopRow: endRow })).toBeGreaterThan(850)
  const found = []
  for await (const row of table.scan()) found.push(row.f.v)
  expect(found).toEqual(numbers)
})

test.each([
  [2, [['m']], ['', '006d', '01', '016d']],
  [0, [['m'], ['c']], ['', '63', '6d']],
] as const)('splits are keys, with a salt of %i', async (buckets, splits, expected) => {
  const { db } = await TestStore.open()
  const key = buckets ? ([t.salted(buckets), t.string] as const) : ([t.string] as const)
  const table = await db.ensure(defineTable('t', { key, families, splits }))
  expect((await table.bytes.regions()).map(({ startRow }) => hex(startRow))).toEqual(expected)
})
