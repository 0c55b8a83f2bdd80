import http from 'node:http'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import type { Listener } from '../../src/index.js'
import { systemClock } from '../../src/model/environment.js'
import { SocketChannel } from '../../src/rpc/socket-channel.js'
import { startLink } from '../support/link.js'
import { controlTicks, holdSyncs, pause, serve, serveThroughLink, until } from './served.js'

/* Servers that freeze or stop. */

const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'answered',
    (error) => error.code,
  )

async function channelThroughLink() {
  const served = await serve()
  const link = await startLink(served.port)
  const url = `ws://127.0.0.1:${link.port}`
  const channel = new SocketChannel(url, undefined, { token: undefined, ca: undefined })
  onTestFinished(() => (channel.close(), link.close()))
  const get = () => channel.call('get', [served.region, Buffer.from('r'), null], 30_000)
  return { ...served, link, channel, get }
}

describe('a handshake that goes unanswered', () => {
  test('sends data calls back after a second, and keeps the others', async () => {
    const pass = controlTicks()
    const { link, channel, get } = await channelThroughLink()
    link.stall()
    const outcomes: string[] = []
    for (const call of [channel.call('directions', [], 30_000), get()])
      void codeOf(call).then((code) => outcomes.push(code))
    await pass(1)
    expect(outcomes).toEqual(['UNAVAILABLE'])
    link.resume()
    await until(() => outcomes.length === 2)
    expect(outcomes[1]).toBe('answered')
  })

  test('goes on between retries, so that a slow one ends', async () => {
    const pass = controlTicks()
    const { link, get } = await channelThroughLink()
    const handshakes = vi.spyOn(http, 'request')
    onTestFinished(() => handshakes.mockRestore())
    link.stall()
    const first = codeOf(get())
    await pass(3)
    expect(await first).toBe('UNAVAILABLE')
    link.resume()
    expect(await codeOf(get())).toBe('answered')
    expect(handshakes).toHaveBeenCalledOnce()
  })

  test('is given up after four seconds, though nothing waits for it', async () => {
    const pass = controlTicks()
    const { link, get } = await channelThroughLink()
    const timers = vi.getTimerCount()
    link.stall()
    const first = codeOf(get())
    await pass(5)
    expect([await first, vi.getTimerCount()]).toEqual(['UNAVAILABLE', timers])
  })
})

describe('a listener that closes', () => {
  async function closeWithoutPatience(listener: Listener) {
    const sleep = vi.spyOn(systemClock, 'sleep').mockResolvedValue()
    await listener.close().finally(() => sleep.mockRestore())
  }

  test('leaves no doubt about calls that it never read', async () => {
    const { db, table, link, listener, store } = await serveThroughLink({ timeoutMs: 1000 })
    link.stall()
    const outcomes = [table.increment('r', 'f:n'), db.dropTable('t')].map(codeOf)
    await pause(5)
    await closeWithoutPatience(listener)
    link.resume()
    expect(await Promise.all(outcomes)).toEqual(['UNAVAILABLE', 'UNAVAILABLE'])
    expect(await store.table.count()).toBe(0)
  })

  test('leaves in doubt a call that it began and could not finish', async () => {
    const { table, listener, store } = await serveThroughLink({ timeoutMs: 1000 })
    const release = holdSyncs(store)
    const outcome = codeOf(table.increment('r', 'f:n'))
    await until(async () => (await store.table.regions())[0]!.memstoreBytes > 0)
    await closeWithoutPatience(listener)
    expect(await outcome).toBe('OUTCOME_UNKNOWN')
    release()
    expect(await store.table.increment('r', 'f:n', 0n)).toBe(1n)
  })
})
