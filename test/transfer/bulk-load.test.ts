import { describe, expect, test, vi } from 'vitest'
import { delimited, encodeMessage } from '../../src/hfile/protobuf.js'
import { type Database, MemoryFileSystem, open, type Table } from '../../src/index.js'
import { CellType, compareKeys } from '../../src/model/cell.js'
import { BulkLoad } from '../../src/transfer/bulk-load/bulk-load.js'
import { makeCell, numberedCells, numberedRow, write } from '../hfile/support.js'
import { startCluster } from '../support/cluster.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { hfilesIn, ROOT, TestStore, text } from '../support/store.js'
import { hasZooKeeper } from '../support/zookeeper.js'

const IN = '/in'

/** Each file is bytes, or the fields of its cells in any order. */
async function folderOf(files: Record<string, Uint8Array | object[]>) {
  const fs = new MemoryFileSystem()
  for (const [path, given] of Object.entries(files)) {
    const cells = Array.isArray(given) && given.map((each) => makeCell({ sequenceId: 0, ...each }))
    const bytes = cells ? await write(cells.sort(compareKeys)) : given
    await fs.createIfAbsent(`${IN}/${path}`, bytes as Uint8Array)
  }
  return fs
}

async function load(db: Database, files: Parameters<typeof folderOf>[0], table = 't') {
  return (await BulkLoad.from(await folderOf(files), IN)).into(db, table)
}

async function cellsOf(table: Table) {
  const lines: string[] = []
  for await (const { row, family, qualifier, timestamp, value } of table
    .scan({ versions: 'all' })
    .cells()) {
    lines.push(`${text(row)}/${family}:${text(qualifier)}@${timestamp}=${text(value)}`)
  }
  return lines
}

function expectCells(store: TestStore, expected: string[]) {
  return store.expectInEveryState(async (table) => expect(await cellsOf(table)).toEqual(expected))
}

test('files that overlap each other and cross regions arrive whole', async () => {
  const store = await TestStore.withTable({ families: { f: {}, g: {} }, splits: ['b', 'c', 'x'] })
  const summary = await load(store.db, {
    'f/1': [
      { row: 'a', value: '1' },
      { row: 'c', value: '2' },
      { row: 'z', value: '3' },
    ],
    'f/2': [{ row: 'c', value: '4', timestamp: 2n ** 63n - 2n }],
    'f/empty': [],
    'g/1': [{ row: 'c', family: 'g', value: '5' }],
    'g/.1.crc': Buffer.from('checksums'),
    '__MACOSX/f/._1': Buffer.of(1),
    _SUCCESS: Buffer.alloc(0),
  })
  expect(summary).toEqual({ fileCount: 3, cellCount: 5 })
  await expectCells(store, [
    'a/f:q@1=1',
    `c/f:q@${2n ** 63n - 2n}=4`,
    'c/f:q@1=2',
    'c/g:q@1=5',
    'z/f:q@1=3',
  ])
})

test('a load comes after the writes before it, and before those after it', async () => {
  const store = await TestStore.withTable()
  const { table } = store
  for (const row of ['replaced', 'marked']) await table.put(row, { 'f:q': 'old' }, { timestamp: 1 })
  await table.delete('deleted before')
  const files = {
    'f/1': [
      ...['replaced', 'deleted before', 'deleted after', 'put after'].map((row) => ({
        row,
        value: 'loaded',
      })),
      { row: 'marked', type: CellType.DeleteColumn, timestamp: 5n },
      { row: 'marked', value: 'hidden', timestamp: 4n },
      { row: 'marked', value: 'loaded', timestamp: 6n },
    ],
  }
  await load(store.db, files)
  await load(store.db, files)
  await table.delete('deleted after')
  await table.put('put after', { 'f:q': 'later' }, { timestamp: 1 })
  await table.put('marked', { 'f:q': 'later' }, { timestamp: 2 })
  await expectCells(store, [
    'deleted before/f:q@1=loaded',
    'marked/f:q@6=loaded',
    'marked/f:q@2=later',
    'put after/f:q@1=later',
    'replaced/f:q@1=loaded',
  ])
})

