import type { Catalog, TableEntry } from '../catalog/catalog.js'
import type { Coordinator } from '../coordination/coordinator.js'
import type { TableDescriptor } from '../model/descriptors.js'
import { assert, reportError } from '../model/errors.js'
import { regionDirectory } from '../region/layout.js'
import type { RegionAssignment, ServerControlService, TableLocation } from '../rpc/services.js'

interface Placement {
  readonly server: string
  /** The schema that the server was last given. */
  readonly table: TableDescriptor
}

/**
 * Makes the servers match the catalog. Every step can be repeated, so after a failure or a restart
 * the cure is to reconcile again. One call at a time.
 */
export class Assigner {
  /** Whether every region of the catalog is served as the catalog says, and no other is. */
  isSettled = false
  private readonly placements = new Map<number, Placement>()
  private readonly frozen = new Set<number>()

  constructor(
    private readonly catalog: Catalog,
    private readonly coordinator: Coordinator,
    private readonly connect: (serverId: string) => ServerControlService,
    private readonly onRegionGone: (directory: string) => void,
  ) {}

  async servers(): Promise<ServerControlService[]> {
    return (await this.coordinator.liveServers()).map(this.connect)
  }

  serverOf(regionId: number): ServerControlService {
    const placement = this.placements.get(regionId)
    assert(placement, 'a region of a reconciled catalog has a server')
    return this.connect(placement.server)
  }

  /** Undefined unless all its regions are served. */
  locate({ table, regions }: TableEntry): TableLocation | undefined {
    if (!regions.every(({ id }) => this.placements.get(id)?.table === table)) return undefined
    return {
      table,
      regions: regions.map((region) => ({
        ...region,
        server: this.placements.get(region.id)!.server,
      })),
    }
  }

  /** The next reconciliation thaws the region, unless the catalog has replaced it by then. */
  freeze(regionId: number): Promise<void> {
    this.frozen.add(regionId)
    return this.serverOf(regionId).freezeRegion(regionId)
  }

  async reconcile(): Promise<void> {
    this.isSettled = false
    await this.settleCatalog()
    const wanted = new Map<number, RegionAssignment>()
    for (const { table, regions } of this.catalog.contents.tables) {
      for (const region of regions) wanted.set(region.id, { table, region })
    }
    for (const id of this.frozen) if (wanted.has(id)) await this.serverOf(id).thawRegion(id)
    this.frozen.clear()

    const [server] = await this.coordinator.liveServers()
    assert(server !== undefined, 'a region server has registered')
    const changed = [...wanted.values()].filter(
      ({ table, region }) => this.placements.get(region.id)?.table !== table,
    )
    const gone = [...this.placements].filter(([id]) => !wanted.has(id))
    // Daughters open first, to inherit the parent's open files and cached blocks. Nobody learns of
    // them until the parent is gone, so it cannot answer a read after they have taken a write.
    try {
      await this.connect(server).openRegions(changed)
    } finally {
      await this.connect(server).dropRegions(gone.map(([id]) => id))
    }
    await this.coordinator.assign(
      new Map([
        ...gone.map(([id]) => [id, undefined] as const),
        ...changed.map(({ region }) => [region.id, server] as const),
      ]),
    )
    for (const [id, { table }] of gone) {
      this.placements.delete(id)
      this.onRegionGone(regionDirectory(table, id))
    }
    for (const { table, region } of changed) this.placements.set(region.id, { server, table })
    this.isSettled = true
  }

  /** While a failed split might still take effect, its parent must take no write. */
  private async settleCatalog(): Promise<void> {
    try {
      if (this.catalog.isInDoubt) await this.catalog.commit({})
    } catch (error) {
      for (const id of this.frozen) await this.serverOf(id).failHeldWrites(id, reportError(error))
      throw error
    }
  }
}
