import { Catalog } from '../catalog/catalog.js'
import { Members } from '../catalog/members.js'
import { SerialQueue } from '../model/concurrency.js'
import { randomId } from '../model/environment.js'
import { UnavailableError } from '../model/errors.js'
import type {
  Heartbeat,
  MasterReportService,
  MemberService,
  ServerControlService,
} from '../rpc/services.js'
import { Lease } from './lease.js'
import { RegionServer, type RegionServerOptions } from './region-server.js'

const DRAIN_POLL_MS = 50
/** A master that takes no region away for this long is not going to. */
const DRAIN_PATIENCE_MS = 5000
const MASTER_SILENCE_MS = 1000

/** One life of a region server in a cluster, from joining until it leaves or is fenced. */
export class ClusterServer implements MemberService, MasterReportService {
  readonly id: string
  readonly regions: RegionServer
  private readonly members: Members
  private readonly lease: Lease
  private masterId: string | undefined
  private readonly adoptions = new SerialQueue()
  private readonly commands = new Set<Promise<unknown>>()
  private lastHeartbeatMs = -Infinity
  private isDraining = false
  private isStopping = false
  private outgrown = new Set<number>()
  private overloaded = new Map<number, Uint8Array>()
  private released: string[] = []

  constructor(
    private readonly options: Omit<RegionServerOptions, 'id' | 'master' | 'lease'>,
    onFenced: () => void,
  ) {
    const { fs, root, clock, random } = options
    this.id = randomId(random)
    this.members = new Members(fs, root)
    this.lease = new Lease(this.members, this.id, clock, onFenced)
    // The files of a fenced server vanish under it, which is no news.
    const onError = (error: unknown): void =>
      void this.lease.confirm().then(
        () => options.onError(error),
        () => {},
      )
    this.regions = new RegionServer({
      ...options,
      id: this.id,
      master: this,
      lease: this.lease,
      onError,
    })
  }

  join(url: string): Promise<void> {
    return this.members.join(this.id, url)
  }

  /** The catalog says who leads, so a master that has been replaced cannot take a server back. */
  adopt(masterId: string): Promise<number[]> {
    return this.adoptions.run(async () => {
      const catalog = await Catalog.read(this.options.fs, this.options.root)
      if (catalog?.leader?.id !== masterId || this.isStopping) throw this.refusal()
      this.masterId = masterId
      await Promise.allSettled(this.commands)
      return this.lease.guard(this.regions.regionIds())
    })
  }

  async heartbeat(masterId: string): Promise<Heartbeat> {
    if (masterId !== this.masterId) throw this.refusal()
    this.lastHeartbeatMs = this.options.clock.monotonic()
    const { isDraining, outgrown, overloaded, released } = this
    this.outgrown = new Set()
    this.overloaded = new Map()
    this.released = []
    const { readCount, writeCount } = await this.regions.serverStatus()
    const reports = { outgrown: [...outgrown], overloaded: [...overloaded], released }
    return this.lease.guard({ isDraining, callCount: readCount + writeCount, ...reports })
  }

  async obey(
    masterId: string,
    method: keyof ServerControlService,
    args: unknown[],
  ): Promise<unknown> {
    if (masterId !== this.masterId) throw this.refusal()
    const command = (this.regions[method] as (...args: unknown[]) => Promise<unknown>)(...args)
    this.commands.add(command)
    return this.lease.guard(command.finally(() => this.commands.delete(command)))
  }

  regionOutgrown(regionId: number): void {
    this.outgrown.add(regionId)
  }

  regionOverloaded(regionId: number, row: Uint8Array): void {
    this.overloaded.set(regionId, row)
  }

  filesReleased(paths: readonly string[]): void {
    this.released.push(...paths)
  }

  /** Has the master move the regions away one by one, and releases any that it cannot. */
  async leave(): Promise<void> {
    this.isDraining = true
    let left = this.regions.regionIds().length
    for (let waitedMs = 0; left > 0 && waitedMs < DRAIN_PATIENCE_MS; waitedMs += DRAIN_POLL_MS) {
      if (!(await this.mayBeRelieved())) break
      await this.options.clock.sleep(DRAIN_POLL_MS)
      if (this.regions.regionIds().length < left) waitedMs = 0
      left = this.regions.regionIds().length
    }
    await this.dismissMaster()
    await this.regions.close().finally(this.lease.stopRenewing)
    // It answers for nothing now, so nobody need wait for its lease.
    await this.members.fence(this.id)
    await this.members.forget(this.id)
  }

  /** Stops without writing anything. Its log is for whoever recovers its regions. */
  async abort(): Promise<void> {
    this.lease.stopRenewing()
    await this.dismissMaster()
    await this.regions.abort()
  }

  private async mayBeRelieved(): Promise<boolean> {
    if (this.options.clock.monotonic() - this.lastHeartbeatMs > MASTER_SILENCE_MS) return false
    return (await this.members.ids().catch(() => [])).length > 1
  }

  private async dismissMaster(): Promise<void> {
    this.isStopping = true
    this.masterId = undefined
    await Promise.allSettled(this.commands)
  }

  private refusal(): Error {
    return new UnavailableError('UNAVAILABLE', `Server ${this.id} does not obey this master`)
  }
}
