import { once } from 'node:events'
import { connect as connectTcp } from 'node:net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { KIB, MIB } from '../../src/model/limits.js'
import * as limits from '../../src/rpc/limits.js'
import { RegionServer } from '../../src/server/region-server.js'
import { packed } from './calls.js'
import {
  connect,
  controlTicks,
  holdSyncs,
  packr,
  pause,
  RawClient,
  serve,
  until,
} from './served.js'

// The limits in proportion, at sizes that are quick to reach.
vi.mock('../../src/rpc/limits.js', async (original) => ({
  ...(await original<object>()),
  MAX_FRAME_BYTES: 4 * 2 ** 20,
  MAX_FRAME_VALUES: 2 ** 15,
  MAX_CONNECTIONS: 16,
  MAX_QUEUED_BYTES: 2 * 2 ** 20,
  MAX_TOTAL_WORK_BYTES: 4 * 2 ** 20,
  MAX_TOTAL_BUFFERED_BYTES: 12 * 2 ** 20,
}))

const ROW = Buffer.from('r')
const frameOf = (...calls: unknown[][]) =>
  packr.pack(calls.map((call, id) => [id, call[0], call.slice(1)]))
const nested = (depth: number): unknown => (depth === 0 ? 0 : [nested(depth - 1)])

function watch(method: 'get' | 'mutate') {
  const spy = vi.spyOn(RegionServer.prototype, method)
  onTestFinished(() => spy.mockRestore())
  return spy.mock
}

/** Its value, once that has stopped changing. */
async function settled(measure: () => number) {
  for (let last = 0; ; await pause(100)) {
    if (last > 0 && measure() === last) return last
    last = measure()
  }
}

async function expectServed(url: string) {
  expect(await (await connect(url)).table('t').get('absent')).toBeUndefined()
}

describe('a frame ends its connection, and only that', () => {
  test.each<[string, () => Uint8Array]>([
    ['cut short', () => Buffer.alloc(0)],
    ['cut short', () => Buffer.from('91dc00', 'hex')],
    ['length is wrong', () => Buffer.from('9000', 'hex')],
    ['length is wrong', () => Buffer.from('c6ffffffff', 'hex')],
    ['values', () => Buffer.from('ddffffffff', 'hex')],
    ['values', () => frameOf(['get', Array(limits.MAX_FRAME_VALUES).fill(0)])],
    ['nested', () => frameOf(['get', nested(limits.MAX_FRAME_DEPTH)])],
    ['extension', () => frameOf(['get', new Date()])],
    ['extension', () => Buffer.from('d4724091a161', 'hex')],
    ['up to 16 calls', () => frameOf(...Array.from({ length: 17 }, () => ['directions']))],
    ['up to 16 calls', () => packr.pack({})],
    ['[id, method, args]', () => packr.pack([null])],
    ['[id, method, args]', () => packr.pack([{ 0: 1, 1: 'directions', 2: [] }])],
  ])('with the reason: %s', async (reason, frame) => {
    const { url, reasons } = await serve()
    const client = await RawClient.open(url)
    client.socket.send(frame())
    await client.closed
    expect(reasons()).toEqual([expect.stringContaining(reason)])
    await expectServed(url)
  })

  test('as soon as it claims to be too large', async () => {
    const { url, reasons } = await serve()
    const client = await RawClient.open(url)
    client.beginFrame(limits.MAX_FRAME_BYTES + 1)
    await client.closed
    expect(reasons()).toEqual(['Max payload size exceeded'])
  })
})

test('our client never sends such a frame', async () => {
  const { url, logged } = await serve()
  const table = (await connect(url)).table('t')
  const columns = (count: number) => Array.from({ length: count }, (_, i) => `f:${i}`)
  expect(await table.getMany(Array(16).fill('r'), { columns: columns(3000) })).toHaveLength(16)
  await expect(table.get('r', { columns: columns(40_000) })).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
  })
  expect(logged).toEqual([])
})

test('an error does not repeat a large argument', async () => {
  const client = await RawClient.open((await serve()).url)
  const large = Object.fromEntries(Array.from({ length: 10_000 }, (_, i) => [`key${i}`, i]))
  expect((await client.call('locate', large)).error!.message).toHaveLength(4096)
})

test('connections past the limit are refused', async () => {
  const { url, reasons } = await serve()
  const clients = await Promise.all(
    Array.from({ length: limits.MAX_CONNECTIONS }, () => RawClient.open(url)),
  )
  await expect(RawClient.open(url)).rejects.toThrow(/hang up|ECONNRESET/)
  expect(reasons()).toEqual(['There are 16 already'])
  expect((await clients[0]!.call('listTables')).result).toHaveLength(1)
})

