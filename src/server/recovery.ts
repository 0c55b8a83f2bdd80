import { mapConcurrently } from '../model/concurrency.js'
import type { RegionHost } from '../region/host.js'
import { walDirectory } from '../region/layout.js'
import { Region } from '../region/region.js'
import type { RegionAssignment } from '../rpc/services.js'
import { replayLog } from '../wal/replay.js'
import type { Lease } from './lease.js'

const REGIONS_AT_ONCE = 16

/**
 * Opens regions whose last owner is gone or fenced: replays its log into them, and claims each in a
 * manifest that also lists what was replayed. A crash at any point leaves the old log in force, or
 * not needed. A claimed region never reads that log again, so nothing appended late can surface.
 */
export class Recovery {
  readonly regions = new Map<number, Region>()
  /** Why each of the others could not be opened. */
  readonly failures = new Map<number, unknown>()

  constructor(
    private readonly host: RegionHost,
    private readonly memstoreBytes: number,
    private readonly lease: Lease | undefined,
  ) {}

  async run(assignments: readonly RegionAssignment[]): Promise<void> {
    if (assignments.length === 0) return
    await mapConcurrently(assignments, REGIONS_AT_ONCE, ({ table, region }) =>
      Region.open(this.host, table, region).then(
        (opened) => void this.regions.set(region.id, opened),
        (error: unknown) => void this.failures.set(region.id, error),
      ),
    )
    try {
      // Had this server been fenced before it read them, the manifests could name a live owner.
      await this.lease?.confirm()
      await this.host.wal.begin()
    } catch (error) {
      for (const region of this.regions.values()) await this.fail(region, error)
    }
    const owners = new Set(Array.from(this.regions.values(), ({ state }) => state.manifest.owner))
    for (const owner of owners) {
      // A region that names this server was claimed by an attempt that failed, and took no writes.
      if (owner === undefined || owner === this.host.serverId) continue
      await this.replay(owner).catch(async (error: unknown) => {
        for (const region of this.regionsOf(owner)) await this.fail(region, error)
      })
    }
    await this.forEach([...this.regions.values()], (region) => region.claim())
  }

  private regionsOf(owner: string): Region[] {
    return [...this.regions.values()].filter(({ state }) => state.manifest.owner === owner)
  }

  private async replay(owner: string): Promise<void> {
    const { fs, root, pool } = this.host
    let flushAtBytes = Math.max(this.memstoreBytes, pool.usedBytes + this.memstoreBytes / 4)
    const flushed = new Map(
      this.regionsOf(owner).map(({ id, state }) => [id, state.manifest.flushedSequenceId]),
    )
    for await (const records of replayLog(fs, `${root}/${walDirectory(owner)}`, flushed)) {
      for (const record of records) {
        const region = this.regions.get(record.regionId)
        if (region?.state.manifest.owner === owner) region.writer.replay(record)
      }
      if (pool.usedBytes < flushAtBytes) continue
      await this.forEach([...this.regions.values()], (region) => region.flush())
      flushAtBytes = Math.max(this.memstoreBytes, pool.usedBytes + this.memstoreBytes / 4)
    }
  }

  private async forEach(regions: Region[], step: (region: Region) => Promise<void>): Promise<void> {
    await mapConcurrently(regions, REGIONS_AT_ONCE, (region) =>
      step(region).catch((error: unknown) => this.fail(region, error)),
    )
  }

  private fail(region: Region, error: unknown): Promise<void> {
    this.regions.delete(region.id)
    this.failures.set(region.id, error)
    return region.abandon()
  }
}
