import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  defineTable,
  BatchError,
  type Database,
  filters,
  open,
  type Table,
  t,
} from '../../src/index.js'
import { SocketChannel } from '../../src/rpc/socket-channel.js'
import { RegionServer } from '../../src/server/region-server.js'
import { keysOf, TestStore, text } from '../support/store.js'
import {
  connect,
  controlTicks,
  holdSyncs,
  pause,
  serve,
  serveThroughLink,
  until,
} from './served.js'

const ALL_VERSIONS = { families: { f: { versions: 100 } } }
const keys = (count: number) => Array.from({ length: count }, (_, i) => String(i).padStart(4, '0'))
const puts = (rows: string[], value = 'v') => rows.map((row) => ({ row, cells: { 'f:q': value } }))
const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  )

async function versionCounts(table: Table) {
  return (await table.scan({ versions: 'all' }).toArray()).map(({ cells }) => cells.length)
}

describe('a write whose reply is lost', () => {
  type Served = Awaited<ReturnType<typeof serveThroughLink>>
  const merge = async ({ store: { table } }: Served) =>
    table.merge((await table.regions()).map(({ id }) => id))
  const events: Record<string, (served: Served) => Promise<unknown>> = {
    nothing: async () => {},
    'a flush': ({ store }) => store.table.flush(),
    'a restart': ({ store, listenAgain }) => store.restart().then(listenAgain),
    'a crash': ({ store, listenAgain }) => store.crash().then(listenAgain),
    'a split': ({ store }) => store.table.split('0003'),
    'a merge': merge,
    'a split, a merge and a crash': async (served) => {
      await served.store.table.split('0003')
      await merge(served)
      await served.store.crash().then(served.listenAgain)
    },
  }

  describe.each(Object.entries(events))('with %s before the retry', (_name, event) => {
    const start = () => serveThroughLink({}, { ...ALL_VERSIONS, splits: ['m'] })

    test('increments once, and returns the first result', async () => {
      const served = await start()
      const result = await served.losingReply(
        () => served.table.increment('0005', 'f:n', 5n),
        () => served.store.table.increment('0005', 'f:n', 100n).then(() => event(served)),
      )
      expect(result).toBe(5n)
      expect(await served.table.increment('0005', 'f:n', 0n)).toBe(105n)
    })

    test('appends once', async () => {
      const served = await start()
      const append = () => served.table.append('0005', 'f:q', 'ab')
      expect(text(await served.losingReply(append, () => event(served)))).toBe('ab')
      expect(text(await append())).toBe('abab')
    })

    test('tells the winner of a condition that it won', async () => {
      const served = await start()
      const claim = () =>
        served.table.checkAndMutate('0005', { column: 'f:q', exists: false }, [
          { put: { 'f:q': 'mine' } },
        ])
      expect(await served.losingReply(claim, () => event(served))).toBe(true)
      expect(await claim()).toBe(false)
    })

    test.each([
      ['one region', keys(8)],
      ['two regions', [...keys(8), 'x', 'y']],
    ])('writes a batch for %s once', async (_regions, rows) => {
      const served = await start()
      await served.losingReply(
        () => served.table.putMany(puts(rows)),
        () => event(served),
      )
      expect(await versionCounts(served.table)).toEqual(rows.map(() => 1))
    })
  })

  test('is not repeated in a table that was truncated meanwhile', async () => {
    const { table, store, losingReply } = await serveThroughLink()
    const put = losingReply(
      () => table.put('r', { 'f:q': 'v' }),
      () => store.db.truncateTable('t'),
    )
    await expect(put).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' })
    expect(await table.count()).toBe(0)
  })

  test('says that it was applied if its result was too large to keep', async () => {
    const { table, losingReply } = await serveThroughLink()
    const append = losingReply(() => table.append('r', 'f:q', 'x'.repeat(100_000)))
    await expect(append).rejects.toMatchObject({ code: 'RESULT_LOST' })
    expect((await table.get('r'))!.cells[0]!.value.length).toBe(100_000)
  })

  test('is in doubt if it changes the schema', async () => {
    const { db, losingReply } = await serveThroughLink()
    const truncate = losingReply(() => db.truncateTable('t'))
    await expect(truncate).rejects.toMatchObject({ code: 'OUTCOME_UNKNOWN' })
  })

  test('counts exactly among many, with the link cut again and again', async () => {
    const { table, link, store } = await serveThroughLink()
    const results: bigint[] = []
    const count = async () => {
      for (let i = 0; i < 40; i++) results.push(await table.increment('r', 'f:n'))
    }
    void (async () => {
      for (let i = 0; i < 12; i++)
        await link.cutAfterBytes(1500 + 97 * i, i % 2 ? 'toClient' : 'toServer')
    })()
    await Promise.all(Array.from({ length: 16 }, count))
    expect(new Set(results).size).toBe(640)
    expect(await store.table.increment('r', 'f:n', 0n)).toBe(640n)
  })
})

