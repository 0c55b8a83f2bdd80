import { createHmac, randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { invalid, StateError, StorageError, toError, WindrowError } from '../model/errors.js'
import type { Assignments, ClusterCoordinator } from './coordinator.js'
import { BucketDecoder, encodeBuckets } from './zookeeper-buckets.js'
import { isRefusal, type Connection } from './zookeeper-connection.js'
import { parseHosts } from './zookeeper-hosts.js'
import { Session } from './zookeeper-session.js'
import { Tree, type Roster } from './zookeeper-tree.js'

export interface ZooKeeperOptions {
  /** `host:port,host:port[/path]`. The path is /windrow by default. */
  hosts: string
  storeId: string
  /** With one, only those who have it can read or write the store's znodes. */
  secret: string | undefined
  /** How long a silent process counts as live. ZooKeeper may raise or lower it to its own bounds. */
  sessionTimeoutMs: number
  /** Told of each trouble once, while it lasts. The coordinator goes on trying. */
  onError: (error: unknown) => void
  /** True once the store's znodes have been read, and false when they no longer can be. */
  onState?: (isConnected: boolean) => void
}

const RETRY_MS = 1000
const RETRY_AFTER_DELETION_MS = 50

/** Returns at once, and connects in the background. */
export function connectZooKeeper(options: ZooKeeperOptions): ClusterCoordinator {
  return new ZooKeeperCoordinator(options)
}

/**
 * Keeps what should be in ZooKeeper, and reconciles: any call, watch or new connection leads to one
 * more pass of the same idempotent steps.
 */
class ZooKeeperCoordinator implements ClusterCoordinator {
  liveServers: ReadonlySet<string> = new Set()
  leader: string | undefined
  isLeader = false
  candidates: readonly string[] = []
  onChange: (() => void) | undefined

  private serverId: string | undefined
  private masterUrl: string | undefined
  private published: string[] | undefined

  private readonly writerId = randomUUID()
  private readonly root: string
  private readonly session: Session
  private readonly decoder = new BucketDecoder()
  private tree: Tree | undefined
  /** Whether the last pass over `tree` went well. */
  private isConnected = false
  private isReconciling = false
  private needsPass = false
  private retry: NodeJS.Timeout | undefined
  private trouble: Error | undefined
  private readonly reported = new Set<string>()
  private closing: Promise<void> | undefined

  private generation: string | undefined
  /** Servers that were live before a wipe, and still have time to announce themselves again. */
  private awaitedServers = new Set<string>()
  private grace: NodeJS.Timeout | undefined

  constructor(private readonly options: ZooKeeperOptions) {
    const { endpoints, path } = parseHosts(options.hosts)
    this.root = `${path}/${encodeURIComponent(options.storeId)}`
    this.session = new Session({
      endpoints,
      credentials: credentialsOf(options),
      sessionTimeoutMs: options.sessionTimeoutMs,
      onOpened: (connection) => this.onOpened(connection),
      onEnded: (why, isExpired) => this.onEnded(why, isExpired),
    })
  }

  announce(serverId: string): void {
    this.serverId = serverId
    this.wake()
  }

  campaign(url: string): void {
    this.masterUrl = url
    this.wake()
  }

  async publish(assignments: Assignments): Promise<void> {
    this.checkOpen()
    this.published = encodeBuckets(assignments)
    this.wake()
  }

  async assignments(): Promise<Assignments> {
    this.checkOpen()
    if (this.isLeader && this.published) return this.decoder.decode(this.published)
    if (!this.tree || !this.isConnected) {
      throw this.trouble ?? new StorageError('IO_ERROR', 'Not connected to ZooKeeper yet')
    }
    try {
      return this.decoder.decode(await this.tree.readBuckets())
    } catch (error) {
      throw this.explain(error)
    }
  }

  close(): Promise<void> {
    this.tree = undefined
    this.isLeader = false
    clearTimeout(this.retry)
    clearTimeout(this.grace)
    return (this.closing ??= this.session.close())
  }

  private checkOpen(): void {
    if (this.closing) throw new StateError('CLOSED', 'The coordinator is closed')
  }

  private onOpened(connection: Connection): void {
    const isPrivate = this.options.secret !== undefined
    this.tree = new Tree(connection, this.root, isPrivate, () => this.wake())
    this.wake()
  }

  private onEnded(why: Error, isExpired: boolean): void {
    this.tree = undefined
    this.fail(why)
    // Another may have led meanwhile, so even if we win again it must be as a new leader.
    if (isExpired && this.isLeader) this.show(this.liveServers, undefined, false)
  }

  private wake(): void {
    this.needsPass = true
    if (!this.isReconciling) void this.reconcile()
  }

  private async reconcile(): Promise<void> {
    this.isReconciling = true
    while (this.needsPass && this.tree) {
      const { tree } = this
      this.needsPass = false
      clearTimeout(this.retry)
      try {
        await this.pass(tree)
      } catch (error) {
        if (tree !== this.tree || tree.connection.isEnded) continue
        this.fail(this.explain(error))
        const pauseMs = isRefusal(error, 'NO_NODE') ? RETRY_AFTER_DELETION_MS : RETRY_MS
        if (!this.closing) this.retry = setTimeout(() => this.wake(), pauseMs)
      }
    }
    this.isReconciling = false
  }

  private async pass(tree: Tree): Promise<void> {
    if (!this.isConnected) await tree.prepare()
    const [servers, masters] = await Promise.all([
      tree.join('servers', this.serverId),
      tree.join('masters', this.masterUrl),
    ])
    const [leader] = masters.members
    this.candidates = [...new Set(masters.members.map((member) => member.value))]
    const isNewTerm = leader?.isOurs && !this.isLeader
    const lastWriter = isNewTerm ? await tree.lastWriter() : ''
    if (tree !== this.tree) return
    // What we published as an earlier leader must not come back over a later leader's word.
    const wasOverwritten = lastWriter !== '' && lastWriter !== this.writerId
    if (wasOverwritten || leader?.isOurs === false) this.published = undefined
    const wasConnected = this.isConnected
    this.isConnected = true
    this.show(this.withAwaited(servers), leader?.value, leader?.isOurs ?? false)
    if (!wasConnected) this.tell(() => this.options.onState?.(true))
    if (leader?.isOurs && this.published)
      await tree.writeBuckets(this.published, leader, this.writerId)
    this.reported.clear()
  }

  /** A wipe says nothing about who lives: each server gets as long as a session would have. */
  private withAwaited({ members, generation }: Roster): Set<string> {
    if (generation !== this.generation) {
      this.generation = generation
      this.awaitedServers = new Set(this.liveServers)
      clearTimeout(this.grace)
      this.grace = setTimeout(() => {
        this.awaitedServers.clear()
        this.wake()
      }, this.options.sessionTimeoutMs)
    }
    const present = members.map((member) => member.value)
    for (const serverId of present) this.awaitedServers.delete(serverId)
    return new Set([...this.awaitedServers, ...present])
  }

  private show(servers: ReadonlySet<string>, leader: string | undefined, isLeader: boolean): void {
    const hasSameServers = isDeepStrictEqual(servers, this.liveServers)
    if (this.closing || (hasSameServers && leader === this.leader && isLeader === this.isLeader)) {
      return
    }
    this.liveServers = servers
    this.leader = leader
    this.isLeader = isLeader
    this.tell(() => this.onChange?.())
  }

  private fail(error: Error): void {
    this.trouble = error
    if (this.isConnected) {
      this.isConnected = false
      this.tell(() => this.options.onState?.(false))
    }
    if (this.reported.has(error.message)) return
    this.reported.add(error.message)
    this.options.onError(error)
  }

  /** A listener that throws must not stop the reconciling. */
  private tell(listener: () => void): void {
    try {
      if (!this.closing) listener()
    } catch (error) {
      this.options.onError(error)
    }
  }

  private explain(error: unknown): Error {
    if (error instanceof WindrowError) return error
    if (isRefusal(error, 'NO_AUTH')) {
      const mismatch =
        this.options.secret === undefined
          ? 'the cluster has a secret and this process has none'
          : "this process's secret is not the cluster's"
      return invalid(
        `ZooKeeper denies access to ${this.root}. Either ${mismatch}, or an ACL above that znode forbids making it. To change a cluster's secret, give it another path too: host:port/path.`,
      )
    }
    const message = `ZooKeeper failed a call under ${this.root}: ${toError(error).message}`
    return new StorageError('IO_ERROR', message, { cause: error })
  }
}

/** Digest authentication sends its password in the clear, so that must be good for nothing else. */
function credentialsOf({ secret, storeId }: ZooKeeperOptions): string | undefined {
  if (secret === undefined) return undefined
  return `windrow:${createHmac('sha256', secret).update(`zookeeper ${storeId}`).digest('hex')}`
}
