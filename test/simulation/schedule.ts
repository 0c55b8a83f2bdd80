import { LEASE_MS } from '../../src/catalog/members.js'
import { KIB, MIB } from '../../src/model/limits.js'
import { checkSettings } from '../../src/server/settings.js'
import { Administrator } from './administrator.js'
import type { Cluster } from './cluster.js'
import { Faults } from './faults.js'
import { checkRecovery } from './simulate.js'
import { Workload } from './workload.js'
import { STORAGE } from './world/links.js'

const STORM_MS = 10_000
const CLIENTS = ['client1', 'client2', 'client3']
const CALLS_AT_ONCE = 3

/** Each seed has its own sizes, speeds and troubles: a mix of all would hide what one alone finds. */
function configure(cluster: Cluster) {
  const { storage, network, zookeeper, scheduler } = cluster
  const { pick } = scheduler.random
  cluster.maxSkewMs = pick([0, 50, 20_000])
  cluster.settings = checkSettings({
    blockCacheBytes: pick([0, 32 * KIB, MIB]),
    memstoreBytes: pick([256 * KIB, 16 * MIB, 16 * MIB]),
    flushSizeBytes: pick([KIB, 8 * KIB, MIB]),
    flushAgeMs: pick([3000, 3_600_000]),
    splitSizeBytes: pick([24 * KIB, MIB, MIB]),
    splitLoadPerSecond: pick([3, 5000, 5000]),
    walSegmentBytes: pick([200, 4 * KIB, MIB]),
    maxWalBytes: pick([2 * KIB, MIB]),
  })
  storage.latencyMs = pick([0.2, 3, 15])
  storage.cachedRate = pick([0, 0.9])
  storage.failureRate = pick([0, 0, 0.001, 0.01])
  storage.stallRate = pick([0, 0, 0.003])
  network.latencyMs = pick([0.2, 3, 20])
  network.resetRate = pick([0, 0.005, 0.03])
  network.stallRate = pick([0, 0, 0.005])
  zookeeper.sessionTimeoutMs = pick([2000, 5000])
  zookeeper.lagMs = pick([2, 50, 1000])
  cluster.start(pick([1, 2, 2, 3]), pick([1, 2, 3, 3, 4]))
}

/** Clients, an administrator and faults all at once, from the first start on; then calm. */
export async function randomSchedule(cluster: Cluster) {
  const { scheduler } = cluster
  const { random } = scheduler
  configure(cluster)
  const workload = new Workload(scheduler, random.pick([4, 12]), random.pick([1, 100, 2000]))
  const faults = new Faults(cluster, CLIENTS)
  const kinds = Object.values(faults.kinds).filter(() => random.chance(0.6))
  let endMs = Infinity
  let isBusyUntilMs = 0
  const repeat = async (pauseMs: () => number, act: () => unknown) => {
    for (;;) {
      await scheduler.sleep(2 * random() * pauseMs())
      if (scheduler.nowMs > endMs) return
      await act()
    }
  }

  const strike = () => kinds.length > 0 && random.pick(kinds)()
  if (random.chance(0.3)) strike()
  const db = await cluster.connect('administrator', 10_000)
  await workload.createTable(
    db,
    workload.rows.slice(1).filter(() => random.chance(0.25)),
  )
  endMs = scheduler.nowMs + STORM_MS

  // A fenced server that cannot see its fence has only its lease to stop it. Clients hurry then.
  cluster.storage.observers.push(({ name, path }) => {
    if (name !== 'createIfAbsent' || !path.includes('/fences/') || scheduler.nowMs > endMs) return
    for (const { name: host, server } of cluster.servers) {
      void server?.serverStatus().then(({ id }) => {
        if (!path.includes(id) || random.chance(0.3)) return
        cluster.links.part(host, STORAGE, 2 * LEASE_MS)
        isBusyUntilMs = scheduler.nowMs + LEASE_MS
      })
    }
  })

  const client = async (host: string, i: number) => {
    const own = await cluster.connect(host, random.pick([1000, 5000, 15_000]))
    // One that only reads learns of a move last.
    const act = () => workload.act(own, i === 0)
    const pauseMs = () => (scheduler.nowMs < isBusyUntilMs ? 60 : 300)
    await Promise.all(Array.from({ length: CALLS_AT_ONCE }, () => repeat(pauseMs, act)))
    await own.close()
  }
  const administrator = new Administrator(cluster, workload, db)
  const orderPauseMs = random.pick([300, 1500])
  const faultPauseMs = random.pick([1000, 3000, 3000])
  await Promise.all([
    ...CLIENTS.map(client),
    repeat(
      () => orderPauseMs,
      () => administrator.act(),
    ),
    repeat(() => faultPauseMs, strike).then(() => faults.end()),
  ])
  await administrator.checkCopies(await checkRecovery(cluster, workload))
}