describe('the deadline', () => {
  test('is waited out with growing pauses, and then nothing was changed', async () => {
    const { url, port, listener } = await serve()
    const table = (await connect(url, { timeoutMs: 500 })).table('t')
    await listener.close()
    let attempts = 0
    const refuser = createServer((socket) => (attempts++, socket.resetAndDestroy()))
    onTestFinished(() => void refuser.close())
    await once(refuser.listen(port, '127.0.0.1'), 'listening')
    await expect(table.put('r', { 'f:q': 'v' })).rejects.toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringContaining('within 500 ms'),
    })
    expect(attempts).toBeGreaterThan(3)
    expect(attempts).toBeLessThan(100)
  })

  test('leaves a write that was sent in doubt, and a read not', async () => {
    const { db, table, link } = await serveThroughLink({ timeoutMs: 250 })
    link.stall()
    const calls = [table.put('r', { 'f:q': 'v' }), table.get('r'), db.listTables(), db.status()]
    const errors = await Promise.all(calls.map(failureOf))
    expect(errors.map(({ code }) => code)).toEqual([
      'OUTCOME_UNKNOWN',
      'UNAVAILABLE',
      'UNAVAILABLE',
      'UNAVAILABLE',
    ])
    expect(errors[0].message).toContain('may or may not have been applied')
  })

  test('is not waited for on a connection that has gone silent', async () => {
    const pass = controlTicks()
    const { table, link, store } = await serveThroughLink()
    link.stall()
    const increment = table.increment('r', 'f:n')
    await pass(5)
    link.resume()
    expect(await increment).toBe(1n)
    expect(await store.table.increment('r', 'f:n', 0n)).toBe(1n)
  })

  test('does not hide a silent connection by being short', async () => {
    const pass = controlTicks()
    const { link } = await serveThroughLink()
    const channel = new SocketChannel(`ws://127.0.0.1:${link.port}`, undefined, {
      token: undefined,
      ca: undefined,
    })
    onTestFinished(() => channel.close())
    await channel.call('directions', [])
    link.stall()
    const failures = []
    for (let i = 0; i < 5; i++) {
      failures.push(failureOf(channel.call('directions', [], 500)))
      await pass(1)
    }
    expect((await Promise.all(failures)).at(-1).message).toContain('silent')
  })

  test('does not end a slow change of the schema', async () => {
    const pass = controlTicks()
    const { db, store } = await serveThroughLink()
    await store.table.put('r', { 'f:q': 'v' })
    const release = holdSyncs(store)
    const snapshot = db.createSnapshot('t', 's')
    await pass(40)
    expect(await store.db.listSnapshots()).toEqual([])
    release()
    await snapshot
    expect(await db.listSnapshots()).toHaveLength(1)
  })
})

