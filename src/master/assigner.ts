import type { Catalog, TableEntry } from '../catalog/catalog.js'
import type { Coordinator } from '../coordination/coordinator.js'
import type { TableDescriptor } from '../model/descriptors.js'
import type { Clock } from '../model/environment.js'
import { reportError, reviveError, UnavailableError, unavailable } from '../model/errors.js'
import { regionDirectory } from '../region/layout.js'
import type { RegionAssignment, ServerControlService, TableLocation } from '../rpc/services.js'
import { Balancer } from './balancer.js'
import { locateIn } from './locations.js'
import type { Member, Roster } from './roster.js'

interface Placement {
  readonly server: Member
  /** The schema that this master last gave the server. */
  readonly table: TableDescriptor | undefined
}

/**
 * Makes the servers match the catalog. Every step can be repeated, so after a failure or a restart
 * the cure is to reconcile again. One call at a time.
 */
export class Assigner {
  members: readonly Member[] = []
  /** Where servers were lost, and none has joined since. */
  readonly deadAddresses = new Set<string>()
  /** The regions that the last reconciliation could not have opened. */
  private readonly failures = new Map<number, { readonly server: Member; readonly error: Error }>()
  private isReconciled = false
  private isAllServed = false
  private readonly placements = new Map<number, Placement>()
  /** What clients are told. */
  private published = new Map<number, string>()
  private readonly waits = new Map<number, string>()
  private readonly preferred = new Map<number, Member>()
  private readonly withFrozenRegions = new Set<Member>()

  constructor(
    private readonly catalog: Catalog,
    private readonly roster: Roster,
    private readonly coordinator: Coordinator,
    private readonly clock: Clock,
    private readonly onGarbage: (directory: string | undefined) => void,
  ) {}

  /** Whether no server has a region, or a schema, that the catalog does not. */
  get isCurrent(): boolean {
    return this.isReconciled && !this.roster.hasNews
  }

  /** Whether, beyond that, every region was open at the last reconciliation. */
  get isSettled(): boolean {
    return this.isReconciled && this.isAllServed
  }

  memberOf(regionId: number): Member | undefined {
    return this.placements.get(regionId)?.server
  }

  serverOf(regionId: number): ServerControlService {
    const member = this.memberOf(regionId)
    if (!member) throw unavailable(`Region ${regionId} is waiting for ${this.waitingFor(regionId)}`)
    return member.control
  }

  locate(entry: TableEntry): TableLocation {
    return locateIn(entry, this.published, (id) => this.waitingFor(id))
  }

  balancer(): Balancer {
    return new Balancer(this.members, this.catalog.contents.tables, (id) => this.memberOf(id))
  }

  /** The next reconciliation thaws the region, unless the catalog has replaced it by then. */
  freeze(regionId: number): Promise<void> {
    const server = this.serverOf(regionId)
    this.withFrozenRegions.add(this.memberOf(regionId)!)
    return server.freezeRegion(regionId)
  }

  /** Says where the next reconciliation should open a region. */
  prefer(regionId: number, member: Member): void {
    this.preferred.set(regionId, member)
  }

  /** Takes a region from its server, for the next reconciliation to open on another. */
  async release(regionId: number, to: Member): Promise<void> {
    if (this.memberOf(regionId) === to) return
    await this.serverOf(regionId).releaseRegion(regionId)
    this.unplace(regionId)
    this.prefer(regionId, to)
  }

  async reconcile(): Promise<void> {
    this.isReconciled = false
    await this.settleCatalog()
    do {
      await this.updateMembers()
      await this.matchCatalog()
    } while (this.roster.hasNews)
    this.preferred.clear()
    // Until then, a fenced server could answer for a region that is gone, or with an old schema.
    if (this.roster.leaseLeftMs > 0) await this.clock.sleep(this.roster.leaseLeftMs)
    this.published = new Map(
      Array.from(this.placements, ([id, { server }]) => [id, server.address]),
    )
    this.waits.clear()
    await this.coordinator.publish(new Map(this.published))
    const [failure] = this.failures.values()
    if (failure && this.roster.isSole) throw failure.error
    this.isReconciled = true
  }

