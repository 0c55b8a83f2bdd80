import { Catalog } from '../catalog/catalog.js'
import { Members } from '../catalog/members.js'
import type { ClusterCoordinator } from '../coordination/coordinator.js'
import { openCoordinator } from '../coordination/embedded.js'
import type { FileSystem } from '../fs/file-system.js'
import { type Clock, type Random, randomId } from '../model/environment.js'
import { hasCode, UnavailableError } from '../model/errors.js'
import type { Channel } from '../rpc/channel.js'
import type { Logger } from '../rpc/services.js'
import { ClusterRoster } from './cluster-roster.js'
import { Master } from './master.js'

const TICK_MS = 500

export interface ClusterMasterOptions {
  readonly fs: FileSystem
  readonly root: string
  readonly url: string
  readonly coordinator: ClusterCoordinator
  readonly dial: (url: string) => Channel
  readonly clock: Clock
  readonly random: Random
  readonly log: Logger
  readonly onError: (error: unknown) => void
}

/** One stretch of leadership. */
interface Term {
  readonly catalog: Catalog
  readonly roster: ClusterRoster
  readonly master: Master
  isReady: boolean
}

/** Stands by until it is elected, and then leads until ZooKeeper or the catalog names another. */
export class ClusterMaster {
  private term: Term | undefined
  private step: Promise<void> | undefined
  private isClosed = false
  private lastComplaint = ''
  private readonly stopTicking: () => void

  constructor(private readonly options: ClusterMasterOptions) {
    const { coordinator, clock, url } = options
    let wasElected = false
    coordinator.onChange = () => {
      // A term may outlast a session, and what it published may not have.
      if (coordinator.isLeader && !wasElected && this.term?.isReady)
        this.term.master.serversChanged()
      wasElected = coordinator.isLeader
      this.review()
    }
    coordinator.campaign(url)
    this.stopTicking = clock.every(TICK_MS, () => this.review())
  }

  get isActive(): boolean {
    return this.term?.isReady ?? false
  }

  /** Undefined unless it leads. It asks storage, so that a replaced master gives no old answers. */
  async active(): Promise<Master | undefined> {
    const { term } = this
    return term?.isReady && (await this.stillLeads(term)) ? term.master : undefined
  }

  async close(): Promise<void> {
    this.isClosed = true
    this.stopTicking()
    await this.step
    // The operations under way are finished, not broken off.
    if (this.term?.isReady) await this.term.master.close()
    await this.stepDown()
  }

  private review(): void {
    if (this.isClosed) return
    this.step ??= this.takeStep()
      .catch((error: unknown) => {
        // While another process has the folder, the complaint would be the same at every tick.
        if (String(error) !== this.lastComplaint) this.options.onError(error)
        this.lastComplaint = String(error)
      })
      .finally(() => (this.step = undefined))
  }

  private async takeStep(): Promise<void> {
    const { isLeader, leader } = this.options.coordinator
    if (!this.term) return isLeader ? this.takeOver() : undefined
    const isOutvoted = leader !== undefined && leader !== this.options.url
    if (isOutvoted || !(await this.stillLeads(this.term))) await this.stepDown()
  }

  private async stillLeads({ catalog }: Term): Promise<boolean> {
    try {
      await catalog.confirmLead()
      return true
    } catch (error) {
      if (hasCode(error, 'LOCKED')) return false
      throw error
    }
  }

  private async takeOver(): Promise<void> {
    const { fs, root, url, random, log, onError } = this.options
    const masterId = randomId(random)
    const catalog = await Catalog.readOrStart(fs, root, random)
    // Without a leader, the last to use the folder was a single process, which may be at it still.
    const lock = catalog.leader ? undefined : await openCoordinator(fs, root)
    await catalog.takeOver({ id: masterId, url }).finally(() => lock?.close())

    const roster = new ClusterRoster({
      ...this.options,
      masterId,
      catalog,
      members: new Members(fs, root),
      onChange: () => term.isReady && master.serversChanged(),
      onHeartbeat({ outgrown, overloaded, released }, followsGap) {
        if (followsGap) master.reportsLost()
        for (const regionId of outgrown) master.regionOutgrown(regionId)
        for (const [regionId, row] of overloaded) master.regionOverloaded(regionId, row)
        master.filesReleased(released)
      },
    })
    const master = new Master({ ...this.options, catalog, roster })
    const term: Term = (this.term = { catalog, roster, master, isReady: false })
    this.lastComplaint = ''
    master.start().then(
      () => {
        term.isReady = true
        log.info({ master: masterId }, 'This master is active')
      },
      (error: unknown) => {
        if (this.term !== term) return
        if (!(error instanceof UnavailableError)) onError(error)
        void this.stepDown()
      },
    )
  }

  private async stepDown(): Promise<void> {
    const { term } = this
    if (!term) return
    this.term = undefined
    term.roster.close()
    await term.master.close()
    if (!this.isClosed) this.options.log.warn({}, 'This master has stepped down')
  }
}