describe('an AbortSignal', () => {
  type Call = (db: Database, table: Table, options: { signal: AbortSignal }) => Promise<unknown>
  const cells = { 'f:q': 'v' }
  const calls: Record<string, Call> = {
    get: (_, t, o) => t.get('r', o),
    getMany: (_, t, o) => t.getMany(['r'], o),
    exists: (_, t, o) => t.exists('r', o),
    cells: (_, t, o) => t.cells('r', o).next(),
    scan: (_, t, o) => t.scan(o).toArray(),
    count: (_, t, o) => t.count(o),
    put: (_, t, o) => t.put('r', cells, o),
    putMany: (_, t, o) => t.putMany(puts(['r']), o),
    delete: (_, t, o) => t.delete('r', o),
    deleteMany: (_, t, o) => t.deleteMany(['r'], o),
    increment: (_, t, o) => t.increment('r', 'f:n', 1n, o),
    append: (_, t, o) => t.append('r', 'f:q', 'v', o),
    mutate: (_, t, o) => t.mutate('r', [{ put: cells }], o),
    checkAndMutate: (_, t, o) =>
      t.checkAndMutate('r', { column: 'f:q', exists: false }, [{ put: cells }], o),
    locate: (db, _, o) => db.locate('t', o),
    regions: (_, t, o) => t.regions(o),
    flush: (_, t, o) => t.flush(o),
    compact: (_, t, o) => t.compact(o),
    split: (_, t, o) => t.split('m', o),
    merge: (_, t, o) => t.merge([1, 2], o),
    move: (_, t, o) => t.move(1, o),
    createTable: (db, _, o) => db.createTable('u', { families: { f: {} } }, o),
    alterTable: (db, _, o) => db.alterTable('t', {}, o),
    listTables: (db, _, o) => db.listTables(o),
    tableExists: (db, _, o) => db.tableExists('t', o),
    describeTable: (db, _, o) => db.describeTable('t', o),
    disableTable: (db, _, o) => db.disableTable('t', o),
    enableTable: (db, _, o) => db.enableTable('t', o),
    truncateTable: (db, _, o) => db.truncateTable('t', o),
    dropTable: (db, _, o) => db.dropTable('t', o),
    listNamespaces: (db, _, o) => db.listNamespaces(o),
    createNamespace: (db, _, o) => db.createNamespace('n', {}, o),
    alterNamespace: (db, _, o) => db.alterNamespace('n', {}, o),
    dropNamespace: (db, _, o) => db.dropNamespace('n', o),
    createSnapshot: (db, _, o) => db.createSnapshot('t', 's', o),
    listSnapshots: (db, _, o) => db.listSnapshots(o),
    cloneSnapshot: (db, _, o) => db.cloneSnapshot('s', 'u', o),
    restoreSnapshot: (db, _, o) => db.restoreSnapshot('s', o),
    deleteSnapshot: (db, _, o) => db.deleteSnapshot('s', o),
    status: (db, _, o) => db.status(o),
    ensure: (db, _, options) =>
      db.ensure(
        defineTable('typed', { key: [t.string], families: { f: { q: t.string } } }),
        options,
      ),
    askMaster: (db, _, o) => db.askMaster('read', o.signal, (master) => master.listTables()),
    balance: (db, _, o) => db.balance(o),
    setBalancing: (db, _, o) => db.setBalancing(false, o),
  }
  const reason = new Error('the user left')

  test('ends every call that waits, and leaves a change in doubt', async () => {
    controlTicks()
    const { db, table, link } = await serveThroughLink()
    const methods = [db, table].flatMap((each) =>
      Object.getOwnPropertyNames(Object.getPrototypeOf(each)),
    )
    expect(methods.filter((name) => !Object.hasOwn(calls, name)).sort()).toEqual([
      'close',
      'constructor',
      'constructor',
      'listen',
      'load',
      'table',
    ])
    link.stall()
    const errors: Record<string, any> = {}
    for (const [name, call] of Object.entries(calls)) {
      const controller = new AbortController()
      const failure = failureOf(call(db, table, { signal: controller.signal }))
      await pause(1)
      controller.abort(reason)
      errors[name] = await failure
      expect([errors[name], errors[name].cause], name).toContain(reason)
    }
    expect(errors['get']).toBe(reason)
    for (const name of ['put', 'putMany', 'increment', 'dropTable'])
      expect(errors[name].code, name).toBe('OUTCOME_UNKNOWN')
  })

  test('that is aborted already changes nothing', async () => {
    const { db, table } = await serveThroughLink()
    for (const [name, call] of Object.entries(calls))
      expect(await failureOf(call(db, table, { signal: AbortSignal.abort(reason) })), name).toBe(
        reason,
      )
    expect(await table.count()).toBe(0)
  })
})