test('a marker for one version uncovers none that was pushed out', async () => {
  const store = await TestStore.withTable({ families: { f: { versions: 1 } } })
  for (const timestamp of [1, 2]) {
    await store.table.put('r', { 'f:q': '' }, { timestamp })
    await store.table.flush()
  }
  await load(store.db, { '1': [{ row: 'r', type: CellType.Delete, timestamp: 2n }] })
  await expectCells(store, [])
})

test('a missing table is made to keep every version, and a cell keeps its own TTL', async () => {
  const store = await TestStore.open()
  const timestamp = BigInt(store.clock.now())
  const ttl = Buffer.from('00090800000000000003e8', 'hex')
  const versions = [1n, 2n, 3n, 4n, 5n].map((each) => ({ row: 'a', timestamp: each }))
  await load(store.db, { '1': [...versions, { row: 'b', timestamp, tags: ttl }] })
  expect(await cellsOf(store.table)).toHaveLength(6)
  store.clock.advance(2000)
  expect(await cellsOf(store.table)).toHaveLength(5)
})

describe("a table's folder", () => {
  const [PARENT, LOW, HIGH] = ['a', 'b', 'c'].map((digit) => digit.repeat(32))
  const stored = (message: Uint8Array) => Buffer.concat([Buffer.from('PBUF'), message])
  const regionInfo = (id: number, start: string, end: string) =>
    stored(
      delimited(
        encodeMessage([
          [1, id],
          [3, Buffer.from(start)],
          [4, Buffer.from(end)],
        ]),
      ),
    )
  const tableInfo = (settings: Record<string, string>) => {
    const pairs = Object.entries(settings).map(([key, value]) => [
      2,
      encodeMessage([
        [1, Buffer.from(key)],
        [2, Buffer.from(value)],
      ]),
    ])
    return stored(encodeMessage([[3, encodeMessage([[1, Buffer.from('f')], ...pairs])]]))
  }

  test('gives what HBase shows, in the middle of a split too', async () => {
    const store = await TestStore.open()
    await load(store.db, {
      '.tabledesc/.tableinfo.0000000002.90': tableInfo({ VERSIONS: '2', COMPRESSION: 'ZSTD' }),
      '.tabledesc/.tableinfo.0000000001.90': tableInfo({}),
      [`${PARENT}/.regioninfo`]: regionInfo(1, '', ''),
      [`${PARENT}/f/01`]: [
        { row: 'a', value: 'deleted, and compacted away in its daughter' },
        ...[1n, 2n].map((timestamp) => ({ row: 'n', value: 'parent', timestamp, sequenceId: 3 })),
      ],
      [`${LOW}/.regioninfo`]: regionInfo(2, '', 'm'),
      [`${LOW}/f/02`]: [{ row: 'b', value: 'low' }],
      [`${LOW}/recovered.edits/7.seqid`]: Buffer.alloc(0),
      [`${HIGH}/.regioninfo`]: regionInfo(2, 'm', ''),
      [`${PARENT}/f/04`]: [{ row: 'p', value: 'linked' }],
      [`${HIGH}/f/t=${PARENT}-04`]: Buffer.alloc(0),
      [`${HIGH}/f/01.${PARENT}`]: Buffer.from('PBUF'),
      [`${HIGH}/f/03_SeqId_9_`]: [2n, 3n].map((timestamp) => ({
        row: 'n',
        value: 'high',
        timestamp,
      })),
    })
    const { table, regions } = await store.db.locate('t')
    expect(table.families).toMatchObject([
      { versions: 2, newVersionBehavior: false, compression: 'lz4' },
    ])
    expect(regions.map(({ startRow }) => text(startRow))).toEqual(['', 'm'])
    await expectCells(store, ['b/f:q@1=low', 'n/f:q@3=high', 'n/f:q@2=high', 'p/f:q@1=linked'])
  })

  test("is read by its own family's rules, whatever the target keeps", async () => {
    const store = await TestStore.withTable({ families: { f: { newVersionBehavior: false } } })
    await load(store.db, {
      '.tabledesc/.tableinfo.0000000001': tableInfo({ NEW_VERSION_BEHAVIOR: 'true' }),
      [`${LOW}/.regioninfo`]: regionInfo(1, '', ''),
      [`${LOW}/f/01`]: [
        { row: 'r', type: CellType.DeleteColumn, timestamp: 9n, sequenceId: 2 },
        { row: 'r', value: 'deleted', timestamp: 8n, sequenceId: 1 },
        { row: 'r', value: 'shown', timestamp: 7n, sequenceId: 4 },
        { row: 'r', value: 'pushed out', timestamp: 6n, sequenceId: 3 },
      ],
    })
    await expectCells(store, ['r/f:q@7=shown'])
  })

  test('is refused if it is not whole, or if we could not tell what HBase shows', async () => {
    const { db } = await TestStore.open()
    const schema = { '.tabledesc/.tableinfo.1': tableInfo({ NEW_VERSION_BEHAVIOR: 'true' }) }
    const parent = {
      [`${PARENT}/.regioninfo`]: regionInfo(1, '', ''),
      [`${PARENT}/f/01`]: [{ row: 'z', type: CellType.Delete }],
    }
    const daughter = { [`${LOW}/.regioninfo`]: regionInfo(2, '', 'm') }
    await expect(load(db, { ...schema, ...parent, ...daughter })).rejects.toThrow(
      'some of its regions',
    )
    await expect(load(db, parent)).rejects.toThrow('without its .tabledesc')
    await expect(load(db, { ...schema, ...parent })).rejects.toThrow('major_compact')
  })
})

