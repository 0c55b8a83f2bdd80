import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type Database, defineTable, open, t } from '../../src/index.js'
import { startCluster } from '../support/cluster.js'
import { hasZooKeeper } from '../support/zookeeper.js'
import { events, pages } from './schemas.js'
import { allPages } from './support.js'

interface Running {
  db: Database
  /** Another client, as another process would have. */
  connect(): Promise<Database>
  stop(): Promise<unknown>
}

async function embedded(): Promise<Running> {
  const db = await open('memory:')
  return { db, connect: async () => db, stop: () => db.close() }
}

async function remote(url: string, stopStore: () => Promise<unknown>): Promise<Running> {
  const clients: Database[] = []
  const connect = async () => clients[clients.push(await open(url)) - 1]!
  const stop = () => Promise.all(clients.map((db) => db.close())).then(stopStore)
  return { db: await connect(), connect, stop }
}

async function served() {
  const host = await open('memory:')
  return remote((await host.listen({ port: 0 })).url, () => host.close())
}

async function clustered() {
  const cluster = await startCluster(1, 2)
  return remote(cluster.masters[0]!.url, cluster.stop)
}

describe.for([
  ['embedded', embedded, true],
  ['served', served, true],
  ['in a cluster', clustered, hasZooKeeper],
] as const)('a typed table', ([where, start, canRun]) => {
  describe.skipIf(!canRun)(`${where}`, () => {
    let store: Running
    beforeAll(async () => void (store = await start()))
    afterAll(() => store.stop())
    const clients = (count: number) =>
      Promise.all(Array.from({ length: count }, () => store.connect()))

    test('reads what was written, whole or selected', async () => {
      const site = await store.db.ensure(pages)
      const home = ['example.org', '/'] as const
      const meta = {
        title: 'Hjem 家',
        fetched: new Date(-1),
        rank: 0.25,
        icon: Uint8Array.of(0, 255),
      }
      await site.put(home, { meta, anchor: { 'a:b': 'one', '': 'two' } })
      const anchor = new Map(Object.entries({ '': 'two', 'a:b': 'one' }))
      expect(await site.get(home)).toStrictEqual({ key: home, meta, anchor })
      expect(await site.get(home, { select: ['meta:rank', ['anchor', '']] })).toStrictEqual({
        key: home,
        meta: { rank: 0.25 },
        anchor: new Map([['', 'two']]),
      })
      expect(await site.getMany([['example.org', ''], home], { select: ['anchor'] })).toStrictEqual(
        [undefined, { key: home, anchor }],
      )
      expect(await site.exists(home)).toBe(true)
      expect(await site.exists(home, { select: ['meta:hits'] })).toBe(false)
      await site.delete(home, { columns: ['anchor', 'meta:icon', 'meta:title', 'meta:fetched'] })
      expect(await site.get(home)).toStrictEqual({
        key: home,
        meta: { rank: 0.25 },
        anchor: new Map(),
      })
      await site.deleteMany([home])
      expect(await site.get(home)).toBeUndefined()
    })

    test('counts every increment, and lets one conditional write win', async () => {
      const key = ['example.com', '/'] as const
      const sites = await Promise.all((await clients(4)).map((db) => db.ensure(pages)))
      const counts = await Promise.all(sites.map((site) => site.increment(key, 'meta:hits', 2)))
      expect(counts.toSorted((a, b) => a - b)).toEqual([2, 4, 6, 8])
      const won = await Promise.all(
        sites.map((site) =>
          site.checkAndMutate(key, { column: 'meta:hits', op: '>', value: 0 }, [
            { increment: 'meta:hits', by: -9 },
          ]),
        ),
      )
      expect(won.filter(Boolean)).toHaveLength(1)
      const steps = [{ increment: 'meta:hits' }, { append: 'meta:title', value: 'a' }] as const
      expect((await sites[0]!.mutate(key, steps))?.meta).toEqual({ hits: 0, title: 'a' })
      expect(await sites[0]!.append(key, 'meta:title', 'é')).toBe('aé')
    })

    test('lists rows, columns and versions in pages', async () => {
      const log = await store.db.ensure(events)
      const dates = [4, 3, 2, 1, 0].map((day) => new Date(day * 86_400_000))
      await log.putMany(
        ['ad', 'ada', 'adam', 'zoe'].flatMap((user) =>
          dates.map((date) => ({ key: [user, date], values: { e: { body: { kind: 'like' } } } })),
        ),
      )
      const rows = await allPages(log.scan({ prefix: ['ada'], select: ['e'] }), 2)
      const e = { body: { kind: 'like', score: 0 } }
      expect(rows).toEqual(dates.map((date) => ({ key: ['ada', date], e })))
      expect(await log.scan().count()).toBe(20)

      const key = ['zoe', dates[0]!] as const
      await log.put(key, { seen: new Map([-1, 1, 0].map((n) => [n, 10 * n])) })
      expect(await allPages(log.cells(key, 'seen'), 2)).toMatchObject(
        [1, 0, -1].map((n) => ({ qualifier: n, value: 10 * n })),
      )
      expect(await log.cells(key, 'seen', { start: 0 }).count()).toBe(2)

      await log.increment(key, ['seen', 1])
      await log.increment(key, ['seen', 1])
      const versions = log.versions(key, ['seen', 1])
      expect((await allPages(versions, 2)).map(({ value }) => value)).toEqual([12, 11, 10])
      expect(await versions.count()).toBe(3)
    })

    test('merges the buckets of a salt', async () => {
      const key = [t.salted(3), t.int] as const
      const table = await store.db.ensure(
        defineTable('salted', { key, families: { f: { v: t.int } } }),
      )
      const numbers = Array.from({ length: 40 }, (_, i) => i - 20)
      await table.putMany(numbers.map((v) => ({ key: [v], values: { f: { v } } })))
      expect((await allPages(table.scan(), 7)).map((row) => row.key[0])).toEqual(numbers)
    })

    test('is ensured by many at once, each of which can then write what it added', async () => {
      const grow = async (db: Database, i: number) => {
        for (const round of [1, 2, 3]) {
          const families = { [`own${i}`]: { v: t.int }, [`shared${round}`]: { [`v${i}`]: t.int } }
          const table = await db.ensure(defineTable('grown', { key: [t.int], families }))
          await table.put([0], { [`own${i}`]: { v: i }, [`shared${round}`]: { [`v${i}`]: i } })
        }
      }
      await Promise.all((await clients(6)).map(grow))
      const { families } = await store.db.describeTable('grown')
      const fields = families.flatMap((family) => Object.values(family.attributes))
      expect(fields.filter((name) => name === 'int64')).toHaveLength(6 + 3 * 6)
      expect((await store.db.table('grown').scan().toArray())[0]!.cells).toHaveLength(6 + 3 * 6)
    })

    test('gives a new field to only one of those who disagree on its type', async () => {
      const withField = (v: typeof t.string | typeof t.int) =>
        defineTable('disputed', { key: [t.int], families: { f: { v } } })
      await store.db.createTable('disputed', { families: { f: {} } })
      const [one, other] = await clients(2)
      const outcomes = await Promise.allSettled([
        one!.ensure(withField(t.string)),
        other!.ensure(withField(t.int)),
      ])
      expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([
        { reason: { code: 'SCHEMA_MISMATCH' } },
      ])
    })
  })
})
