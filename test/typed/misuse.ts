/* oxlint-disable no-unused-expressions */
// types.test.ts compiles this file, which never runs. Each expected error must be there.
import { expectTypeOf } from 'vitest'
import {
  type Database,
  defineTable,
  type KeyOf,
  type RowOf,
  t,
  type TypedTable,
} from '../../src/index.js'
import { events, pages } from './schemas.js'

declare const db: Database
const site: TypedTable<typeof pages> = await db.ensure(pages)
const log = await db.ensure(events)
const home = ['example.org', '/'] as const
const now = new Date()

/* Schemas */

const f = { f: { v: t.string } }
// @ts-expect-error -- a key has a part
defineTable('t', { key: [], families: f })
// @ts-expect-error -- a counter is no part of a key
defineTable('t', { key: [t.counter], families: f })
// @ts-expect-error -- the salt comes first
defineTable('t', { key: [t.string, t.salted(4)], families: f })
// @ts-expect-error -- values have no direction
defineTable('t', { key: [t.string], families: { f: { v: t.date.desc() } } })
// @ts-expect-error -- a family is not a value
defineTable('t', { key: [t.string], families: { f: t.string } })
// @ts-expect-error -- a row's key has that name
defineTable('t', { key: [t.string], families: { key: { v: t.string } } })
// @ts-expect-error -- a split is the start of a key
defineTable('t', { key: [t.string], families: f, splits: [[1]] })
// @ts-expect-error -- a TTL has a unit
defineTable('t', { key: [t.string], families: f, ttl: 30 })
// @ts-expect-error -- no such setting
defineTable('t', { key: [t.string], families: f, version: 3 })

const salted = defineTable('t', {
  key: [t.salted(4), t.date, t.bigint],
  families: { f: t.family({ n: t.bigCounter, tags: t.json<string[]>() }, { versions: 1 }) },
})
expectTypeOf<KeyOf<typeof salted>>().toEqualTypeOf<readonly [Date, bigint]>()
expectTypeOf<RowOf<typeof salted>['f']>().toEqualTypeOf<{ n?: bigint; tags?: string[] }>()

const loose = defineTable('t', { key: [t.string], families: { f: { v: t.json() } } })
await (await db.ensure(loose)).put(['r'], { f: { v: { list: [1, null] } } })
// @ts-expect-error -- a Date would not come back as one
await (await db.ensure(loose)).put(['r'], { f: { v: now } })

/* Reads */

const whole = (await site.get(home))!
expectTypeOf(whole.key).toEqualTypeOf<[string, string]>()
expectTypeOf(whole.meta.title).toEqualTypeOf<string | undefined>()
expectTypeOf(whole.meta.fetched).toEqualTypeOf<Date | undefined>()
expectTypeOf(whole.anchor).toEqualTypeOf<Map<string, string>>()

const meta = (await site.get(home, { select: ['meta'] }))!
meta.meta.hits
// @ts-expect-error -- not selected
meta.anchor
const title = (await site.get(home, { select: ['meta:title', ['anchor', 'a']] }))!
expectTypeOf(title.meta).toEqualTypeOf<{ title?: string }>()
expectTypeOf(title.anchor).toEqualTypeOf<Map<string, string>>()
// @ts-expect-error -- a row may be missing
;(await site.get(home)).meta
// @ts-expect-error -- no such family
await site.get(home, { select: ['metta'] })
// @ts-expect-error -- a part is missing
await site.get(['example.org'])
// @ts-expect-error -- the parts are swapped
await log.get([now, 'ada'])

const { items } = await log.scan({ prefix: ['ada'], select: ['e'] }).page(50)
expectTypeOf(items[0]!.e.body).toEqualTypeOf<{ kind: 'like' | 'post'; score: number } | undefined>()
// @ts-expect-error -- not selected
items[0]!.seen
// @ts-expect-error -- a prefix starts at the first part
log.scan({ prefix: [now] })
// @ts-expect-error -- an empty list is not everything
log.scan({ prefix: [] })

for await (const cell of site.cells(home, 'meta'))
  if (cell.qualifier === 'fetched') expectTypeOf(cell.value).toEqualTypeOf<Date>()
for await (const cell of log.cells(['ada', now], 'seen', { start: 7 }))
  expectTypeOf(cell.qualifier).toEqualTypeOf<number>()
// @ts-expect-error -- the qualifiers are numbers
log.cells(['ada', now], 'seen', { start: '7' })
for await (const { value } of site.versions(home, ['anchor', 'a']))
  expectTypeOf(value).toEqualTypeOf<string>()
// @ts-expect-error -- a family is no column
site.versions(home, 'meta')

/* Writes */

await site.put(home, { meta: { title: 'Home' }, anchor: { a: 'b' } }, { ttl: { hours: 1 } })
await log.put(['ada', now], { e: { body: { kind: 'like' } }, seen: new Map([[1, 2]]) })
// @ts-expect-error -- the wrong type
await site.put(home, { meta: { title: 7 } })
// @ts-expect-error -- no such field
await site.put(home, { meta: { titel: 'Home' } })
// @ts-expect-error -- no such family
await site.put(home, { metta: { title: 'Home' } })
// @ts-expect-error -- the wrong type in a map
await site.put(home, { anchor: new Map([['a', 7]]) })
// @ts-expect-error -- the validator's type
await log.put(['ada', now], { e: { body: { kind: 'hate' } } })
// @ts-expect-error -- an object's keys are not numbers
await log.put(['ada', now], { seen: { 1: 2 } })
// @ts-expect-error -- the wrong type in a batch
await site.putMany([{ key: home, values: { meta: { fetched: 'today' } } }])

expectTypeOf(await site.increment(home, 'meta:hits')).toEqualTypeOf<number>()
expectTypeOf(await log.increment(['ada', now], ['seen', 1])).toEqualTypeOf<number>()
// @ts-expect-error -- not a counter
await site.increment(home, 'meta:rank')
// @ts-expect-error -- not a counter
await site.mutate(home, [{ increment: 'meta:title' }])
expectTypeOf(await site.append(home, 'meta:title', '!')).toEqualTypeOf<string>()
// @ts-expect-error -- not text
await site.append(home, 'meta:fetched', now)
// @ts-expect-error -- no such field
await site.delete(home, { columns: ['meta:titel'] })

const steps = [{ increment: 'meta:hits' }, { append: 'meta:title', value: '!' }] as const
await site.checkAndMutate(home, { column: 'meta:fetched', op: '<', value: now }, steps)
// @ts-expect-error -- another column's type
await site.checkAndMutate(home, { column: 'meta:title', value: now }, steps)
const like = { kind: 'like' } as const
// @ts-expect-error -- JSON has no order
await log.checkAndMutate(['ada', now], { column: 'e:body', op: '<', value: like }, [{ delete: {} }])