  private waitingFor(regionId: number): string {
    const failure = this.failures.get(regionId)
    if (failure) return `a server that can open it: ${failure.error.message}`
    if (this.members.every((member) => member.isDraining)) return 'a region server'
    return this.waits.get(regionId) ?? 'the master to assign it'
  }

  private unplace(regionId: number): void {
    this.placements.delete(regionId)
    this.published.delete(regionId)
  }

  private async updateMembers(): Promise<void> {
    const known = this.members
    this.members = await this.roster.update()
    for (const [id, { server }] of this.placements)
      if (!this.members.includes(server)) this.unplace(id)
    for (const { address, isDraining } of known) if (!isDraining) this.deadAddresses.add(address)
    for (const { address } of this.members) this.deadAddresses.delete(address)
    // A fenced server may go on leaving files until it rejoins, so a newcomer calls for a sweep too.
    const isSame =
      known.length === this.members.length && known.every((member) => this.members.includes(member))
    if (!isSame) this.onGarbage(undefined)
    for (const server of this.members.filter((member) => !known.includes(member))) {
      for (const id of server.inherited) this.placements.set(id, { server, table: undefined })
      if (server.inherited.length > 0) this.withFrozenRegions.add(server)
    }
  }

  private async matchCatalog(): Promise<void> {
    const wanted = new Set<number>()
    const orders = new Map(this.members.map((member) => [member, [] as RegionAssignment[]]))
    const balancer = this.balancer()
    for (const { table, regions } of this.catalog.contents.tables) {
      for (const region of regions) {
        wanted.add(region.id)
        const placement = this.placements.get(region.id)
        if (placement?.table === table) continue
        const server = placement?.server ?? this.chooseServer(balancer, table.id, region.id)
        if (server) orders.get(server)!.push({ table, region })
      }
    }
    for (const id of this.failures.keys()) if (!wanted.has(id)) this.failures.delete(id)
    const outcomes = await Promise.allSettled(
      Array.from(orders, ([server, assignments]) => this.direct(server, assignments, wanted)),
    )
    this.isAllServed = [...wanted].every((id) => this.placements.has(id))
    for (const outcome of outcomes) {
      // A server that does not answer is lost, which is news for the next round.
      if (outcome.status === 'rejected' && !(outcome.reason instanceof UnavailableError))
        throw outcome.reason
    }
  }

  private chooseServer(balancer: Balancer, tableId: number, regionId: number): Member | undefined {
    const preferred = this.members.find((member) => member === this.preferred.get(regionId))
    const server = preferred ?? balancer.emptiest(tableId, this.failures.get(regionId)?.server)
    if (!server) return undefined
    balancer.add(tableId, regionId, server)
    this.waits.set(regionId, `${server.address} to open it and replay any log`)
    return server
  }

  /**
   * Daughters open first, to inherit the parent's open files and cached blocks. No client learns of
   * their server until the parent is gone, so it cannot answer a read after they have taken a write.
   */
  private async direct(
    server: Member,
    assignments: RegionAssignment[],
    wanted: Set<number>,
  ): Promise<void> {
    const { control } = server
    if (assignments.length > 0) {
      const failures = new Map(await control.openRegions(assignments, this.roster.leaseLeftMs))
      for (const { table, region } of assignments) {
        const failure = failures.get(region.id)
        if (failure) this.failures.set(region.id, { server, error: reviveError(failure) })
        else this.failures.delete(region.id)
        if (!failure) this.placements.set(region.id, { server, table })
      }
    }
    const gone = [...this.placements].filter(
      ([id, placement]) => placement.server === server && !wanted.has(id),
    )
    if (gone.length > 0) await control.dropRegions(gone.map(([id]) => id))
    for (const [id, { table }] of gone) {
      this.unplace(id)
      this.onGarbage(table && regionDirectory(table, id))
    }
    if (this.withFrozenRegions.has(server)) await control.thawRegions()
    this.withFrozenRegions.delete(server)
  }

  /** While a failed split might still take effect, its parent must take no write. */
  private async settleCatalog(): Promise<void> {
    try {
      if (this.catalog.isInDoubt) await this.catalog.commit({})
    } catch (error) {
      if (!this.roster.isSole) throw error
      for (const { control } of this.withFrozenRegions)
        await control.failHeldWrites(reportError(error))
      throw error
    }
  }
}
