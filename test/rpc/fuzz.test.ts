import { expect, test } from 'vitest'
import { toFilter } from '../../src/filter/to-filter.js'
import { comparators, filters } from '../../src/index.js'
import { LATEST_OF_EVERYTHING } from '../../src/region/read-spec.js'
import { type SeededRandom, seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import type { TestStore } from '../support/store.js'
import { packed, scanRequest, validCalls } from './calls.js'
import { type Answer, packr, RawClient, serve } from './served.js'

const ODD_NUMBERS = [0, 1, -1, 2, 0.5, 255, 2e9, 2 ** 53 - 1, -(2 ** 53), NaN, Infinity, -Infinity]
const ODD_VALUES: unknown[] = [
  ODD_NUMBERS,
  [0n, -1n, 2n ** 63n - 1n, 2n ** 64n - 1n, null, undefined, true, false],
  ['', 'f', 't', 'constructor', '__proto__', '../x', 'x'.repeat(300)],
  [[], [[]], [null], {}, { toString: 1, valueOf: 1 }, { length: 1e9 }, { constructor: null }],
  [Buffer.alloc(0), Buffer.from('f'), Buffer.alloc(40, 0xff), Buffer.alloc(33_000)],
].flat()
const FILTERS = [
  filters.columnPagination(2, 1),
  filters.or(filters.page(9), filters.firstKeyOnly(), filters.columnPagination(3, 'a')),
  filters.and(filters.while(filters.prefix('r')), filters.keyOnly(), filters.timestamps([5n])),
  filters.skip(filters.value('!=', comparators.regex('x+'))),
  filters.singleColumnValue('f', 'a', '>=', comparators.binaryPrefix('v')),
  filters.multiRowRange([{ start: 'a', stop: 'z' }]),
].map(toFilter)

/** Never a fault of storage, an assertion or a TypeError. */
const isClear = ({ name }: { name: string }) => /^(Input|State|Unavailable)Error$/.test(name)

function mutateBytes(bytes: Uint8Array, random: SeededRandom) {
  const copy = Buffer.from(bytes)
  const at = random.int(copy.length)
  if (random.chance(0.1)) return copy.subarray(0, at)
  if (random.chance(0.1)) return Buffer.concat([copy, copy])
  if (random.chance(0.1))
    return copy.fill(random.pick([0, 0xff]), at, Math.min(at + 8, copy.length))
  copy[at] = random.chance(0.5)
    ? random.int(256)
    : random.pick([0, 1, 4, 8, 10, 12, 14, 0x7f, 0xff])
  return copy
}

/** A copy with one change somewhere in it. */
function mutate(value: unknown, random: SeededRandom): unknown {
  const isLeaf = typeof value !== 'object' || value === null
  if (typeof value === 'number' && random.chance(0.7)) return random.pick(ODD_NUMBERS)
  if (isLeaf || random.chance(0.08)) return random.pick(ODD_VALUES)
  if (value instanceof Uint8Array) return mutateBytes(value, random)
  const entries = Object.entries(value)
  if (entries.length === 0) return random.pick(ODD_VALUES)
  const at = random.int(entries.length)
  if (random.chance(0.07)) entries.splice(at, 1)
  else if (random.chance(0.08)) entries.push(['extra', entries[at]![1]])
  else entries[at]![1] = mutate(entries[at]![1], random)
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)
}

function readSpec(random: SeededRandom) {
  const columns = [{ family: 'f', qualifiers: [Buffer.from('a'), Buffer.from('b')] }]
  return {
    ...LATEST_OF_EVERYTHING,
    versions: 3,
    columns: random.pick([undefined, columns]),
    timeRange: random.pick([undefined, [0n, 2n ** 62n]]),
    filter: random.pick([undefined, ...FILTERS]),
  }
}

/** Makes the call with one or two of its arguments from `first` on changed. */
async function expectClearAnswer(
  client: RawClient,
  method: string,
  valid: unknown[],
  random: SeededRandom,
  first = 0,
) {
  const args = [...valid]
  do {
    const at = first + random.int(Math.max(args.length - first, 1))
    args[at] = mutate(args[at], random)
  } while (random.chance(0.25))
  const { result, error }: Answer = await client.call(method, ...args)
  if (error && !isClear(error)) expect.soft({ method, args, error }).toBe('a clear error')
  return result
}

async function contents({ db }: TestStore) {
  const tables = new Map<string, unknown>()
  for (const name of await db.listTables()) {
    await db.enableTable(name)
    const rows = await db.table(name).scan({ versions: 'all' }).toArray()
    const cells = rows.map((row) => [Buffer.from(row.key).toString('hex'), row.cells])
    tables.set(name, [await db.describeTable(name), cells])
  }
  return tables
}

async function expectSound(store: TestStore) {
  store.clock.sleepMovesWall = false
  const before = await contents(store)
  await store.crash()
  expect(await contents(store)).toEqual(before)
  for (const name of before.keys()) await store.db.table(name).compact({ major: true })
  await store.restart()
  expect(await contents(store)).toEqual(before)
}

