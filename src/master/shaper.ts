import type { Catalog } from '../catalog/catalog.js'
import { show } from '../model/check.js'
import { mapConcurrently } from '../model/concurrency.js'
import { invalid, StateError, unavailable } from '../model/errors.js'
import type { Assigner } from './assigner.js'
import type { Move } from './balancer.js'
import type { Chore } from './chores.js'
import type { Member } from './roster.js'
import type { TableOperations } from './table-operations.js'

const FLUSHES_AT_ONCE = 16

function unlessOvertaken(error: unknown): void {
  if (!(error instanceof StateError)) throw error
}

/** Splits and moves regions: when asked, and as they grow, get busy, or lie unevenly. */
export class Shaper {
  readonly outgrown = new Set<number>()
  /** With the row that halves the calls. */
  readonly overloaded = new Map<number, Uint8Array>()
  /** A move that was asked for stands until servers or regions change. */
  private mayBeUneven = true

  readonly chores: readonly Chore[] = [
    () => this.splitOutgrown(),
    () => this.splitOverloaded(),
    () => this.evenOut(),
  ]

  constructor(
    private readonly catalog: Catalog,
    private readonly assigner: Assigner,
    private readonly tables: TableOperations,
    private readonly change: <T>(operation: () => Promise<T>) => Promise<T>,
  ) {}

  reviewBalance(): void {
    this.mayBeUneven = true
  }

  async split(regionId: number, row: Uint8Array | undefined): Promise<number[]> {
    await this.flushAhead([regionId])
    return this.change(() => this.tables.split(regionId, row))
  }

  async moveTo(regionId: number, address: string | undefined): Promise<void> {
    const { assigner } = this
    const { table } = this.catalog.tableOf(regionId)
    const to =
      address === undefined
        ? assigner.balancer().emptiest(table.id, assigner.memberOf(regionId))
        : assigner.members.find((member) => [member.address, member.id].includes(address))
    if (to) return this.move({ regionId, to })
    if (address === undefined) throw unavailable('There is no server to move the region to')
    const known = assigner.members.map((member) => member.address).join(', ')
    throw invalid(`There is no server ${show(address)}. There are: ${known}`)
  }

  async balance(): Promise<number> {
    let count = 0
    for (let move; (move = this.assigner.balancer().nextMove()); count++) await this.move(move)
    return count
  }

  private async move({ regionId, to }: Move): Promise<void> {
    await this.flushAhead([regionId])
    await this.change(async () => {
      this.catalog.tableOf(regionId)
      await this.assigner.release(regionId, to)
    })
    if (this.assigner.memberOf(regionId) === to) return
    throw unavailable(`Region ${regionId} could not be moved to ${to.address}`)
  }

  /** Outside the master's turn, so that neither other operations nor writers wait for the bulk of it. */
  async flushAhead(regionIds: readonly number[]): Promise<void> {
    // The operation flushes again, and reports any failure.
    await mapConcurrently(regionIds, FLUSHES_AT_ONCE, async (id) =>
      this.assigner
        .memberOf(id)
        ?.control.flush(id)
        .catch(() => {}),
    )
  }

  private splitOutgrown(): Promise<unknown> | undefined {
    const [regionId] = this.outgrown
    if (regionId === undefined) return undefined
    return this.split(regionId, undefined)
      .catch(unlessOvertaken)
      .finally(() => this.outgrown.delete(regionId))
  }

  private splitOverloaded(): Promise<unknown> | undefined {
    for (const [regionId, row] of this.overloaded) {
      this.overloaded.delete(regionId)
      const [idlest] = this.assigner.members
        .filter((member) => !member.isDraining)
        .sort((a, b) => a.load - b.load)
      const load = this.assigner.memberOf(regionId)?.load ?? 0
      if (idlest && load > 2 * idlest.load)
        return this.share(regionId, row, idlest).catch(unlessOvertaken)
    }
    return undefined
  }

  private async share(regionId: number, row: Uint8Array, to: Member): Promise<void> {
    const [, upper] = await this.split(regionId, row)
    // Loads take a moment to show the change.
    this.overloaded.clear()
    if (upper !== undefined) await this.move({ regionId: upper, to })
  }

  private evenOut(): Promise<unknown> | undefined {
    if (!this.mayBeUneven || this.assigner.members.length < 2) return undefined
    const balancer = this.assigner.balancer()
    const move =
      balancer.nextDrain() ?? (this.catalog.contents.isBalancing ? balancer.nextMove() : undefined)
    this.mayBeUneven = move !== undefined
    return move && this.move(move)
  }
}
