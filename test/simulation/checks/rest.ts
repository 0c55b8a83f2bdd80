import type { Cluster } from '../cluster.js'
import { Violation } from '../world/scheduler.js'
import { checkNeededFiles, findGarbage, takeInventory } from './files.js'

const PATIENCE_MS = 60_000
const POLL_MS = 500

async function findUnrest({ storage, servers, zookeeper }: Cluster) {
  const inventory = await takeInventory(storage.disk)
  const live: { url: string; id: string; regionIds: number[] }[] = []
  for (const { name, url, server, isStopping } of servers) {
    if (!server || isStopping) return new Violation('stuck', `${name} has not come back`)
    live.push({ url, id: (await server.serverStatus()).id, regionIds: server.regionIds() })
  }
  for (const { id, owner } of inventory.regions) {
    const [holder, rival] = live.filter(({ regionIds }) => regionIds.includes(id))
    if (!holder || rival || holder.id !== owner || holder.url !== zookeeper.assignments.get(id))
      return new Violation('stuck', `region ${id} does not have one owner that all agree on`)
  }
  if (live.flatMap(({ regionIds }) => regionIds).length > inventory.regions.length)
    return new Violation('stuck', 'a server holds a region that the catalog does not have')
  const serverIds = live.map(({ id }) => id)
  const garbage = findGarbage(storage.disk, inventory, serverIds)
  return garbage === undefined ? undefined : new Violation('garbage', garbage)
}

/** Waits, calling nobody, until each region has one owner and the disk holds only what is needed. */
export async function comeToRest(cluster: Cluster) {
  const { scheduler } = cluster
  const deadlineMs = scheduler.nowMs + PATIENCE_MS
  for (let unrest; (unrest = await findUnrest(cluster)); await scheduler.sleep(POLL_MS)) {
    if (scheduler.nowMs > deadlineMs) throw unrest
  }
  await checkNeededFiles(cluster.storage.disk)
}
