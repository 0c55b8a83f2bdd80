import { mapConcurrently } from '../model/concurrency.js'
import type { RegionHost } from '../region/host.js'
import { walDirectory } from '../region/layout.js'
import { Region } from '../region/region.js'
import type { RegionAssignment } from '../rpc/services.js'
import { replayLog } from '../wal/replay.js'

const REGIONS_AT_ONCE = 16

/**
 * Opens regions whose last owner is gone: replays its log into them, and claims each in a manifest
 * that also lists what was replayed. A crash at any point leaves the old log in force, or not needed.
 * It returns all of them or none.
 */
export async function recoverRegions(
  host: RegionHost,
  assignments: readonly RegionAssignment[],
  memstoreBytes: number,
): Promise<Region[]> {
  const regions: Region[] = []
  try {
    await mapConcurrently(assignments, REGIONS_AT_ONCE, async ({ table, region }) => {
      regions.push(await Region.open(host, table, region))
    })
    // A region that names this server was claimed by an attempt that failed, and took no writes.
    const owners = new Set(regions.map((region) => region.state.manifest.owner ?? host.serverId))
    owners.delete(host.serverId)
    for (const owner of owners) {
      await replay(
        host,
        owner,
        regions.filter((region) => region.state.manifest.owner === owner),
        memstoreBytes,
      )
    }
    await mapConcurrently(regions, REGIONS_AT_ONCE, (region) => region.claim())
    return regions
  } catch (error) {
    for (const region of regions) await region.discard()
    throw error
  }
}

async function replay(
  host: RegionHost,
  owner: string,
  regions: Region[],
  memstoreBytes: number,
): Promise<void> {
  const byId = new Map(regions.map((region) => [region.id, region]))
  for await (const records of replayLog(host.fs, `${host.root}/${walDirectory(owner)}`)) {
    for (const record of records) byId.get(record.regionId)?.writer.replay(record)
    if (host.pool.usedBytes >= memstoreBytes) {
      await mapConcurrently(regions, REGIONS_AT_ONCE, (region) => region.flush())
    }
  }
}
