import { UnavailableError, unavailable, toError } from '../model/errors.js'
import type { Channel } from '../rpc/channel.js'
import { CONTROL_METHODS, isGone, memberProxy, proxyOf } from '../rpc/proxies.js'
import type { Heartbeat, MemberService, ServerControlService } from '../rpc/services.js'
import type { Member } from './roster.js'

export const HEARTBEAT_MS = 200
/** Silence that counts as death once ZooKeeper has lost the server too, and whatever ZooKeeper says. */
const SILENT_BEATS = 2000 / HEARTBEAT_MS
const MAX_SILENT_BEATS = 8000 / HEARTBEAT_MS
/** A command that takes this long is stuck on a disk, and holds up every other recovery. */
const MAX_COMMAND_BEATS = 120_000 / HEARTBEAT_MS
/** The weight of the last heartbeat in the load. */
const SMOOTHING = 0.2

export type OnHeartbeat = (heartbeat: Heartbeat, followsGap: boolean) => void

/** A cluster's server as its master sees it: first joining, then serving, and at last lost. */
export class WatchedServer implements Member {
  readonly control: ServerControlService
  inherited: readonly number[] = []
  isAdopted = false
  isDraining = false
  load = 0
  /** Why the master has given it up. */
  lostBecause: string | undefined
  private readonly service: MemberService
  private isAsking = false
  /** Whether the last heartbeat went unanswered, so that its reports may be lost. */
  private isAnswerMissing = false
  /** Counted, not timed: a master that was frozen must not blame the others. */
  private silentBeats = 0
  private beats = 0
  /** The commands under way, oldest first. */
  private readonly commands = new Set<{ readonly startBeat: number }>()
  private callCount: number | undefined

  constructor(
    readonly id: string,
    readonly address: string,
    private readonly channel: Channel,
    private readonly masterId: string,
    private readonly onChange: () => void,
    private readonly onHeartbeat: OnHeartbeat,
  ) {
    this.service = memberProxy(channel, id)
    this.control = proxyOf<ServerControlService>(CONTROL_METHODS, (method, args) =>
      this.command(method, args),
    )
  }

  beat(isInZooKeeper: boolean): void {
    if (this.lostBecause !== undefined) return
    if (++this.silentBeats > (isInZooKeeper ? MAX_SILENT_BEATS : SILENT_BEATS)) {
      return this.lose(isInZooKeeper ? 'it does not answer' : 'its ZooKeeper session has ended')
    }
    const [oldest] = this.commands
    if (++this.beats - (oldest?.startBeat ?? Infinity) > MAX_COMMAND_BEATS)
      return this.lose('a command is stuck')
    if (this.isAsking) return
    this.isAsking = true
    void (this.isAdopted ? this.askForNews() : this.adopt())
      .then(
        () => (this.silentBeats = 0),
        (error: unknown) => isGone(error) && this.lose(toError(error).message),
      )
      .finally(() => (this.isAsking = false))
  }

  /** Fails the commands under way. */
  lose(reason: string): void {
    if (this.lostBecause !== undefined) return
    this.lostBecause = reason
    this.channel.close()
    this.onChange()
  }

  private async adopt(): Promise<void> {
    this.inherited = await this.service.adopt(this.masterId)
    this.isAdopted = true
    this.onChange()
  }

  private async askForNews(): Promise<void> {
    const followsGap = this.isAnswerMissing
    this.isAnswerMissing = true
    const heartbeat = await this.service.heartbeat(this.masterId)
    this.isAnswerMissing = false
    const calls = Math.max(0, heartbeat.callCount - (this.callCount ?? heartbeat.callCount))
    const perSecond = (calls * 1000) / (HEARTBEAT_MS * Math.max(this.silentBeats, 1))
    this.load += SMOOTHING * (perSecond - this.load)
    this.callCount = heartbeat.callCount
    this.onHeartbeat(heartbeat, followsGap)
    if (this.isDraining === heartbeat.isDraining) return
    this.isDraining = heartbeat.isDraining
    this.onChange()
  }

  /** A command that gets no answer may still be carried out, at any time. Only fencing ends that. */
  private async command(method: keyof ServerControlService, args: unknown[]): Promise<unknown> {
    const command = { startBeat: this.beats }
    this.commands.add(command)
    try {
      return await this.service.obey(this.masterId, method, args)
    } catch (error) {
      if (!(error instanceof UnavailableError) && !isGone(error)) throw error
      const { message } = toError(error)
      if (method !== 'serverStatus') this.lose(message)
      throw unavailable(`Server ${this.address} did not answer the master: ${message}`)
    } finally {
      this.commands.delete(command)
    }
  }
}
