import type { Catalog } from '../catalog/catalog.js'
import { FENCE_WAIT_MS, type Members } from '../catalog/members.js'
import type { ClusterCoordinator } from '../coordination/coordinator.js'
import type { Clock } from '../model/environment.js'
import { StateError } from '../model/errors.js'
import type { Channel } from '../rpc/channel.js'
import type { Logger } from '../rpc/services.js'
import type { Member, Roster } from './roster.js'
import { HEARTBEAT_MS, type OnHeartbeat, WatchedServer } from './watched-server.js'

/** Newcomers are looked for when ZooKeeper has one, and this often in case it is down. */
const BEATS_BETWEEN_SEARCHES = 10

export interface ClusterRosterOptions {
  readonly masterId: string
  readonly catalog: Catalog
  readonly members: Members
  readonly coordinator: ClusterCoordinator
  readonly dial: (url: string) => Channel
  readonly clock: Clock
  readonly log: Logger
  readonly onChange: () => void
  readonly onHeartbeat: OnHeartbeat
  readonly onError: (error: unknown) => void
}

/** Watches a cluster's servers, and fences those that it gives up. */
export class ClusterRoster implements Roster {
  readonly isSole = false
  hasNews = true
  private readonly watched = new Map<string, WatchedServer>()
  /** When the lease of each server that this master fenced has surely run out. */
  private readonly fenced = new Map<string, number>()
  private lastLeaseEnd = -Infinity
  private hasVeterans = false
  private searching: Promise<void> | undefined
  private beats = 0
  private isClosed = false
  private readonly stopBeating: () => void

  constructor(private readonly options: ClusterRosterOptions) {
    this.stopBeating = options.clock.every(HEARTBEAT_MS, () => this.beat())
  }

  get leaseLeftMs(): number {
    return Math.max(0, this.lastLeaseEnd - this.options.clock.monotonic())
  }

  async update(): Promise<readonly Member[]> {
    const { catalog, members, clock, log } = this.options
    if (!this.hasVeterans) await this.awaitVeterans()
    if (this.isClosed) throw new StateError('CLOSED', 'This master has stepped down')
    this.hasNews = false
    const servers = [...this.watched.values()].map((server) => ({
      server,
      reason: server.lostBecause,
    }))
    for (const { server, reason } of servers) {
      if (reason === undefined) continue
      try {
        await catalog.confirmLead()
        await members.fence(server.id)
        const hasLeft = (await members.urlOf(server.id)) === undefined
        const leaseEnd = clock.monotonic() + (hasLeft ? 0 : FENCE_WAIT_MS)
        this.lastLeaseEnd = Math.max(this.lastLeaseEnd, leaseEnd)
        this.fenced.set(server.id, leaseEnd)
        this.watched.delete(server.id)
        const fields = { server: server.id, address: server.address }
        if (hasLeft) log.info(fields, 'A server has left')
        else log.warn({ ...fields, reason }, 'Fenced a server')
      } catch (error) {
        this.hasNews = true
        throw error
      }
    }
    return servers
      .filter(({ server, reason }) => reason === undefined && server.isAdopted)
      .map(({ server }) => server)
  }

  close(): void {
    this.isClosed = true
    this.stopBeating()
    for (const server of this.watched.values()) server.lose('the master has stepped down')
  }

  /** The servers that were there at the takeover may hold regions, or be obeying the last master. */
  private async awaitVeterans(): Promise<void> {
    const { members, clock } = this.options
    await this.search()
    const veterans = [...this.watched.values()]
    while (veterans.some((server) => !server.isAdopted && server.lostBecause === undefined)) {
      await clock.sleep(HEARTBEAT_MS / 20)
    }
    // The last master may have fenced one after we took it on, and given its regions to a later one.
    for (const server of veterans) {
      if (await members.isFenced(server.id)) server.lose('an earlier master had fenced it')
    }
    this.hasVeterans = true
  }

  private beat(): void {
    const { liveServers } = this.options.coordinator
    for (const server of this.watched.values()) server.beat(liveServers.has(server.id))
    const hasNewcomer = [...liveServers].some((id) => !this.watched.has(id) && !this.fenced.has(id))
    if (++this.beats % BEATS_BETWEEN_SEARCHES === 0 || hasNewcomer)
      this.search().catch(this.options.onError)
  }

  private search(): Promise<void> {
    return (this.searching ??= this.watchNewcomers().finally(() => (this.searching = undefined)))
  }

  private async watchNewcomers(): Promise<void> {
    const { masterId, members, coordinator, clock, dial, onChange, onHeartbeat } = this.options
    const noteChange = (): void => {
      this.hasNews = true
      onChange()
    }
    for (const id of await members.ids()) {
      if (clock.monotonic() > (this.fenced.get(id) ?? Infinity)) await members.forget(id)
      if (this.watched.has(id) || this.fenced.has(id)) continue
      const [url, isFenced] = await Promise.all([members.urlOf(id), members.isFenced(id)])
      if (url === undefined || this.isClosed) continue
      const server = new WatchedServer(id, url, dial(url), masterId, noteChange, onHeartbeat)
      this.watched.set(id, server)
      if (isFenced) server.lose('an earlier master had fenced it')
      else server.beat(coordinator.liveServers.has(id))
    }
  }
}
