import { setTimeout as sleep } from 'node:timers/promises'
import { type Database, open, type StoreStatus } from 'windrow'
import { startWindrow, type WindrowProcess } from '../scripts/cluster-process.js'
import { startZooKeeper, type ZooKeeper } from '../scripts/zookeeper/index.js'
import { inTemporaryFolder } from './support.js'

const WAIT_LIMIT_MS = 120_000

export async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  for (const deadline = performance.now() + WAIT_LIMIT_MS; !(await holds()); await sleep(50)) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${what}`)
  }
}

/** Two masters and three region servers with default settings, each a process, and one client. */
export class Rig {
  db!: Database
  private masters: WindrowProcess[] = []
  private readonly servers = new Set<WindrowProcess>()

  private constructor(
    readonly zookeeper: ZooKeeper,
    private readonly data: string,
  ) {}

  static use(measure: (rig: Rig) => Promise<void>): Promise<void> {
    return inTemporaryFolder(async (data) => {
      const rig = new Rig(await startZooKeeper(), data)
      try {
        await rig.start()
        await rig.untilWhole()
        await measure(rig)
      } finally {
        await rig.killAll()
        await rig.zookeeper.stop()
      }
    })
  }

  /** Resolves when the processes listen. */
  async start(): Promise<void> {
    const [masters] = await Promise.all([
      Promise.all([1, 2].map(() => this.spawn('master'))),
      Promise.all([1, 2, 3].map(() => this.addServer())),
    ])
    this.masters = masters
    const urls = masters.map(({ url }) => url)
    this.db = await open(urls, { timeoutMs: WAIT_LIMIT_MS })
  }

  async addServer(): Promise<WindrowProcess> {
    const server = await this.spawn('regionserver')
    this.servers.add(server)
    return server
  }

  async replace(server: WindrowProcess): Promise<void> {
    await server.stop('SIGKILL')
    this.servers.delete(server)
    await this.addServer()
    await this.untilWhole()
  }

  serverAt(url: string): WindrowProcess {
    return [...this.servers].find((server) => server.url === url)!
  }

  async statusOf({ url }: WindrowProcess): Promise<StoreStatus['servers'][number] | undefined> {
    return (await this.db.status()).servers.find(({ address }) => address === url)
  }

  async killAll(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    for (const group of [this.masters, [...this.servers]]) {
      await Promise.all(group.map((each) => each.stop(signal)))
    }
    this.servers.clear()
    await this.db?.close()
  }

  private untilWhole(): Promise<void> {
    return until('the cluster is whole', async () => {
      const { master, servers, unavailable } = await this.db.status()
      return !!master && servers.length === this.servers.size && unavailable.length === 0
    })
  }

  private spawn(role: string): Promise<WindrowProcess> {
    const { data, zookeeper } = this
    return startWindrow([role, '--data', data, '--zookeeper', zookeeper.hosts, '--port', '0'])
  }
}
