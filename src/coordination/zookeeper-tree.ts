import { posix } from 'node:path'
import { escape, unescape } from 'node:querystring'
import zookeeper, { type ACL } from 'node-zookeeper-client'
import { invalid, newerFormat } from '../model/errors.js'
import { BUCKET_COUNT } from './zookeeper-buckets.js'
import { isRefusal, type Connection } from './zookeeper-connection.js'

//  <path>/<store id>                     holds the format's version
//    servers/<session>,<server id>,<n>   ephemeral; ZooKeeper appends n, which only grows
//    masters/<session>,<url>,<n>         ephemeral; the lowest n leads
//    regions                             names the last writer of its children
//    regions/0 ... regions/63            buckets of assignments
//
// With the session in its name, a znode is known for ours even if the reply to its creation was
// lost, and one left by an earlier session is never in the way.

const FORMAT_VERSION = 1
const MEMBER_NAME = /^([\da-f]{16}),([^,]*),(\d{10})$/
const ANY_VERSION = -1

const { CreateMode, Permission } = zookeeper
const ANYONE = new zookeeper.Id('world', 'anyone')
const OPEN = [new zookeeper.ACL(Permission.ALL, ANYONE)]
/** ZooKeeper puts the creator's digest in its place. */
const PRIVATE = [new zookeeper.ACL(Permission.ALL, new zookeeper.Id('auth', ''))]
/** For parents: any store may move in, and none can lock the others out. */
const SHARED = [new zookeeper.ACL(Permission.READ | Permission.CREATE | Permission.DELETE, ANYONE)]

const GROUPS = ['servers', 'masters'] as const
type Group = (typeof GROUPS)[number]

export interface Member {
  path: string
  value: string
  isOurs: boolean
}

export interface Roster {
  /** Oldest first. */
  members: Member[]
  /** Changes when the group's znode is made anew, as after a wipe. */
  generation: string
}

/** One store's znodes, as one connection sees them. A change to anything read calls `onChange`. */
export class Tree {
  private readonly session: string
  private readonly acl: ACL[]
  /** Each is watched, and dropped when it changes. */
  private readonly buckets = new Map<number, Promise<string>>()

  constructor(
    readonly connection: Connection,
    private readonly root: string,
    isPrivate: boolean,
    private readonly onChange: () => void,
  ) {
    this.session = connection.ticket.sessionId.toString('hex')
    this.acl = isPrivate ? PRIVATE : OPEN
  }

  /** Makes the lasting znodes that are missing. It writes nothing if all is as it should be. */
  async prepare(): Promise<void> {
    const version = await this.read(this.root).catch(ifAbsent)
    if (Number(version) > FORMAT_VERSION) {
      throw newerFormat(`The znode ${this.root}`, Number(version), FORMAT_VERSION)
    }
    if (version !== undefined && this.acl === PRIVATE) await this.checkNobodyIsShutOut()
    await this.ensure(this.root, String(FORMAT_VERSION))
    await Promise.all([...GROUPS, 'regions'].map((name) => this.ensure(this.at(name))))
    await Promise.all(eachBucket((index) => this.ensure(this.at('regions', index))))
  }

  /** Makes `value` this session's one entry in the group, and lists the group. */
  async join(group: Group, value: string | undefined): Promise<Roster> {
    for (;;) {
      const roster = await this.list(group)
      const ours = roster.members.filter((member) => member.isOurs)
      const kept = ours.find((member) => member.value === value)
      const outdated = ours.filter((member) => member !== kept)
      const isMissing = value !== undefined && !kept
      if (!isMissing && outdated.length === 0) return roster
      await this.connection.call<unknown>((client, reply) => {
        const change = client.transaction()
        for (const { path } of outdated) change.remove(path)
        if (isMissing) {
          const prefix = this.at(group, `${this.session},${escape(value)},`)
          change.create(prefix, Buffer.alloc(0), this.acl, CreateMode.EPHEMERAL_SEQUENTIAL)
        }
        change.commit(reply)
      })
    }
  }

  /** Asks ZooKeeper only for those that have changed. */
  readBuckets(): Promise<string[]> {
    return Promise.all(eachBucket((index) => this.buckets.get(index) ?? this.fetchBucket(index)))
  }