test.for([
  ['nothing', {}, /no HFiles in \/in/],
  ['a text file', { 'f/notes.txt': Buffer.from('hello') }, /notes.txt.*not an HFile/],
  [
    'an unknown family',
    { 'g/1': [{ row: 'z', family: 'g' }], 'f/1': [{ row: 'a' }] },
    /family 'g' does not exist/,
  ],
  ['several tables', { 'orders/f/1': [{ row: 'a' }] }, /folder of one table/],
  ["a store's own folder", { 'r/.manifest/1': Buffer.of(1) }, /belongs to a Windrow store/],
  [
    'two families in a file',
    { '1': [{ row: 'a' }, { row: 'b', family: 'g' }] },
    /in an HFile of family f/,
  ],
  ['a link', { 'f/t=0a-0b': Buffer.alloc(0) }, /only refers to a file/],
  ['unflushed writes', { 'r/recovered.edits/0012': Buffer.of(1) }, /in no HFile/],
  [
    'a label',
    { 'f/1': [{ row: 'a' }, { row: 'b', tags: Buffer.of(0, 2, 2, 1) }] },
    /row 'b' has a visibility label/,
  ],
  ['a MOB', { 'f/1': [{ row: 'b', tags: Buffer.of(0, 1, 5) }] }, /MOB/],
  ['an undated cell', { 'f/1': [{ row: 'b', timestamp: 2n ** 63n - 1n }] }, /timestamp/],
  ['a huge cell', { 'f/1': [{ row: 'b', value: Buffer.alloc(11 << 20) }] }, /over 10 MiB/],
] as const)('a folder with %s is refused by name', async ([, files, message]) => {
  const store = await TestStore.withTable()
  await expect(load(store.db, files)).rejects.toThrow(message)
  expect(await cellsOf(store.table)).toEqual([])
})

test('a damaged file leaves its region as it was, and no file behind', async () => {
  const store = await TestStore.withTable({ splits: [numberedRow(1000)] })
  const bytes = await write(numberedCells(10_000))
  bytes[Math.floor(bytes.length * 0.9)]! ^= 1
  await expect(load(store.db, { 'f/1': bytes })).rejects.toMatchObject({ code: 'CORRUPT' })
  expect(await store.table.count()).toBe(1000)
  expect(hfilesIn(store.fs)).toHaveLength(1)
})

test.for([
  [['b', 'a'], /'a' is out of order/],
  [['a', 'n'], /'n' of a load lies outside/],
  [['a', 'g/a', 'b'], /must come together/],
] as const)('a region refuses a load of %j', async ([rows, message]) => {
  const { table } = await TestStore.withTable({ families: { f: {}, g: {} }, splits: ['m'] })
  const cells = rows.map((row) => makeCell(row === 'g/a' ? { row: 'a', family: 'g' } : { row }))
  const loading = table.load(async (_, sink) => {
    for (const cell of cells) await sink.add(cell)
  }, undefined)
  await expect(loading).rejects.toThrow(message)
  expect(await table.count()).toBe(0)
})