describe('a scan', () => {
  test('gives each row once to a consumer that pauses for ten minutes, and reads little ahead', async () => {
    controlTicks()
    const { table, store } = await serveThroughLink()
    const rows = keys(1000)
    const sizeOf = (i: number) => Math.round(100 * 1500 ** (((i * 37) % 1000) / 999))
    await store.table.putMany(
      rows.map((row, i) => ({ row, cells: { 'f:q': Buffer.alloc(sizeOf(i), i) } })),
    )
    const batches = vi.spyOn(RegionServer.prototype, 'scan')
    onTestFinished(() => batches.mockRestore())
    let i = 0
    for await (const row of table.scan()) {
      expect(row.keyText).toBe(rows[i])
      expect(Buffer.alloc(sizeOf(i), i).equals(row.cells[0]!.value)).toBe(true)
      if (++i !== 300) continue
      await pause(100)
      vi.advanceTimersByTime(10 * 60_000)
      const read = batches.mock.settledResults.reduce(
        (sum, { value }) => sum + (value?.rowCount ?? 0),
        0,
      )
      expect(read).toBeGreaterThanOrEqual(300)
      expect(read).toBeLessThan(400)
    }
    expect(i).toBe(1000)
  })

  test.each([false, true])(
    'goes on when the link is cut after each row (reversed: %s)',
    async (reversed) => {
      const { table, store, link } = await serveThroughLink({}, { splits: ['0010'] })
      await store.table.putMany(puts(keys(20), 'v'.repeat(600_000)))
      const seen: string[] = []
      for await (const row of table.scan({ reversed })) {
        seen.push(row.keyText)
        link.cut()
      }
      expect(seen).toEqual(reversed ? keys(20).reverse() : keys(20))
    },
  )

  test('keeps its limit and its filter when an answer is cut in the middle', async () => {
    const { table, store, link } = await serveThroughLink()
    await store.table.putMany(puts(keys(40), 'v'.repeat(10_000)))
    for (const options of [{ limit: 20 }, { filter: filters.page(20) }]) {
      const cut = link.cutAfterBytes(100_000, 'toClient')
      expect(await keysOf(table.scan(options))).toEqual(keys(20))
      await cut
    }
  })
})

test('a batch names the rows that failed, and the others are written', async () => {
  const { table, store, link } = await serveThroughLink({ timeoutMs: 300 })
  const rows = keys(6)
  void link.cutAfterBytes(1_500_000, 'toServer').then(() => link.refuse())
  const error = await failureOf(table.putMany(puts(rows, 'v'.repeat(600_000))))
  expect(error).toBeInstanceOf(BatchError)
  expect(error.failures.map((each: any) => `${text(each.row)} ${each.error.code}`)).toEqual([
    '0002 OUTCOME_UNKNOWN',
    '0003 UNAVAILABLE',
    '0004 UNAVAILABLE',
    '0005 UNAVAILABLE',
  ])
  expect(await keysOf(store.table.scan())).toEqual(['0000', '0001'])
})

test('another store at the same address is not written to', async () => {
  const { url, port, listener } = await serve()
  const table = (await connect(url, { timeoutMs: 200 })).table('t')
  await table.put('r', { 'f:q': 'v' })
  await listener.close()
  const other = await TestStore.withTable()
  await other.db.listen({ port })
  await expect(table.put('r', { 'f:q': 'v' })).rejects.toThrow('Another store is at this address')
  expect(await other.table.count()).toBe(0)
})

test('a listener that closes answers the calls under way', async () => {
  const { url, store, listener } = await serve()
  const table = (await connect(url)).table('t')
  const release = holdSyncs(store)
  const increment = table.increment('r', 'f:n')
  await until(async () => (await store.table.regions())[0]!.memstoreBytes > 0)
  const closed = listener.close()
  await pause(30)
  release()
  expect(await increment).toBe(1n)
  await closed
})

test('open fails if nothing answers, and takes any seed that does', async () => {
  const { url } = await serve()
  const mute = createServer((socket) => void socket.on('error', () => {}).resume())
  onTestFinished(() => void mute.close())
  await once(mute.listen(0, '127.0.0.1'), 'listening')
  const muteUrl = `ws://127.0.0.1:${(mute.address() as AddressInfo).port}`
  await expect(open(muteUrl, { timeoutMs: 50 })).rejects.toThrow('did not answer in time')
  const db = await open([muteUrl, url])
  expect(await db.listTables()).toEqual(['t'])
  await db.close()
})

test('a client that is never closed lets its process exit, after its last call', async () => {
  const { url, store } = await serve()
  const script = `
    const { open } = await import('${new URL('../../dist/index.js', import.meta.url).href}')
    const table = (await open('${url}')).table('t')
    await table.put('a', { 'f:q': 'v' })
    table.put('b', { 'f:q': 'v' }).then(() => console.log('answered'))`
  const options = { timeout: 20_000 }
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '-e', script],
    options,
  )
  expect(stdout).toBe('answered\n')
  expect(await store.table.count()).toBe(2)
})
