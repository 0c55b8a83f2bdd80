import type { Assignments, ClusterCoordinator } from '../../../src/coordination/coordinator.js'
import { StateError, StorageError } from '../../../src/model/errors.js'
import { type Links, ZOOKEEPER } from './links.js'
import type { Process } from './process.js'
import type { Scheduler } from './scheduler.js'

const PING_MS = 1000

interface Session {
  heardAtMs: number
  serverId?: string | undefined
  masterUrl?: string | undefined
}

/** Sessions, an election and assignments. Each process learns of a change in its own time. */
export class ZooKeeper {
  sessionTimeoutMs = 5000
  /** How late a process may learn of a change. */
  lagMs = 5
  /** Oldest first, which is the order of the election. */
  readonly sessions = new Map<Coordinator, Session>()
  assignments: Assignments = new Map()
  lastWriter: Coordinator | undefined
  private downUntilMs = 0

  constructor(
    readonly scheduler: Scheduler,
    private readonly links: Links,
  ) {
    this.expireSessions()
  }

  connect(process: Process): ClusterCoordinator {
    return new Coordinator(this, process)
  }

  /** Sessions outlive it, and their time starts again. */
  stop(ms: number) {
    this.downUntilMs = Math.max(this.downUntilMs, this.scheduler.nowMs + ms)
    for (const session of this.sessions.values()) session.heardAtMs = this.downUntilMs
  }

  wipe() {
    this.sessions.clear()
    this.assignments = new Map()
    this.lastWriter = undefined
  }

  isReachableFrom({ host }: Process) {
    const delayMs = this.links.delayMs(host, ZOOKEEPER) + this.links.delayMs(ZOOKEEPER, host)
    return delayMs === 0 && this.scheduler.nowMs >= this.downUntilMs
  }

  end(coordinator: Coordinator) {
    if (this.sessions.delete(coordinator)) this.notify()
  }

  notify() {
    for (const coordinator of this.sessions.keys()) coordinator.wake()
  }

  private expireSessions() {
    for (const [coordinator, { heardAtMs }] of this.sessions) {
      if (this.scheduler.nowMs - heardAtMs > this.sessionTimeoutMs) this.end(coordinator)
    }
    this.scheduler.after(PING_MS, () => this.expireSessions())
  }
}

class Coordinator implements ClusterCoordinator {
  liveServers: ReadonlySet<string> = new Set()
  leader: string | undefined
  isLeader = false
  onChange: (() => void) | undefined
  private serverId: string | undefined
  private masterUrl: string | undefined
  private published: Assignments | undefined
  private isAwake = false
  private isClosed = false
  private readonly stopPinging: () => void

  constructor(
    private readonly zookeeper: ZooKeeper,
    private readonly process: Process,
  ) {
    this.stopPinging = process.clock.every(PING_MS, () => this.synchronize())
    this.wake()
  }

  announce(serverId: string) {
    this.serverId = serverId
    this.wake()
  }

  campaign(url: string) {
    this.masterUrl = url
    this.wake()
  }

  async publish(assignments: Assignments) {
    this.checkOpen()
    this.published = assignments
    this.wake()
  }

  async assignments() {
    this.checkOpen()
    if (this.isLeader && this.published) return this.published
    if (!this.zookeeper.isReachableFrom(this.process))
      throw new StorageError('IO_ERROR', 'Not connected to ZooKeeper')
    const { assignments } = this.zookeeper
    await this.process.clock.sleep(this.lagMs())
    return assignments
  }

  async close() {
    this.isClosed = true
    this.isLeader = false
    this.stopPinging()
    if (this.zookeeper.isReachableFrom(this.process)) this.zookeeper.end(this)
  }

  wake() {
    if (this.isAwake) return
    this.isAwake = true
    const synchronize = () => {
      this.isAwake = false
      this.synchronize()
    }
    this.process.after(this.lagMs(), synchronize, 'calls ZooKeeper')
  }

  private lagMs() {
    return this.zookeeper.lagMs * this.zookeeper.scheduler.random()
  }

  private checkOpen() {
    if (this.isClosed) throw new StateError('CLOSED', 'The coordinator is closed')
  }

  private synchronize() {
    const { zookeeper, serverId, masterUrl } = this
    if (this.isClosed || !zookeeper.isReachableFrom(this.process)) return
    const { sessions, lastWriter } = zookeeper
    const before = sessions.get(this)
    if (!before && this.isLeader) this.show(this.liveServers, undefined, false)
    sessions.set(this, { heardAtMs: zookeeper.scheduler.nowMs, serverId, masterUrl })
    if (before?.serverId !== serverId || before?.masterUrl !== masterUrl) zookeeper.notify()

    const [winner, session] = [...sessions].find(([, each]) => each.masterUrl) ?? []
    const wasOverwritten = !this.isLeader && (lastWriter ?? this) !== this
    if (winner !== this || wasOverwritten) this.published = undefined
    if (this.published) {
      zookeeper.assignments = this.published
      zookeeper.lastWriter = this
    }
    const servers = [...sessions.values()].flatMap((each) => each.serverId ?? [])
    this.show(new Set(servers), session?.masterUrl, winner === this)
  }

  private show(servers: ReadonlySet<string>, leader: string | undefined, isLeader: boolean) {
    const isSame =
      leader === this.leader &&
      isLeader === this.isLeader &&
      [...servers].join() === [...this.liveServers].join()
    if (isSame) return
    Object.assign(this, { liveServers: servers, leader, isLeader })
    this.zookeeper.scheduler.note(this.process.host, `sees ${leader} lead ${[...servers].join()}`)
    this.onChange?.()
  }
}