async function start(seed: number) {
  const served = await serve({}, { families: { f: { versions: 3 }, g: {} } })
  const cells = { 'f:a': 'v', 'f:b': 'w', 'f:c': 'x', 'g:a': 'y' }
  await served.store.table.putMany(['q', 'r', 'r1', 'r2', 's'].map((row) => ({ row, cells })))
  return { ...served, random: seededRandom(seed), client: await RawClient.open(served.url) }
}

test.each(seeds(2))('changed writes are refused, or last (seed %i)', async (seed) => {
  const { client, region, random, store } = await start(seed)
  let applied = 0
  for (let call = 1; call <= 600; call++) {
    const operations = packed(
      `w${random.int(20)}`,
      ...random.pick<Parameters<typeof packed>[1][]>([
        [{ put: { 'f:a': 'v' } }],
        [{ put: { 'f:a': 'v', 'g:': '' }, timestamp: 5n, ttlMs: 1e12 }],
        [{ increment: 'f:n' }, { append: 'g:a', value: 'x', ttlMs: 1e9 }],
        [{ delete: {} }],
        [{ delete: { columns: ['f:a'], version: 'latest' } }, { put: { 'f:b': 'v' } }],
        [{ delete: { columns: ['f'], version: 5n } }, { delete: { columns: ['g:a'], upTo: 9n } }],
      ]),
    )
    const tag = [`c${call}`, call, 0, [{ caller: 'whole', call: 1 }]]
    const condition = random.pick([undefined, { read: readSpec(random), expectsCell: false }])
    const args = [region, operations, tag, 'SYNC_WAL', condition]
    if (
      await expectClearAnswer(
        client,
        'mutate',
        random.chance(0.6) ? args.slice(0, 2) : args,
        random,
        1,
      )
    )
      applied++
  }
  expect(applied).toBeGreaterThan(50)
  await expectSound(store)
})

test.each(seeds(2))('changed reads and saved states get clear answers (seed %i)', async (seed) => {
  const { client, region, random, store } = await start(seed)
  await store.table.split('z')
  const { id } = (await store.table.regions())[0]!
  expect(id).not.toBe(region)
  // Wide enough to be sent in parts, so that a position within it is saved.
  for (const column of ['f:a', 'f:b', 'f:b', 'f:c'])
    await store.table.put('r0', { [column]: Buffer.alloc(600_000) })
  const positions = []
  for (const filter of [undefined, ...FILTERS]) {
    const spec = { ...LATEST_OF_EVERYTHING, versions: 3, filter }
    for (const reversed of [false, true]) {
      const range = { startRow: Buffer.from('a'), endRow: Buffer.from('y') }
      let request = scanRequest({
        spec,
        reversed,
        maxBytes: 1,
        output: 'cells',
        position: { range },
      })
      while (request.position) {
        positions.push(request)
        request = { ...request, position: (await client.call('scan', id, request)).result[3] }
      }
    }
  }
  expect(positions.some(({ position }) => 'withinRow' in position && position.withinRow)).toBe(true)
  await store.table.put('r0', { 'f:a': 'v', 'f:b': 'v' }, { timestamp: 5n })
  await store.table.delete('r0', { columns: ['f:c'] })
  for (let i = 0; i < 300; i++) {
    const request = random.pick(positions)
    await expectClearAnswer(client, 'get', [id, Buffer.from('r'), readSpec(random)], random, 1)
    await expectClearAnswer(client, 'scan', [id, { ...request, output: 'count' }], random, 1)
    const position = mutate(request.position, random)
    const { error } = await client.call('scan', id, { ...request, position })
    if (error && !isClear(error)) expect.soft({ position, error }).toBe('a clear error')
  }
})

test.each(seeds(2))('changed calls of every method get clear answers (seed %i)', async (seed) => {
  const { client, random, store } = await start(seed)
  for (let round = 0; round < 12; round++) {
    const table = await store.db.createTable(`t${round}`, { families: { f: {} }, splits: ['x'] })
    await table.put('r', { 'f:q': 'v' })
    await client.call('createSnapshot', table.name, 's')
    for (const { method, args } of validCalls('n', table.name, (await table.regions())[0]!.id))
      for (let i = 0; i < 2; i++) await expectClearAnswer(client, method, args, random)
  }
  for (const method of [...ODD_VALUES, 'close', 'start', 'regionOutgrown'])
    expect((await client.call(method)).error!.message).toContain('There is no method')
  await expectSound(store)
})

test.each(seeds(1))(
  'changed frames are answered or end their connection (seed %i)',
  async (seed) => {
    const { url, region, random, store, reasons } = await start(seed)
    const calls = validCalls('n', 't', region).filter(({ need }) => !need.startsWith('admin'))
    let client = await RawClient.open(url)
    for (let i = 0; i < 300; i++) {
      const messages = [random.pick(calls), random.pick(calls)].map(({ method, args }) => [
        0,
        method,
        args,
      ])
      client.socket.send(
        random.chance(0.7)
          ? mutateBytes(packr.pack(messages), random)
          : packr.pack(mutate(messages, random)),
      )
      const isOpen = await Promise.race([
        client.call('directions'),
        client.closed.then(() => false),
      ])
      if (!isOpen) client = await RawClient.open(url)
    }
    expect(reasons().length).toBeGreaterThan(30)
    for (const reason of reasons()) expect(reason).toContain('a frame is malformed')
    await expectSound(store)
  },
)