test('a read-only table takes no load', async () => {
  const store = await TestStore.withTable({ readOnly: true })
  await expect(load(store.db, { '1': [{ row: 'a' }] })).rejects.toMatchObject({
    code: 'TABLE_READ_ONLY',
  })
})

test('a loss of power at any call leaves each region with all of its share or none', async () => {
  const random = seededRandom(1)
  const store = await TestStore.withTable({ families: { f: {}, g: {} }, splits: ['m'] })
  await store.table.put('a', { 'f:earlier': '' })
  const files = (family: string) => ['a', 'b', 'x', 'y'].map((row) => ({ row, family }))
  const disks: MemoryFileSystem[] = []
  store.fs.intercept = () => void disks.push(store.fs.afterPowerLoss(random))
  await load(store.db, { 'f/1': files('f'), 'g/1': files('g') })
  store.fs.intercept = undefined
  disks.push(store.fs.afterPowerLoss(random))
  const counts: number[] = []
  for (const fs of disks) {
    const db = await open(ROOT, { fs })
    counts.push((await cellsOf(db.table('t'))).length)
    await db.close()
  }
  expect(new Set(counts)).toEqual(new Set([1, 5, 9]))
  expect(counts.at(-1)).toBe(9)
})

/** Loads a table while a counter is incremented, and each kind of upkeep runs. */
async function expectLoadUnderUpkeep(db: Database, upkeep: (() => Promise<unknown>)[]) {
  const table = db.table('t')
  let isLoading = true
  const loading = load(db, { 'f/1': await write(numberedCells(20_000)) }).finally(
    () => (isLoading = false),
  )
  let count = 0n
  const increment = async () => {
    while (isLoading) {
      await table.increment(numberedRow(7), 'f:count')
      count++
    }
  }
  const keepUp = async () => {
    for (const step of upkeep) await step()
  }
  const [summary] = await Promise.all([loading, increment(), keepUp()])
  expect(summary.cellCount).toBe(20_000)
  expect(await table.count({ columns: ['f:q'] })).toBe(20_000)
  expect((await table.get(numberedRow(7)))?.counter('f:count')).toBe(count)
}

test.for(seeds(6))(
  'splits, merges and sweeps beside a load lose nothing (seed %i)',
  async (seed) => {
    const random = seededRandom(seed)
    const store = await TestStore.withTable({ families: { f: { versions: 1 } } })
    store.fs.intercept = () => (random.chance(0.3) ? new Promise(setImmediate) : undefined)
    const steps = [
      () => store.table.split(numberedRow(random.int(20_000))),
      () => store.table.compact({ major: true }),
      async () => {
        const ids = (await store.table.regions()).map(({ id }) => id)
        if (ids.length > 1) await store.table.merge(ids.slice(-2))
      },
    ]
    await expectLoadUnderUpkeep(
      store.db,
      Array.from({ length: 8 }, () => random.pick(steps)),
    )
    await store.crash()
    expect(await store.table.count()).toBe(20_000)
  },
)

test('a load that its caller walks away from is given up', async () => {
  const store = await TestStore.withTable()
  const stuck = new AbortController()
  const walkAway = store.table.load(async (_, sink) => {
    for (const cell of numberedCells(10_000)) await sink.add(cell)
    await new Promise(() => {})
  }, stuck.signal)
  await vi.waitFor(() => expect(hfilesIn(store.fs)).toHaveLength(1))
  await vi.waitFor(async () => {
    for (let i = 0; i < 100; i++) store.clock.tick()
    expect(hfilesIn(store.fs)).toEqual([])
  })
  stuck.abort()
  await expect(walkAway).rejects.toThrow(/aborted/)
})

test.skipIf(!hasZooKeeper)('a cluster takes a load while its regions move and split', async () => {
  const { db, stop } = await startCluster(1, 2)
  try {
    const table = await db.createTable('t', { families: { f: { versions: 1 } } })
    const move = async () => table.move((await table.regions())[0]!.id)
    await expectLoadUnderUpkeep(db, [move, () => table.split(numberedRow(9000)), move])
  } finally {
    await stop()
  }
})
