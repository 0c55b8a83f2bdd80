import type { Cluster, Host } from './cluster.js'
import { ANYONE, STORAGE, ZOOKEEPER } from './world/links.js'

/** Steps at which a fault is likeliest to do harm. The first is any step. */
const DELICATE_STEPS = [
  /./,
  /createIfAbsent/,
  /createIfAbsent .*(catalog|manifest)/,
  /^(done )?remove/,
  /^(done )?(append|sync) .*wal/,
  /^done list .*(fences|catalog)/,
  /obey/,
]

/** Breaks things. Each fault ends by itself, at a time that is known when it begins. */
export class Faults {
  private lastEndMs = 0

  constructor(
    private readonly cluster: Cluster,
    private readonly clientHosts: string[],
  ) {}

  readonly kinds: Record<string, () => void> = {
    kill: () => this.atSomeStep((host) => this.kill(host)),
    freeze: () => this.atSomeStep((host) => host.process.freeze(this.last(`${host.name} freezes`))),
    unplug: () =>
      this.atSomeStep((host) => {
        this.kill(host)
        this.cluster.links.part(host.name, ANYONE, host.downtimeMs)
      }),
    drain: () => {
      const host = this.victim()
      host.downtimeMs = this.last(`${host.name} drains`)
      host.drain()
    },
    partition: () =>
      this.atSomeStep(({ name }) => {
        const { links, hosts } = this.cluster
        const names = hosts.map((host) => host.name)
        const other = this.random.pick([...names, ...this.clientHosts, STORAGE, ZOOKEEPER, ANYONE])
        const [from, to] = this.random.chance(0.5) ? [name, other] : [other, name]
        if (this.random.chance(0.3)) links.block(from, to, this.last(`${from} cannot reach ${to}`))
        else links.part(from, to, this.last(`${from} and ${to} are parted`))
      }),
    // It goes on working for clients, while the others take it for dead.
    shun: () =>
      this.atSomeStep(({ name }) => {
        const ms = this.last(`${name} loses ZooKeeper and the masters`, 5000)
        for (const other of [ZOOKEEPER, ...this.cluster.masters.map((host) => host.name)])
          this.cluster.links.part(name, other, ms)
      }),
    zookeeperOutage: () => this.cluster.zookeeper.stop(this.last('ZooKeeper stops')),
    zookeeperWipe: () => {
      this.cluster.zookeeper.wipe()
      this.cluster.zookeeper.stop(this.last('ZooKeeper is wiped'))
    },
    powerLoss: () =>
      this.atSomeStep(() => {
        for (const host of this.cluster.hosts) this.kill(host)
        this.cluster.zookeeper.stop(this.last('the power fails'))
        this.cluster.storage.losePower()
      }),
    clockJump: () => {
      const { name, process } = this.victim()
      process.skewMs = 30_000 * (2 * this.random() - 1)
      this.cluster.scheduler.note('fault', `the clock of ${name} is off by ${process.skewMs} ms`)
    },
  }

  /** Resolves when the last one has ended. */
  async end() {
    const { hosts, scheduler, storage, network } = this.cluster
    for (const { process } of hosts) process.beforeStep = undefined
    storage.failureRate = storage.stallRate = network.resetRate = network.stallRate = 0
    await scheduler.sleep(Math.max(0, this.lastEndMs - scheduler.nowMs))
    scheduler.note('fault', 'none from here on')
  }

  private get random() {
    return this.cluster.scheduler.random
  }

  private victim() {
    const { leader, hosts } = this.cluster
    return leader && this.random.chance(0.3) ? leader : this.random.pick(hosts)
  }

  private atSomeStep(strike: (host: Host) => void) {
    const host = this.victim()
    const { process } = host
    const pattern = this.random.pick(DELICATE_STEPS)
    let stepsLeft = this.random.int(6)
    process.beforeStep = (step) => {
      if (!pattern.test(step) || stepsLeft-- > 0) return
      process.beforeStep = undefined
      this.cluster.scheduler.note('fault', `strikes ${host.name} before: ${step}`)
      strike(host)
    }
  }

  private kill(host: Host) {
    host.downtimeMs = this.last(`${host.name} is killed`, this.random.pick([20, 20, 1000]))
    if (!host.isMaster && this.random.chance(0.3)) host.port++
    host.process.kill()
  }

  /** Picks how long a fault lasts: often less than any timeout, often more than all. */
  private last(what: string, minMs = this.random.pick([20, 1000, 4000])) {
    const { scheduler } = this.cluster
    const ms = Math.round(scheduler.between(minMs, 10_000))
    scheduler.note('fault', `${what}, for ${ms} ms`)
    this.lastEndMs = Math.max(this.lastEndMs, scheduler.nowMs + ms)
    return ms
  }
}