describe('while the store is slow', () => {
  async function flood(clientCount: number, callsEach: number, valueBytes: number) {
    const { url, store, region, logged } = await serve()
    await store.table.put('r', { 'f:q': 'v' })
    const release = holdSyncs(store)
    const { calls } = watch('mutate')
    const operations = packed('r', { put: { 'f:q': Buffer.alloc(valueBytes) } })
    const answers = []
    for (let i = 0; i < clientCount; i++) {
      const client = await RawClient.open(url)
      for (let n = 0; n < callsEach; n++) answers.push(client.call('mutate', region, operations))
    }
    const begun = await settled(() => calls.length)
    await expectServed(url)
    release()
    expect((await Promise.all(answers)).every(({ result }) => result === true)).toBe(true)
    expect(logged).toEqual([])
    return begun
  }

  test('a connection has only so many calls under way', async () => {
    expect(await flood(1, 1500, 1)).toBe(limits.MAX_CALLS_UNDER_WAY)
  })

  test('and only so many bytes', async () => {
    expect(await flood(1, 12, 512 * KIB)).toBe(4)
  })

  test('as have all connections together', async () => {
    expect(await flood(6, 4, 512 * KIB)).toBe(8)
  })
})

describe('a client that does not read', () => {
  test('is given few answers, and is dropped', async () => {
    const pass = controlTicks()
    const { url, store, region, reasons } = await serve()
    await store.table.put('r', { 'f:q': Buffer.alloc(MIB) })
    const { calls } = watch('get')
    const client = await RawClient.open(url)
    client.socket.pause()
    for (let i = 0; i < 500; i++) void client.call('get', region, ROW, null)
    // The kernel takes some too.
    expect(await settled(() => calls.length)).toBeLessThan(50)
    await expectServed(url)
    await pass(31)
    expect(reasons()).toEqual(['it has stalled'])
  })

  test('cannot pile up pongs', async () => {
    const { url, reasons } = await serve()
    const client = await RawClient.open(url)
    client.socket.pause()
    const ping = Buffer.concat([Buffer.from('89fd00000000', 'hex'), Buffer.alloc(125)])
    client.tcp.write(Buffer.alloc(100_000 * ping.length, ping))
    await until(() => reasons().length > 0)
    expect(reasons()).toEqual([expect.stringContaining('memory')])
  })

  test('gets all of its answers if it starts again', async () => {
    const { url, store, region } = await serve()
    await store.table.put('r', { 'f:q': Buffer.alloc(MIB) })
    const client = await RawClient.open(url)
    client.socket.pause()
    const answers = Array.from({ length: 30 }, () => client.call('get', region, ROW, null))
    await pause(100)
    client.socket.resume()
    for (const { result } of await Promise.all(answers)) expect(result.length).toBeGreaterThan(MIB)
  })
})

test('large rows that must be read from files are not all read at once', async () => {
  const { url, store, logged } = await serve()
  const rows = Array.from({ length: 24 }, (_, i) => `r${i}`)
  await store.table.putMany(rows.map((row) => ({ row, cells: { 'f:q': Buffer.alloc(MIB) } })))
  await store.table.flush()
  store.fs.intercept = ({ name }) => (name === 'read' ? pause(1) : undefined)
  expect(await (await connect(url)).table('t').getMany(rows)).toHaveLength(24)
  expect(logged).toEqual([])
})

test('a client that stops in mid-frame is dropped, and an idle one is kept', async () => {
  const pass = controlTicks()
  const { url, reasons } = await serve()
  const [idle, stalled] = [await RawClient.open(url), await RawClient.open(url)]
  stalled.beginFrame(1000)
  stalled.socket.pause()
  await idle.call('directions')
  await pass(25)
  expect(reasons()).toEqual([])
  await pass(10)
  expect(reasons()).toEqual(['it has stalled'])
  expect((await idle.call('listTables')).result).toHaveLength(1)
})

test('unfinished frames on many connections are bounded together', async () => {
  const { url, reasons } = await serve()
  const modest = await RawClient.open(url)
  for (let i = 0; i < 10; i++) {
    const client = await RawClient.open(url)
    client.beginFrame(4 * MIB)
    client.tcp.write(Buffer.alloc(3.5 * MIB))
  }
  await until(() => reasons().length >= 7)
  expect(new Set(reasons())).toEqual(new Set([expect.stringContaining('memory')]))
  expect((await modest.call('listTables')).result).toHaveLength(1)
})

test('a listener closes though a client has not finished its handshake', async () => {
  const { port, listener } = await serve()
  const socket = connectTcp(port, '127.0.0.1').on('error', () => {})
  await once(socket, 'connect')
  socket.resume().write('GET / HTTP/1.1\r\n')
  await Promise.all([listener.close(), new Promise((resolve) => socket.on('close', resolve))])
  expect(socket.destroyed).toBe(true)
})
