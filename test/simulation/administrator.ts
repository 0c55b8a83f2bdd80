import type { Database } from '../../src/client/database.js'
import { hasCode } from '../../src/model/errors.js'
import { checkClientError } from './checks/errors.js'
import type { Interval } from './checks/history.js'
import type { Cluster } from './cluster.js'
import { TABLE, type Workload } from './workload.js'

/** The cluster reshapes itself too, so what an order names may be gone when it arrives. */
const OVERTAKEN = /has no region|no longer exists|is not on this server|has moved|is no server/

/** Reshapes and copies the table while it is in use. */
export class Administrator {
  /** With when each was taken. */
  private readonly snapshots = new Map<string, Interval>()
  private readonly clones = new Map<string, Interval>()

  constructor(
    private readonly cluster: Cluster,
    private readonly workload: Workload,
    private readonly db: Database,
  ) {}

  async act() {
    const { scheduler, servers } = this.cluster
    const { random } = scheduler
    const table = this.db.table(TABLE)
    const regionIds = async () => (await table.regions()).map(({ id }) => id)
    const orders = {
      split: () => table.split(random.pick(this.workload.rows)),
      async merge() {
        const ids = await regionIds()
        const first = random.int(ids.length - 1)
        if (ids.length > 1) await table.merge(ids.slice(first, first + 2))
      },
      move: async () =>
        table.move(random.pick(await regionIds()), { server: random.pick(servers).url }),
      flush: () => table.flush(),
      compact: () => table.compact({ major: random.chance(0.5) }),
      balance: () => this.db.balance(),
      status: () => this.db.status(),
      snapshot: () => this.snapshot(),
      clone: () => this.clone(),
      discard: () => this.discard(),
    }
    const often = ['split', 'merge', 'move'] as const
    const name = random.pick([...(Object.keys(orders) as (keyof typeof orders)[]), ...often])
    scheduler.note('administrator', `orders a ${name}`)
    await orders[name]().catch((error: unknown) => checkClientError(name, error, OVERTAKEN))
  }

  /** Every clone, and every snapshot that is left, still holds the table as it was. */
  async checkCopies(db: Database) {
    for (const [name, when] of this.snapshots) {
      // A session that ran out during the faults may still change the master.
      while (!(await db.tableExists(`last_of_${name}`))) {
        await db.cloneSnapshot(name, `last_of_${name}`).catch((error: unknown) => {
          if (!hasCode(error, 'OUTCOME_UNKNOWN')) throw error
        })
      }
      this.clones.set(`last_of_${name}`, when)
    }
    for (const [name, { from, to }] of this.clones)
      await this.workload.checkWhole(db.table(name), from, to)
  }

  private async snapshot() {
    const { history } = this.workload
    const from = history.now()
    await this.db.createSnapshot(TABLE, `s${from}`)
    this.snapshots.set(`s${from}`, { from, to: history.now() })
  }

  private async clone() {
    if (this.snapshots.size === 0) await this.snapshot()
    const [snapshot, when] = this.cluster.scheduler.random.pick([...this.snapshots])
    const clone = await this.db.cloneSnapshot(snapshot, `c${this.workload.history.now()}`)
    this.clones.set(clone.name, when)
    await this.workload.checkWhole(clone, when.from, when.to)
  }

  private async discard() {
    const isSnapshot = this.cluster.scheduler.random.chance(0.6)
    const copies = isSnapshot ? this.snapshots : this.clones
    const [name] = copies.keys()
    if (name === undefined) return
    copies.delete(name)
    await (isSnapshot ? this.db.deleteSnapshot(name) : this.db.dropTable(name))
  }
}
