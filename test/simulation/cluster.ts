import { Database } from '../../src/client/database.js'
import {
  type ClusterNode,
  startMaster,
  startRegionServer,
  type World,
} from '../../src/database/cluster.js'
import { toError, UnavailableError } from '../../src/model/errors.js'
import type { Dial } from '../../src/rpc/channel.js'
import type { Services } from '../../src/rpc/endpoint.js'
import { RemoteConnection } from '../../src/rpc/remote-connection.js'
import type { RegionServer } from '../../src/server/region-server.js'
import { checkSettings } from '../../src/server/settings.js'
import { seededRandom } from '../support/random.js'
import { checkBackgroundError } from './checks/errors.js'
import { SimulatedChannel } from './world/channel.js'
import { Links } from './world/links.js'
import { Network } from './world/network.js'
import { Process } from './world/process.js'
import { Scheduler } from './world/scheduler.js'
import { ROOT, Storage } from './world/storage.js'
import { ZooKeeper } from './world/zookeeper.js'

/** Changes what a process sees of the world, to switch off a safeguard from outside. */
export type Sabotage = (world: World) => World

/** A machine that runs a master or a region server, and starts it again when it has ended. */
export class Host {
  process!: Process
  /** How long the next restart takes. */
  downtimeMs = 500
  /** A region server may come back at another port. */
  port = 7470
  isStopping = false
  private services: Services | undefined
  private node: ClusterNode | undefined

  constructor(
    private readonly cluster: Cluster,
    readonly name: string,
    readonly isMaster: boolean,
  ) {}

  get url() {
    return `ws://${this.name}:${this.port}`
  }

  /** The current life of its region server. */
  get server() {
    return this.process.isAlive ? (this.services?.regions() as RegionServer | undefined) : undefined
  }

  start() {
    const { scheduler, settings, sabotage } = this.cluster
    const process = (this.process = this.cluster.spawn(this.name))
    this.node = this.services = undefined
    this.isStopping = false
    process.onExit.push(() => scheduler.after(this.downtimeMs, () => this.start()))
    process.after(scheduler.random(), () => {
      const world = sabotage(this.worldOf(process))
      const starting = this.isMaster ? startMaster(world) : startRegionServer(world, settings)
      starting.then(
        (node) => (this.node = node),
        (error: unknown) => this.exit(process, error),
      )
    })
  }

  /** As SIGTERM does. */
  drain() {
    const { node, process } = this
    if (!node || this.isStopping) return
    this.isStopping = true
    process.after(0, () => {
      node.close().then(
        () => this.exit(process),
        (error: unknown) => this.exit(process, error),
      )
    })
  }

  private exit(process: Process, error?: unknown) {
    const { scheduler } = this.cluster
    const reason = error === undefined ? undefined : toError(error).message
    scheduler.note(this.name, `exits ${reason ?? 'cleanly'}`)
    if (reason) checkBackgroundError(scheduler, reason)
    process.kill()
  }

  private worldOf(process: Process): World {
    const { scheduler, storage, network, zookeeper } = this.cluster
    const log = (fields: object, message: string) => {
      scheduler.note(this.name, `logs ${message} ${JSON.stringify(fields)}`)
      if (message.startsWith('Background'))
        checkBackgroundError(scheduler, (fields as { reason: string }).reason)
    }
    return {
      fs: storage.seenBy(process),
      root: ROOT,
      clock: process.clock,
      random: scheduler.random,
      log: { info: log, warn: log },
      dial: this.cluster.dialFrom(process),
      listen: async (services, storeId) =>
        network.listen(process, this.url, (this.services = services), storeId),
      coordinate: () => zookeeper.connect(process),
    }
  }
}

/** Real masters, region servers and clients, in a world that one seed decides. */
export class Cluster {
  readonly scheduler: Scheduler
  readonly links: Links
  readonly storage: Storage
  readonly network: Network
  readonly zookeeper: ZooKeeper
  readonly hosts: Host[] = []
  settings = checkSettings({})
  /** How far each process's wall clock may be off. */
  maxSkewMs = 0

  constructor(
    seed: number,
    trace: string[] | undefined,
    readonly sabotage: Sabotage = (world) => world,
  ) {
    const scheduler = (this.scheduler = new Scheduler(seededRandom(seed), trace))
    const links = (this.links = new Links(scheduler))
    this.storage = new Storage(scheduler, links)
    this.network = new Network(scheduler, links)
    this.zookeeper = new ZooKeeper(scheduler, links)
  }

  get masters() {
    return this.hosts.filter((host) => host.isMaster)
  }

  get servers() {
    return this.hosts.filter((host) => !host.isMaster)
  }

  /** The master that ZooKeeper has elected, if any. */
  get leader() {
    const url = [...this.zookeeper.sessions.values()].find((each) => each.masterUrl)?.masterUrl
    return this.masters.find((host) => host.url === url)
  }

  start(masterCount: number, serverCount: number) {
    for (let i = 1; i <= masterCount; i++) this.hosts.push(new Host(this, `master${i}`, true))
    for (let i = 1; i <= serverCount; i++) this.hosts.push(new Host(this, `server${i}`, false))
    for (const host of this.hosts) host.start()
  }

  spawn(host: string) {
    const process = new Process(this.scheduler, host)
    process.skewMs = this.maxSkewMs * (2 * this.scheduler.random() - 1)
    return process
  }

  dialFrom(process: Process): Dial {
    return (url, storeId) => new SimulatedChannel(this.network, process, url, storeId)
  }

  /** Waits until some process answers. */
  async connect(host: string, timeoutMs: number) {
    const process = this.spawn(host)
    // Long pauses run late, or retries during an outage would be most of all events.
    const sleep = (ms: number) => process.clock.sleep(ms > 50 ? 3 * ms : ms)
    const options = { timeoutMs, clock: { ...process.clock, sleep }, random: this.scheduler.random }
    for (;;) {
      const urls = this.hosts.map(({ url }) => url)
      try {
        return new Database(await RemoteConnection.open(urls, this.dialFrom(process), options))
      } catch (error) {
        if (!(error instanceof UnavailableError))
          checkBackgroundError(this.scheduler, String(error))
        await this.scheduler.sleep(200)
      }
    }
  }
}
