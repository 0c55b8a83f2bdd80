import { join, resolve } from 'node:path'
import { open } from 'windrow'
import { expect, onTestFinished, test } from 'vitest'
import { createApp } from '../../examples/backend/app.js'
import { listening, Running } from '../cli/bin.js'
import { FakeClock } from '../support/clock.js'
import { temporaryFolder } from '../support/store.js'

type Call = (method: string, path: string, body?: unknown) => Promise<{ status: number; json: any }>

function caller(send: (path: string, init: RequestInit) => Response | Promise<Response>): Call {
  return async (method, path, body) => {
    const headers = { 'content-type': 'application/json' }
    const response = await send(path, { method, headers, body: JSON.stringify(body) })
    const text = await response.text()
    return { status: response.status, json: text && JSON.parse(text) }
  }
}

async function inProcess() {
  const clock = new FakeClock()
  const db = await open('memory:', { clock })
  onTestFinished(() => db.close())
  const app = await createApp(db)
  return { app, clock, call: caller(app.request) }
}

async function startBackend(store: string) {
  const args = ['--import', 'tsx', 'examples/backend/main.ts']
  const running = new Running(process.execPath, args, resolve(), { STORE: store, PORT: '0' })
  const url = (await running.send('', '\n')).match(/http:\S+/)![0]
  return { running, call: caller((path, init) => fetch(url + path, init)) }
}

/** Asks the next of the callers for each page. */
async function listAll(calls: Call[], path: string) {
  const items = []
  for (let cursor = '', turn = 0; cursor !== undefined; turn++) {
    const { json } = await calls[turn % calls.length]!('GET', `${path}?size=7&cursor=${cursor}`)
    items.push(...json.items)
    cursor = json.next
  }
  return items
}

const addressIn = (city: string) => ({ street: '1 Main Street', city, country: 'Norway' })

test('addresses are versions: the current one, one of a moment, and all but one forgotten', async () => {
  const { call, clock } = await inProcess()
  const start = new Date(clock.now()).toISOString()
  for (const city of ['Oslo', 'Bergen', 'Tromsø', 'Bodø']) {
    await call('PUT', '/customers/ada/address', addressIn(city))
    clock.advance(1000)
  }
  const city = async (query = '') => (await call('GET', `/customers/ada/address${query}`)).json.city
  expect([await city(), await city(`?at=${start}`)]).toEqual(['Bodø', 'Oslo'])

  const [newest] = await listAll([call], '/customers/ada/addresses')
  await call('DELETE', `/customers/ada/addresses/${newest.version}`)
  const left = await listAll([call], '/customers/ada/addresses')
  expect(left.map((address) => address.city)).toEqual(['Tromsø', 'Bergen', 'Oslo'])
  expect((await call('GET', '/customers/bob/address')).status).toBe(404)
})

test('activity expires after 30 days', async () => {
  const { call, clock } = await inProcess()
  for (const item of ['old', 'new']) {
    await call('POST', '/customers/ada/activity', { verb: 'liked', item })
    clock.advance(16 * 86_400_000)
  }
  expect(await listAll([call], '/customers/ada/activity')).toMatchObject([{ item: 'new' }])
})

test("bad requests are the caller's fault, and say why", async () => {
  const { app, call } = await inProcess()
  for (const user of ['ada', 'ada', 'bob'])
    await call('POST', `/customers/${user}/activity`, { verb: 'liked', item: 'hat' })
  const { next } = (await call('GET', '/customers/ada/activity?size=1')).json
  const refusals = [
    [call('GET', `/customers/bob/activity?cursor=${next}`), 400, 'not a cursor'],
    [call('GET', '/customers/ada/activity?size=1000'), 400, 'size'],
    [call('PUT', '/customers/ada/address', { ...addressIn(''), country: 'x' }), 400, 'city'],
    [call('PUT', '/customers/ada/address'), 400, 'not JSON'],
    [call('PUT', '/customers/ada/address', 'x'.repeat(20_000)), 413, 'too large'],
    [call('POST', '/views', { url: 'hats' }), 400, 'url'],
    [call('GET', '/views/a..b'), 400, 'host name'],
  ] as const
  for (const [response, status, why] of refusals)
    expect(await response).toEqual({ status, json: { error: expect.stringContaining(why) } })
  expect((await app.request('/views', { method: 'POST', body: '{}' })).status).toBe(415)
})

test('four processes lose and repeat nothing while their server is killed and restarted', async () => {
  const data = join(await temporaryFolder(), 'data')
  const serve = (port: string) => listening(['serve', '--data', data, '--port', port])
  const server = await serve('0')
  const backends = await Promise.all([1, 2, 3, 4].map(() => startBackend(server.url)))
  const calls = backends.map(({ call }) => call)

  const ROUNDS = 20
  const counts: number[] = []
  let restarted: Promise<unknown> | undefined
  const work = async (call: Call, worker: number) => {
    for (let round = 0; round < ROUNDS; round++) {
      const name = `${worker}-${round}`
      const responses = await Promise.all([
        call('POST', '/views', { url: 'https://shop.example.org/hats?ad=1' }),
        call('PUT', '/customers/ada/address', addressIn(name)),
        call('POST', '/customers/ada/activity', { verb: 'ordered', item: name }),
      ])
      expect(responses.map(({ status }) => status)).toEqual([200, 204, 201])
      if (counts.push(responses[0].json.views) === 2 * ROUNDS)
        restarted = server.stop('SIGKILL').then(() => serve(new URL(server.url).port))
    }
  }
  await Promise.all(calls.map(work))
  await restarted
  expect(server.child.signalCode).toBe('SIGKILL')

  const total = 4 * ROUNDS
  expect(counts.toSorted((a, b) => a - b)).toEqual(Array.from({ length: total }, (_, i) => i + 1))
  expect(await listAll(calls, '/views/example.org')).toEqual([
    { host: 'shop.example.org', path: '/hats', views: total },
  ])

  const cities = (await listAll(calls, '/customers/ada/addresses')).map(({ city }) => city)
  const feed = await listAll(calls, '/customers/ada/activity')
  const items: string[] = feed.map(({ item }) => item)
  const times = feed.map(({ at }) => Date.parse(at))
  expect(times).toEqual(times.toSorted((a, b) => b - a))
  for (const worker of calls.keys()) {
    const newestFirst = Array.from({ length: ROUNDS }, (_, i) => `${worker}-${ROUNDS - 1 - i}`)
    const isOwn = (name: string) => name.startsWith(`${worker}-`)
    expect(cities.filter(isOwn)).toEqual(newestFirst)
    expect(items.filter(isOwn).sort()).toEqual(newestFirst.sort())
  }

  for (const { running } of backends) running.child.kill('SIGTERM')
  for (const { running } of backends)
    expect(await running.ended).toMatchObject({ status: 0, stderr: '' })
})
