import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { vi } from 'vitest'
import { type ClusterNode, startMaster, startRegionServer } from '../../src/database/cluster.js'
import { realWorld } from '../../src/database/real-world.js'
import { open } from '../../src/index.js'
import { checkSettings } from '../../src/server/settings.js'
import { startZooKeeper } from './zookeeper.js'

/** Masters and region servers in this process, on real sockets, a real folder and a real ZooKeeper. */
export async function startCluster(masterCount: number, serverCount: number, settings = {}) {
  const data = await mkdtemp(join(tmpdir(), 'windrow-'))
  const zookeeper = await startZooKeeper()
  const world = () => realWorld({ data, zookeeper: zookeeper.hosts, listen: { port: 0 } })
  const several = (count: number, start: () => Promise<ClusterNode>) =>
    Promise.all(Array.from({ length: count }, start))
  const [masters, servers] = await Promise.all([
    several(masterCount, () => startMaster(world())),
    several(serverCount, () => startRegionServer(world(), checkSettings(settings))),
  ])
  const db = await open(masters.map((master) => master.url))
  await vi.waitUntil(
    async () => (await db.status().catch(() => undefined))?.servers.length === serverCount,
    20_000,
  )
  const stop = async () => {
    await db.close()
    await Promise.all(masters.map((master) => master.close()))
    await Promise.all(servers.map((server) => server.close()))
    await zookeeper.stop()
    await rm(data, { recursive: true })
  }
  return { db, data, zookeeper, world, masters, servers, stop }
}
