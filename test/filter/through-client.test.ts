import assert from 'node:assert'
import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { type CellOfRow, type Filter, filters, type Row, type Table } from '../../src/index.js'
import { seededRandom } from '../support/random.js'
import { TestStore } from '../support/store.js'
import { bytesOf, type PlainCell, textOf } from './driver.js'
import { expectedCells } from './oracle.js'
import { FAMILIES, randomFilter, randomRows } from './random-filters.js'

/* Random filters on the real engine, which seeks, crosses regions and resumes, against the oracle. */

const TABLES = Number(process.env.FILTER_TABLES ?? 12)
const families = Object.fromEntries(
  FAMILIES.map((family) => [family, { versions: 'all', blockSizeBytes: 1024 } as const]),
)

function plain({ row, family, qualifier, timestamp, value }: CellOfRow): PlainCell {
  return { row: textOf(row), family, qualifier: textOf(qualifier), timestamp, value: textOf(value) }
}

const cellsOf = (row: Row | undefined) =>
  row?.cells.map((cell) => plain(Object.assign(cell, { row: row.key }))) ?? []

function write(table: Table, cells: PlainCell[]) {
  const puts = cells.map(({ row, family, qualifier, timestamp, value }) => ({
    row: bytesOf(row),
    cells: [{ family, qualifier: bytesOf(qualifier), timestamp, value: bytesOf(value) }],
  }))
  return table.putMany(puts)
}

/** Rule 3: a filter sees only as many versions as the read asks for. */
function newest(cells: PlainCell[], versions: number) {
  return cells.filter((cell, i) => {
    const above = cells[i - versions]
    return above?.family !== cell.family || above.qualifier !== cell.qualifier
  })
}

/** Asks for the same rows in each way that the client has. */
async function expectOracle(
  table: Table,
  rows: PlainCell[][],
  options: { filter: Filter; reversed: boolean; versions: number; limit?: number },
) {
  const { filter, reversed, versions, limit = Infinity } = options
  const seen = rows.map((cells) => newest(cells, versions))
  const passing = expectedCells(filter, seen, reversed)
  const keys = [...new Set(passing.map(({ row }) => row))].slice(0, limit)
  const expected = passing.filter(({ row }) => keys.includes(row))
  const [first] = seen
  const key = bytesOf(first![0]!.row)
  const alone = expectedCells(filter, [first!], false)

  const streamed: PlainCell[] = []
  for await (const cell of table.scan(options).cells()) streamed.push(plain(cell))
  const keysOnly = await table.scan({ ...options, keysOnly: true }).toArray()
  const ways = {
    scan: [(await table.scan(options).toArray()).flatMap(cellsOf), expected],
    cells: [streamed, expected],
    keysOnly: [keysOnly.map((row) => textOf(row.key)), keys],
    count: [await table.count(options), keys.length],
    get: [cellsOf(await table.get(key, { filter, versions })), alone],
    exists: [await table.exists(key, { filter, versions }), alone.length > 0],
  }
  for (const [way, [actual, wanted]] of Object.entries(ways)) {
    assert.deepStrictEqual(actual, wanted, `${way} of ${inspect(options, { depth: 9 })}`)
  }
  return expected.length
}

test('over many regions, files and batches', async () => {
  let telling = 0
  for (let seed = 1; seed <= TABLES; seed++) {
    const random = seededRandom(seed)
    // Large values end the first batches after a row or two.
    const padding = seed % 3 === 0 ? '.'.repeat(10_000) : ''
    const rows = randomRows(random, 30).map((cells) =>
      cells.map((cell) => (cell.value === 'b' ? { ...cell, value: `b${padding}` } : cell)),
    )
    const { table } = await TestStore.withTable({ families })
    const layers = rows.flat().map(() => random.int(3))
    for (let layer = 0; layer < 3; layer++) {
      await table.flush()
      const cells = rows.flat().filter((_, i) => layers[i] === layer)
      if (cells.length > 0) await write(table, cells)
      if (layer !== 1) continue
      for (const [first] of rows) if (random.chance(0.3)) await table.split(bytesOf(first!.row))
    }
    for (let i = 0; i < 30; i++) {
      const found = await expectOracle(table, rows, {
        filter: randomFilter(random),
        reversed: random.chance(0.4),
        versions: random.pick([1, 2, 4]),
        limit: random.chance(0.2) ? 1 + random.int(4) : undefined,
      })
      if (found > 0) telling++
    }
  }
  expect(telling).toBeGreaterThan(TABLES * 10)
}, 600_000)

test('on rows over 1 MiB, which cells() gets in parts', async () => {
  const random = seededRandom(1)
  const cellsIn = (row: string) =>
    FAMILIES.flatMap((family) =>
      ['', 'a', 'ab', 'b'].flatMap((qualifier) =>
        [2n ** 62n, 5n].map((timestamp) => {
          const value = random.pick(['a', 'b']).repeat(100_000)
          return { row, family, qualifier, timestamp, value }
        }),
      ),
    )
  const rows = ['a', 'ab', 'b'].map(cellsIn)
  const { table } = await TestStore.withTable({ families, splits: ['b'] })
  await write(table, rows.flat())
  await table.flush()
  const remembering = [
    filters.columnPagination(11, 1),
    filters.and(filters.page(2), filters.columnPagination(12, 'a')),
    filters.or(filters.firstKeyOnly(), filters.prefix('a')),
    filters.or(filters.page(1), filters.timestamps([5n])),
    filters.while(filters.family('<', 'g')),
    filters.singleColumnValue('g', 'b', '<', 'b'),
  ]
  for (const filter of remembering) {
    for (const reversed of [false, true]) {
      expect(await expectOracle(table, rows, { filter, reversed, versions: 2 })).toBeGreaterThan(10)
    }
  }
})
