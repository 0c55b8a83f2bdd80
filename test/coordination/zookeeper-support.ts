import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { promisify } from 'node:util'
import zookeeper from 'node-zookeeper-client'
import { vi, type TestContext } from 'vitest'
import { connectZooKeeper, type ZooKeeperOptions } from '../../src/coordination/zookeeper.js'
import { startLink } from '../support/link.js'
import type { ZooKeeper } from '../support/zookeeper.js'

/** So long that whatever a test sees vanish was removed, and did not expire. */
const ENDLESS_SESSION_MS = 60_000

export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: 20_000, interval: 10 })
}

/** A store of the test's own. All that it hands out is closed when the test ends. */
export function storeOn(server: ZooKeeper, { onTestFinished }: TestContext) {
  const storeId = randomUUID()

  function join(options: Partial<ZooKeeperOptions> = {}) {
    const errors: Error[] = []
    const states: boolean[] = []
    const views: { servers: string[]; leader: string | undefined; isLeader: boolean }[] = []
    const coordinator = connectZooKeeper({
      hosts: server.hosts,
      storeId,
      secret: undefined,
      sessionTimeoutMs: ENDLESS_SESSION_MS,
      onError: (error) => errors.push(error as Error),
      onState: (isConnected) => states.push(isConnected),
      ...options,
    })
    coordinator.onChange = () => {
      const { liveServers, leader, isLeader } = coordinator
      views.push({ servers: [...liveServers], leader, isLeader })
    }
    onTestFinished(() => coordinator.close())
    return Object.assign(coordinator, { errors, states, views })
  }

  async function lead(url: string, options: Partial<ZooKeeperOptions> = {}) {
    const master = join(options)
    master.campaign(url)
    await vi.waitUntil(() => master.isLeader, { timeout: 20_000, interval: 10 })
    return master
  }

  async function link() {
    const started = await startLink(server.port)
    onTestFinished(() => started.close())
    return Object.assign(started, { hosts: `127.0.0.1:${started.port}` })
  }

  /** Another user of the same ZooKeeper, with no secret. */
  async function outsider() {
    const client = zookeeper.createClient(server.hosts)
    client.connect()
    onTestFinished(() => client.close())
    await once(client, 'connected')
    const call = (method: string, ...args: unknown[]) =>
      promisify(Reflect.get(client, method)).call(client, ...args)
    return call
  }

  return { storeId, root: `/windrow/${storeId}`, join, lead, link, outsider }
}

export function spread(regionCount: number, serverCount: number) {
  const address = (region: number) => `ws://server-${region % serverCount}.example:16020`
  return new Map(Array.from({ length: regionCount }, (_, region) => [region, address(region)]))
}
