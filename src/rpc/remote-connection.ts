import type { Clock, Random } from '../model/environment.js'
import { invalid, toError, UnavailableError, unavailable } from '../model/errors.js'
import type { Channel, Dial } from './channel.js'
import { plainCopy } from './frames.js'
import { proxyOf, regionProxy } from './proxies.js'
import {
  type Connection,
  type Directions,
  type Listener,
  type MasterService,
  type RegionService,
  SOLE_SERVER,
} from './services.js'

/** Whether each changes nothing, so that one which goes unanswered leaves no doubt. */
const ONLY_READS: Record<keyof MasterService, boolean> = {
  locate: true,
  status: true,
  listTables: true,
  listNamespaces: true,
  listSnapshots: true,
  readSnapshot: true,
  readSnapshotFile: true,
  createTable: false,
  alterTable: false,
  setTableEnabled: false,
  truncateTable: false,
  dropTable: false,
  splitRegion: false,
  mergeRegions: false,
  moveRegion: false,
  balance: false,
  setBalancing: false,
  sweep: false,
  createNamespace: false,
  alterNamespace: false,
  dropNamespace: false,
  createSnapshot: false,
  cloneSnapshot: false,
  restoreSnapshot: false,
  deleteSnapshot: false,
  startRestore: false,
  addToRestore: false,
  endRestore: false,
  // It changes nothing, but may take longer than any deadline.
  verify: false,
}

export interface RemoteOptions {
  readonly timeoutMs: number
  readonly clock: Clock
  readonly random: Random
}

interface Answer {
  readonly url: string
  readonly directions: Directions
}

/** The first answer. If there is none, the most telling failure. */
function askAny(
  urls: Iterable<string>,
  channelTo: (url: string) => Channel,
  timeoutMs: number,
): Promise<Answer> {
  const ask = async (url: string): Promise<Answer> => ({
    url,
    directions: (await channelTo(url).call('directions', [], timeoutMs)) as Directions,
  })
  return Promise.any(Array.from(urls, ask)).catch(({ errors }: AggregateError) => {
    const messages = errors.map((error) => toError(error).message).join('; ')
    throw errors.find((error) => !(error instanceof UnavailableError)) ?? unavailable(messages)
  })
}

/** A way to a served store or a cluster. It follows the active master; its callers do the retrying. */
export class RemoteConnection implements Connection {
  readonly master = proxyOf<MasterService>(
    Object.keys(ONLY_READS) as (keyof MasterService)[],
    (method, args) => this.callMaster(method, args),
  )
  private readonly channels = new Map<string, Channel>()
  private readonly servers = new Map<string, RegionService>()
  private readonly storeId: string
  /** The active master if one is known; else any process, which can still locate regions. */
  private contact: string
  /** The seed that answered, which is the whole store unless that is a cluster. */
  private readonly firstContact: string
  private members: readonly string[]
  private search: Promise<void> | undefined
  private isClosed = false

  private constructor(
    private readonly seeds: readonly string[],
    private readonly dial: Dial,
    readonly remote: RemoteOptions,
    { url, directions }: Answer,
  ) {
    this.storeId = directions.storeId
    this.firstContact = url
    this.contact = directions.master ?? url
    this.members = directions.members
  }

  static async open(
    seeds: readonly string[],
    dial: Dial,
    options: RemoteOptions,
  ): Promise<RemoteConnection> {
    const probes = new Map(Array.from(new Set(seeds), (url) => [url, dial(url, undefined)]))
    try {
      return new RemoteConnection(
        seeds,
        dial,
        options,
        await askAny(probes.keys(), (url) => probes.get(url)!, options.timeoutMs),
      )
    } finally {
      for (const probe of probes.values()) probe.close()
    }
  }

  server(address: string): RegionService {
    const url = address === SOLE_SERVER ? this.firstContact : address
    let server = this.servers.get(url)
    if (!server)
      this.servers.set(url, (server = regionProxy(this.channelTo(url), this.remote.timeoutMs)))
    return server
  }

  async listen(): Promise<Listener> {
    throw invalid('Only a store that is open in this process can listen')
  }

  async close(): Promise<void> {
    this.isClosed = true
    for (const channel of this.channels.values()) channel.close()
  }

  private channelTo(url: string): Channel {
    let channel = this.channels.get(url)
    if (!channel) this.channels.set(url, (channel = this.dial(url, this.storeId)))
    if (this.isClosed) channel.close()
    return channel
  }

  private async callMaster(method: keyof MasterService, args: unknown[]): Promise<unknown> {
    const copy = plainCopy(args) as unknown[]
    const { clock, timeoutMs } = this.remote
    const deadline = clock.monotonic() + timeoutMs
    const timeLeft = (): number => Math.max(deadline - clock.monotonic(), 1)
    // Any process would answer this one, and only the master knows it all.
    if (method === 'status') await this.findMaster(undefined, timeoutMs)
    const { contact } = this
    try {
      return await this.channelTo(contact).call(
        method,
        copy,
        ONLY_READS[method] ? timeLeft() : undefined,
      )
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error
      if (this.contact === contact) await this.findMaster(contact, timeLeft())
      if (method === 'status' && this.contact !== contact)
        return this.channelTo(this.contact).call(method, [], timeLeft())
      throw ONLY_READS[method] ? unavailable(error.message, error.cause) : error
    }
  }

  /** ZooKeeper goes on naming a dead master for some seconds, so `failed` is not believed. */
  private findMaster(failed: string | undefined, timeoutMs: number): Promise<void> {
    const known = new Set([...this.seeds, ...this.members])
    return (this.search ??= askAny(known, (url) => this.channelTo(url), timeoutMs)
      .then(
        ({ url, directions: { master, members } }) => {
          this.contact = master === undefined || master === failed ? url : master
          this.members = members
        },
        () => {},
      )
      .finally(() => (this.search = undefined)))
  }
}
