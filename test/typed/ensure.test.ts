import { beforeEach, expect, test, vi } from 'vitest'
import { type Database, defineTable, t } from '../../src/index.js'
import { connect, serve } from '../rpc/served.js'
import { TestStore } from '../support/store.js'
import { pages } from './schemas.js'

const FIRST = { key: [t.string], families: { f: { a: t.string }, m: t.map(t.int) } } as const
const ensure = (db: Database, changes: object = {}) =>
  db.ensure(defineTable('t', { ...FIRST, ...changes }))
const familyF = async (db: Database) => (await db.describeTable('t')).families[0]!

const warn = vi.spyOn(process, 'emitWarning').mockReturnValue()
beforeEach(() => void warn.mockClear())

test('the names of the codecs are stored with the table', async () => {
  const { db } = await TestStore.open()
  await db.ensure(pages)
  expect(await db.describeTable('pages')).toMatchObject({
    attributes: { 'windrow.key': 'reversedHost, string' },
    families: [
      {
        versions: Infinity,
        attributes: { 'windrow.qualifiers': 'string', 'windrow.values': 'string' },
      },
      { attributes: { 'windrow.field.hits': 'counter', 'windrow.field.rank': 'float64' } },
    ],
  })
})

test('additions are applied, and the older schema goes on working', async () => {
  const { db } = await TestStore.open()
  const settings = { versions: 2, ttl: { days: 1 }, compression: 'gz' }
  const older = await ensure(db, settings)
  const families = { f: { a: t.string, b: t.date }, g: { c: t.int } }
  const newer = await db.ensure(
    defineTable('t', { ...FIRST, families, versions: 5, compression: 'lz4' }),
  )
  await newer.put(['r'], { f: { a: 'a', b: new Date() }, g: { c: 1 } })
  await newer.put(['new'], { g: { c: 1 } })
  const altered = await db.describeTable('t')
  expect(altered.families[0]).toMatchObject({
    versions: 5,
    ttlSeconds: Infinity,
    compression: 'lz4',
  })

  const restarted = await ensure(db, settings)
  expect(await db.describeTable('t')).toEqual(altered)
  expect(await older.get(['new'])).toBeUndefined()
  expect(await older.scan().count()).toBe(1)
  for (const table of [older, restarted])
    expect(await table.get(['r'])).toStrictEqual({ key: ['r'], f: { a: 'a' }, m: new Map() })
})

test.each([
  [{ key: [t.string, t.int] }, "the key from 'string' to 'string, int64'"],
  [{ key: [t.string.desc()] }, "the key from 'string' to 'string desc'"],
  [{ key: [t.salted(4), t.string] }, "the key from 'string' to 'salted(4), string'"],
  [{ families: { f: { a: t.int }, added: { a: t.int } } }, "column 'f:a' from 'string' to 'int64'"],
  [{ families: { f: t.map(t.string) } }, "family 'f' from named fields to a map"],
  [{ families: { m: { a: t.int } } }, "family 'm' from a map to named fields"],
  [{ families: { m: t.map(t.number) } }, "the values of family 'm' from 'int64' to 'float64'"],
  [{ families: { m: t.map(t.int, { qualifier: t.date }) } }, "the qualifiers of family 'm'"],
  [{ versions: 1 }, "versions of family 'f' from 3 to 1, which drops data"],
  [{ ttl: { hours: 1 } }, "ttlSeconds of family 'm' from Infinity to 3600, which drops data"],
  [{ newVersionBehavior: false }, "newVersionBehavior of family 'f' from true to false"],
])('a destructive change is refused by name: %#', async (changes, message) => {
  const { db } = await TestStore.open()
  await ensure(db)
  const before = await db.describeTable('t')
  await expect(ensure(db, changes)).rejects.toMatchObject({
    code: 'SCHEMA_MISMATCH',
    message: expect.stringContaining(message),
  })
  expect(await db.describeTable('t')).toEqual(before)
})

test('alterTable shortens a TTL, and a table never keeps less than a schema asks', async () => {
  const { db } = await TestStore.open()
  const ttlAfter = async (settings: object) => {
    await ensure(db, { families: { f: FIRST.families.f }, ...settings })
    return (await familyF(db)).ttlSeconds
  }
  await ttlAfter({ ttl: { seconds: 90 } })
  await db.alterTable('t', { families: { f: { ttlSeconds: 30 } } })
  expect(await ttlAfter({ ttl: { seconds: 30 } })).toBe(30)
  expect(await ttlAfter({ ttl: { seconds: 90 } })).toBe(90)
  expect(await ttlAfter({})).toBe(Infinity)
  expect(warn).not.toHaveBeenCalled()
  expect(await ttlAfter({ ttl: { seconds: 30 } })).toBe(Infinity)
  expect(warn.mock.calls).toEqual([
    [expect.stringContaining("did not change ttlSeconds of family 'f'")],
  ])
})

test('a table that was made without a schema takes one, and keeps its settings', async () => {
  const { db } = await TestStore.withTable({ families: { f: { ttlSeconds: 60, versions: 9 } } })
  await db.table('t').put('r', { 'f:a': 'old' })
  await ensure(db)
  expect((await (await ensure(db)).get(['r']))?.f.a).toBe('old')
  expect(await familyF(db)).toMatchObject({ ttlSeconds: 60, versions: 9 })
})

test('a token that may only write can ensure a schema that is in place', async () => {
  const { url, store, tokens } = await serve({ requireToken: true })
  const named = (changes: object) => defineTable('own', { ...FIRST, ...changes })
  await store.db.ensure(named({}))
  const token = await tokens.create('app', [{ right: 'write', scope: 'own' }])
  const db = await connect(url, { token })
  const table = await db.ensure(named({ versions: 3 }))
  await table.put(['r'], { f: { a: 'a' } })
  await expect(db.ensure(named({ versions: 4 }))).rejects.toMatchObject({ code: 'FORBIDDEN' })
})

test('a schema from another copy of the module works, as after a hot reload', async () => {
  const { db } = await TestStore.open()
  vi.resetModules()
  const reloaded = await import('./schemas.js')
  expect(reloaded.pages.key[0]).not.toBe(t.reversedHost)
  await (await db.ensure(pages)).put(['a.org', '/'], { meta: { hits: 1 } })
  expect(await (await db.ensure(reloaded.pages)).increment(['a.org', '/'], 'meta:hits')).toBe(2)
})

test.each([
  [{ key: [] }, 'key must not be empty'],
  [{ key: t.string }, 'key must be an array'],
  [{ key: [t.counter] }, "The type of the key's part 1 must be one for keys"],
  [{ key: [t.salted(1000), t.int] }, 'buckets must be an integer from 2 to 256'],
  [{ families: {} }, 'at least one column family'],
  [{ families: { f: t.string } }, "family 'f' must name its fields, or be a t.map()"],
  [{ families: { f: { a: t.json } } }, "The type of 'f:a' must be one for values"],
  [{ families: { f: { a: t.json(undefined as never) } } }, 'must be a Standard Schema'],
  [{ families: { key: { a: t.int } } }, "cannot have a family named 'key'"],
  [{ families: { f: t.map(t.int, { version: 1 } as never) } }, "Unknown option 'version'"],
  [{ tll: { days: 1 } }, "Unknown option 'tll'"],
  [{ ttl: { months: 1 } }, "Unknown option 'months'"],
  [{ versions: 0 }, "versions of family 'f' must be an integer"],
])('a wrong schema makes no table: %#', async (changes, message) => {
  const { db } = await TestStore.open()
  await expect(ensure(db, changes)).rejects.toThrow(message)
  expect(await db.listTables()).toEqual([])
})
