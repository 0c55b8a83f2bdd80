import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Database, open } from 'windrow'
import { startZooKeeper, type ZooKeeper } from '../../scripts/zookeeper/index.js'
import { Node } from './node.js'

/** Longer than any run of faults, so that every call is retried until it has an answer. */
const CALL_TIMEOUT_MS = 120_000

/** ZooKeeper, two masters and three region servers, each a process of its own. */
export class Cluster {
  readonly nodes: readonly Node[]

  private constructor(
    readonly zookeeper: ZooKeeper,
    readonly masters: readonly Node[],
    readonly servers: readonly Node[],
  ) {
    this.nodes = [...masters, ...servers]
  }

  /**
   * The first of each role has no link before it, so its port refuses connections when it is dead.
   * The others' links still accept them, and their deaths must be found out the slow way.
   */
  static async start(folder: string, serverFlags: string[], fail: (problem: string) => void) {
    const zookeeper = await startZooKeeper({ folder: join(folder, 'zookeeper') })
    const around = { folder, zookeeperPort: zookeeper.port, fail }
    const create = (numbers: number[], args: string[]) =>
      Promise.all(numbers.map((n) => Node.create(`${args[0]}-${n}`, args, n > 1, around)))
    const cluster = new Cluster(
      zookeeper,
      await create([1, 2], ['master']),
      await create([1, 2, 3], ['regionserver', ...serverFlags]),
    )
    await Promise.all(cluster.nodes.map((node) => node.start()))
    return cluster
  }

  /** Or the last that was. */
  get activeMaster() {
    return this.masters.reduce((a, b) => (a.activeAtMs > b.activeAtMs ? a : b))
  }

  connect() {
    const urls = this.masters.map(({ url }) => url)
    return open(urls, { timeoutMs: CALL_TIMEOUT_MS })
  }

  /** Resolves when there is a master, with every server, and every region is served. */
  async whole(db: Database, limitMs: number) {
    for (const deadline = performance.now() + limitMs; ; await sleep(50)) {
      const status = await db.status()
      const { master, servers, unavailable } = status
      if (master && servers.length === this.servers.length && unavailable.length === 0) return
      if (performance.now() > deadline) {
        throw new Error(`The cluster is not whole after ${limitMs} ms: ${JSON.stringify(status)}`)
      }
    }
  }

  timesLogged(message: string) {
    return this.nodes.reduce((sum, { logged }) => sum + (logged.get(message) ?? 0), 0)
  }

  async kill() {
    await Promise.all([this.zookeeper.stop(), ...this.nodes.map((node) => node.kill())])
    await Promise.all(this.nodes.map(async ({ link }) => link?.close()))
  }
}
