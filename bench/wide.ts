import assert from 'node:assert/strict'
import { type Database, filters, open, type Table } from 'windrow'
import { callRate, inTemporaryFolder, keyOf, rounded, seconds } from './support.js'

/* Shapes that YCSB lacks: a very wide row, deep versions, a hot counter, and counting. */

const MILLION = 1_000_000
const BATCH = 10_000

async function fill(count: number, write: (numbers: number[]) => Promise<void>): Promise<void> {
  for (let first = 0; first < count; first += BATCH) {
    await write(Array.from({ length: BATCH }, (_, i) => first + i))
  }
}

const any = (count: number): number => Math.floor(Math.random() * count)
const qualifierOf = (i: number): string => `column${String(i).padStart(7, '0')}`

/** Calls a second, with the cells in the MemStore and then in a cached file. */
async function inBothPlaces(table: Table, call: () => Promise<void>): Promise<object> {
  const unflushed = rounded(await callRate(1, 1, call))
  await table.compact({ major: true })
  await callRate(1, 1, call)
  return { 'as written': unflushed, compacted: rounded(await callRate(1, 1, call)) }
}

async function wideRow(db: Database, name: string): Promise<Table> {
  const table = await db.createTable(name, { families: { f: {} } })
  await fill(MILLION, (numbers) =>
    table.put(
      'r',
      numbers.map((i) => ({ family: 'f', qualifier: qualifierOf(i), value: 'value' })),
    ),
  )
  return table
}

export function run(): Promise<void> {
  return inTemporaryFolder(async (folder) => {
    const db = await open(folder)
    const lines: Record<string, object> = {}

    const wide = await wideRow(db, 'column')
    lines['one column of a million'] = await inBothPlaces(wide, async () => {
      assert(await wide.get('r', { columns: [`f:${qualifierOf(any(MILLION))}`] }))
    })
    const paged = await wideRow(db, 'page')
    lines['a page of 100 of those columns'] = await inBothPlaces(paged, async () => {
      const filter = filters.columnPagination(100, qualifierOf(any(MILLION - 100)))
      assert.equal((await paged.get('r', { filter }))!.cells.length, 100)
    })

    const deep = await db.createTable('deep', { families: { f: { versions: 'all' } } })
    await fill(MILLION, (numbers) =>
      deep.put(
        'r',
        numbers.map((timestamp) => ({ family: 'f', qualifier: 'q', value: '', timestamp })),
      ),
    )
    lines['one version of a million'] = await inBothPlaces(deep, async () => {
      assert(await deep.get('r', { timestamp: any(MILLION) }))
    })

    const small = await db.createTable('small', { families: { f: {} } })
    await fill(5 * MILLION, (numbers) =>
      small.putMany(numbers.map((i) => ({ row: keyOf(i), cells: { 'f:v': 'value' } }))),
    )
    const countRate = async (): Promise<number> => {
      await small.count()
      return rounded(
        (5 * MILLION) / (await seconds(async () => assert.equal(await small.count(), 5 * MILLION))),
      )
    }
    const asWritten = await countRate()
    await small.compact({ major: true })
    lines['count, in rows'] = { 'as written': asWritten, compacted: await countRate() }

    const hot = rounded(await callRate(64, 2, () => small.increment('hot', 'f:n')))
    lines['increment of one cell, 64 callers'] = { 'as written': hot }
    console.log('\nCalls a second')
    console.table(lines)
    await db.close()
  })
}