  /** Writes those that differ, each on condition that `leader` is still there. */
  async writeBuckets(texts: readonly string[], leader: Member, writer: string): Promise<void> {
    const stored = await this.readBuckets()
    const writes = texts.map(async (text, index) => {
      if (text === stored[index]) return
      await this.connection.call<unknown>((client, reply) => {
        const change = client.transaction().check(leader.path)
        change.setData(this.at('regions'), Buffer.from(writer))
        change.setData(this.at('regions', index), Buffer.from(text)).commit(reply)
      })
    })
    await Promise.all(writes)
  }

  /** Empty if the buckets have never been written. */
  lastWriter(): Promise<string> {
    return this.read(this.at('regions'))
  }

  /** One process that is given a secret must not take the znodes from a cluster that runs without. */
  private async checkNobodyIsShutOut(): Promise<void> {
    const rosters = await Promise.all(GROUPS.map((group) => this.list(group).catch(ifAbsent)))
    if (!rosters.some((roster) => roster?.members.length)) return
    if (isPrivateAcl(await this.aclOf(this.root))) return
    throw invalid(
      `This process has a secret, but the cluster at ${this.root} in ZooKeeper runs without one. It will join once those without have stopped.`,
    )
  }

  private aclOf(path: string): Promise<ACL[]> {
    return this.connection.call((client, reply) => client.getACL(path, reply))
  }

  private fetchBucket(index: number): Promise<string> {
    const text = this.read(this.at('regions', index), () => {
      this.buckets.delete(index)
      this.onChange()
    })
    this.buckets.set(index, text)
    text.catch(() => this.buckets.delete(index))
    return text
  }

  private async list(group: Group): Promise<Roster> {
    const [names, createdAt] = await this.connection.call<[string[], Buffer]>((client, reply) => {
      client.getChildren(this.at(group), this.onChange, (error, children, stat) => {
        reply(error, [children, stat?.ctime])
      })
    })
    const members = names
      .map((name) => MEMBER_NAME.exec(name))
      .filter((match) => match !== null)
      .sort((a, b) => Number(a[3]) - Number(b[3]))
      .map(([name, session, value]) => ({
        path: this.at(group, name),
        value: unescape(value!),
        isOurs: session === this.session,
      }))
    return { members, generation: createdAt.toString('hex') }
  }

  private async read(path: string, watcher?: () => void): Promise<string> {
    const data = await this.connection.call<Buffer | undefined>((client, reply) => {
      if (watcher) client.getData(path, watcher, reply)
      else client.getData(path, reply)
    })
    return data?.toString() ?? ''
  }

  private async ensure(path: string, text = ''): Promise<void> {
    const acl = await this.aclOf(path).catch(ifAbsent)
    if (!acl) {
      await this.create(path, text, this.acl)
      // Somebody else may have been first.
      await this.ensure(path, text)
    } else if (this.acl === PRIVATE && !isPrivateAcl(acl)) {
      // The store ran without a secret before.
      await this.connection.call<unknown>((client, reply) => {
        client.setACL(path, PRIVATE, ANY_VERSION, reply)
      })
    }
  }

  private async create(path: string, text: string, acl: ACL[]): Promise<void> {
    try {
      await this.connection.call<unknown>((client, reply) => {
        client.create(path, Buffer.from(text), acl, CreateMode.PERSISTENT, reply)
      })
    } catch (error) {
      if (isRefusal(error, 'NODE_EXISTS')) return
      if (!isRefusal(error, 'NO_NODE') || path.length > this.root.length) throw error
      await this.create(posix.dirname(path), '', SHARED)
      await this.create(path, text, acl)
    }
  }

  private at(...names: (string | number)[]): string {
    return [this.root, ...names].join('/')
  }
}

/** Since we could read the ACL, its one digest is ours. */
function isPrivateAcl(acl: ACL[]): boolean {
  return acl.length === 1 && acl[0]?.id.scheme === 'digest'
}

function eachBucket<T>(step: (index: number) => T): T[] {
  return Array.from({ length: BUCKET_COUNT }, (_, index) => step(index))
}

function ifAbsent(error: unknown): undefined {
  if (!isRefusal(error, 'NO_NODE')) throw error
  return undefined
}
