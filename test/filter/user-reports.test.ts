import { expect, test } from 'vitest'
import { filters, type GetOptions } from '../../src/index.js'
import { keysOf, TestStore, text, valuesOf } from '../support/store.js'

/* Mistakes that users have met in such stores, tried through the client in every state of a table. */

test('an empty AND gives the same rows as the range alone', async () => {
  const store = await TestStore.withTable()
  for (const row of 'abcde') await store.table.put(row, { 'f:q': row })
  await store.expectInEveryState(async (table) => {
    const scan = table.scan({ startRow: 'b', stopRow: 'e', filter: filters.and() })
    expect(await keysOf(scan)).toEqual(['b', 'c', 'd'])
  })
})

test('SingleColumnValueFilter passes rows without its column, and refuses a misspelt family', async () => {
  const store = await TestStore.withTable()
  await store.table.put('1', { 'f:owner': 'kim' })
  await store.table.put('2', { 'f:owner': 'lee' })
  await store.table.put('3', { 'f:title': 'stray' })
  await store.expectInEveryState(async (table) => {
    const keys = (args: string) =>
      keysOf(table.scan({ filter: `SingleColumnValueFilter(${args})` }))
    expect(await keys("'f', 'owner', =, 'binary:kim'")).toEqual(['1', '3'])
    expect(await keys("'f', 'owner', =, 'binary:kim', true, true")).toEqual(['1'])

    const filter = filters.or(
      filters.prefix('1'),
      filters.singleColumnValue('ff', 'owner', '=', 'kim'),
    )
    const reads = [
      () => keysOf(table.scan({ filter })),
      () => table.count({ filter }),
      () => table.get('absent', { filter }),
      () => table.checkAndMutate('1', { filter }, [{ delete: {} }]),
    ]
    for (const read of reads) await expect(read()).rejects.toThrow(/family '?ff\b/)
  })
})

test('25 columns with a prefix, of 3 versions each, come in pages of 10, 10 and 5', async () => {
  const store = await TestStore.withTable()
  const wanted = Array.from({ length: 25 }, (_, i) => `p${10 + i}`)
  for (const timestamp of [1, 2, 3]) {
    const cells = ['', 'a', 'o', ...wanted, 'q'].map((name) => [`f:${name}`, `v${timestamp}`])
    await store.table.put('r', Object.fromEntries(cells), { timestamp })
  }
  await store.expectInEveryState(async (table) => {
    for (const first of [0, 10, 20]) {
      const page = wanted.slice(first, first + 10).map((name) => `f:${name}=v3`)
      for (const from of [first, `'${wanted[first]}'`]) {
        const filter = `ColumnPrefixFilter('p') AND ColumnPaginationFilter(10, ${from})`
        expect(valuesOf(await table.get('r', { filter, versions: 3 }))).toEqual(page)
      }
    }
  })
})

test('equality on a packed integer works for all 256 byte values, built or as text', async () => {
  const store = await TestStore.withTable()
  const packed = Array.from({ length: 256 }, (_, byte) => Buffer.of(0, byte, byte, 1))
  await store.table.putMany(packed.map((value, i) => ({ row: `${i}`, cells: { 'f:n': value } })))
  await store.expectInEveryState(async (table) => {
    for (const [i, value] of packed.entries()) {
      const quoted = value.toString('latin1').replaceAll("'", "''")
      const written = Buffer.from(`ValueFilter(=, 'binary:${quoted}')`, 'latin1')
      for (const filter of [written, filters.value('=', value)]) {
        expect(await keysOf(table.scan({ filter }))).toEqual([`${i}`])
      }
    }
  })
})

test.each([
  ['matches no filter', true, []],
  ['matches in a classic family, as in HBase', false, ['old', 'new']],
])('an outdated value %s', async (_title, newVersionBehavior, matchesByDefault) => {
  const store = await TestStore.withTable({ families: { f: { newVersionBehavior } } })
  await store.table.put('r', { 'f:q': 'old' }, { timestamp: 1 })
  await store.table.put('r', { 'f:q': 'new' }, { timestamp: 2 })
  await store.expectInEveryState(async (table) => {
    const tests = [
      filters.value('=', 'old'),
      filters.singleColumnValue('f', 'q', '=', 'old', { latestVersionOnly: false }),
    ]
    const matches = async (options: GetOptions) => {
      const rows = await Promise.all(tests.map((filter) => table.get('r', { ...options, filter })))
      return rows.flatMap((row) => (row ? text(row.cells[0]!.value) : []))
    }
    expect(await matches({})).toEqual(matchesByDefault)
    expect(await matches({ versions: 2 })).toEqual(['old', 'new'])
    expect(await matches({ timeRange: [0, 2] })).toEqual(['old', 'old'])
    // A condition on a column tests its newest value in either kind of family.
    const swap = table.checkAndMutate('r', { column: 'f:q', value: 'old' }, [{ delete: {} }])
    expect(await swap).toBe(false)
  })
})
