import { expect, test } from 'vitest'
import { encodeCursor } from '../../src/client/typed/cursor.js'
import { defineTable, t } from '../../src/index.js'
import { TestStore } from '../support/store.js'
import { pages } from './schemas.js'
import { allPages } from './support.js'

const home = ['example.org', '/'] as const
const notes = defineTable('notes', { key: [t.string, t.int], families: { f: { v: t.int } } })

async function openSite() {
  return (await TestStore.open()).db.ensure(pages)
}

async function openNotes() {
  const table = await (await TestStore.open()).db.ensure(notes)
  for (const user of ['ada', 'bob', 'cy'])
    for (const v of [1, 2, 3]) await table.put([user, v], { f: { v } })
  return table
}

test('a cursor goes on from its place, whatever was written meanwhile', async () => {
  const table = await openNotes()
  const first = await table.scan({ prefix: ['bob'] }).page(2, null)
  await table.delete(['bob', 2])
  await table.put(['bob', 0], { f: { v: 0 } })
  expect(await table.scan({ prefix: ['bob'] }).page(2, first.next)).toEqual({
    items: [{ key: ['bob', 3], f: { v: 3 } }],
    next: undefined,
  })
})

test("a cursor that is damaged, or another listing's, is refused", async () => {
  const table = await openNotes()
  const bobs = table.scan({ prefix: ['bob'] })
  const next = (await bobs.page(1)).next!
  const changed = next
    .split('')
    .map((c, i) => next.slice(0, i) + (c === 'A' ? 'B' : 'A') + next.slice(i + 1))
  const others = [
    (await table.scan({ prefix: ['ada'] }).page(1)).next,
    (await table.scan({ prefix: ['bob'], reversed: true }).page(1)).next,
  ]
  for (const cursor of [...changed, ...others, next.slice(0, -1), `${next}=`, 'A', '%', 7, [next]])
    await expect(bobs.page(1, cursor as string)).rejects.toThrow('is not a cursor of this listing')
})

test.each([false, true])(
  'a cursor with a right checksum stays in range, reversed: %s',
  async (reversed) => {
    const table = await openNotes()
    const listing = table.scan({ prefix: ['bob'], reversed })
    const scope = [`${reversed ? 'reversed' : 'rows'} notes`, 'bob\0']
    const counts = []
    for (const position of ['', 'ada', 'bob\0', 'cy', 'z'.repeat(40_000)]) {
      const { items } = await listing.page(9, encodeCursor(scope, Buffer.from(position)))
      expect(items.filter(({ key }) => key[0] !== 'bob')).toEqual([])
      counts.push(items.length)
    }
    expect(counts).toEqual(reversed ? [0, 0, 0, 3, 3] : [3, 3, 3, 0, 0])
  },
)

test('so do cursors over columns and versions', async () => {
  const site = await openSite()
  for (const timestamp of [1, 2, 3])
    await site.put(home, { anchor: { a: '', b: '', c: '' } }, { timestamp })
  const row = site.rowKey(home)
  const columns = site.cells(home, 'anchor', { startsWith: 'b' })
  const before = encodeCursor(['columns pages anchor:', row], Buffer.alloc(0))
  expect((await columns.page(9, before)).items).toMatchObject([{ qualifier: 'b' }])

  const versions = site.versions(home, ['anchor', 'a'], { timeRange: [2, 3] })
  const at = (hex: string) =>
    encodeCursor(['versions pages anchor:', 'a', row], Buffer.from(hex, 'hex'))
  expect((await versions.page(9, at('7fffffffffffffff'))).items).toMatchObject([{ timestamp: 2n }])
  expect((await versions.page(9, at('ffffffffffffffff'))).items).toEqual([])
  await expect(versions.page(9, at('00'))).rejects.toThrow('is not a cursor')
})

test('the columns of a row that is fetched in parts', async () => {
  const site = await openSite()
  const names = Array.from({ length: 2500 }, (_, i) => String(i).padStart(4, '0'))
  for (const value of ['old', 'v'.repeat(1000)])
    await site.put(home, {
      anchor: new Map(names.map((name) => [name, value])),
      meta: { title: '' },
    })
  await site.put(['example.org', '/\0'], { anchor: { next: 'row' } })
  const namesOf = (cells: { qualifier: string }[]) => cells.map((cell) => cell.qualifier)

  const all = site.cells(home, 'anchor')
  expect(namesOf(await all.toArray())).toEqual(names)
  expect(namesOf(await allPages(all, 1200))).toEqual(names)
  expect(await all.count()).toBe(2500)
  const some = site.cells(home, 'anchor', { startsWith: '01', start: '0150', includeStart: false })
  expect(namesOf(await allPages(some, 7))).toEqual(names.slice(151, 200))
  const first = site.cells(home, 'anchor', { stop: '0003', includeStop: true, limit: 9 })
  expect([namesOf(await first.toArray()), await first.count()]).toEqual([names.slice(0, 4), 4])
  expect(await site.cells(home, 'anchor', { limit: 1500 }).count()).toBe(1500)
  expect(await site.cells(home, 'anchor', { stop: '' }).count()).toBe(0)
})

test("a family's fields are listed without those of a newer schema", async () => {
  const site = await openSite()
  await site.put(home, { meta: { title: 'Home', rank: 1 } }, { timestamp: 5 })
  await site.bytes.put(site.rowKey(home), { 'meta:added': 'later' })
  expect(await allPages(site.cells(home, 'meta'), 1)).toEqual([
    { qualifier: 'rank', timestamp: 5n, value: 1 },
    { qualifier: 'title', timestamp: 5n, value: 'Home' },
  ])
})

test('versions are written, listed, read as of a time, and deleted one by one', async () => {
  const site = await openSite()
  const stamps = [2n ** 63n - 2n, 2n ** 53n + 1n, 2n ** 53n, 20n, 10n, 0n]
  for (const timestamp of stamps)
    await site.put(home, { anchor: { a: `${timestamp}` } }, { timestamp })
  const column = ['anchor', 'a'] as const
  const versions = site.versions(home, column)
  for (const size of [1, 4])
    expect(await allPages(versions, size)).toEqual(
      stamps.map((timestamp) => ({ timestamp, value: `${timestamp}` })),
    )
  expect(await site.versions(home, column, { timeRange: [10, 21] }).count()).toBe(2)
  expect(await site.versions(home, column, { limit: 3 }).toArray()).toHaveLength(3)
  expect((await site.get(home, { timeRange: [0, 20] }))?.anchor.get('a')).toBe('10')

  await site.delete(home, { columns: [column], version: 2n ** 53n })
  await site.deleteMany([{ key: home, columns: [column], upTo: 10 }])
  await site.mutate(home, [{ delete: { columns: [column], version: 'latest' } }])
  expect((await versions.toArray()).map(({ timestamp }) => timestamp)).toEqual([
    2n ** 53n + 1n,
    20n,
  ])
})
