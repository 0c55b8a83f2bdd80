import type { TableEntry } from '../catalog/catalog.js'
import type { Member } from './roster.js'

export interface Move {
  readonly regionId: number
  readonly to: Member
}

/** Which regions each server has. It spreads each table evenly, and then all regions. */
export class Balancer {
  private readonly totals = new Map<Member, number>()
  /** By table id; each list is in the table's order. */
  private readonly tables = new Map<number, Map<Member, number[]>>()
  private readonly open: readonly Member[]

  constructor(
    private readonly members: readonly Member[],
    tables: readonly TableEntry[],
    serverOf: (regionId: number) => Member | undefined,
  ) {
    this.open = members.filter((member) => !member.isDraining)
    for (const { table, regions } of tables) {
      for (const { id } of regions) {
        const member = serverOf(id)
        if (member) this.add(table.id, id, member)
      }
    }
  }

  add(tableId: number, regionId: number, member: Member): void {
    const byServer = this.tables.get(tableId) ?? new Map<Member, number[]>()
    this.tables.set(tableId, byServer)
    if (!byServer.get(member)?.push(regionId)) byServer.set(member, [regionId])
    this.totals.set(member, this.total(member) + 1)
  }

  /** The best server for one more region of the table, other than `avoided` if there is a choice. */
  emptiest(tableId: number, avoided?: Member): Member | undefined {
    const others = this.open.filter((member) => member !== avoided)
    return this.ranked(tableId, others.length > 0 ? others : this.open)[0]
  }

  /** A move that takes a region off a server that is leaving. */
  nextDrain(): Move | undefined {
    for (const from of this.members.filter((member) => member.isDraining)) {
      for (const tableId of this.tables.keys()) {
        const to = this.count(tableId, from) > 0 ? this.emptiest(tableId) : undefined
        if (to) return this.move(tableId, from, to)
      }
    }
    return undefined
  }

  /** A move that makes things more even. Such moves come to an end. */
  nextMove(): Move | undefined {
    if (this.open.length < 2) return undefined
    for (const tableId of this.tables.keys()) {
      const ranked = this.ranked(tableId, this.open)
      const [to, from] = [ranked[0]!, ranked.at(-1)!]
      if (this.count(tableId, from) - this.count(tableId, to) > 1)
        return this.move(tableId, from, to)
    }
    const ranked = this.open.toSorted((a, b) => this.total(a) - this.total(b))
    const [to, from] = [ranked[0]!, ranked.at(-1)!]
    if (this.total(from) - this.total(to) < 2) return undefined
    const tableId = [...this.tables.keys()].find((id) => this.count(id, from) > this.count(id, to))!
    return this.move(tableId, from, to)
  }

  /** The oldest region goes, so that the halves of one that was split for its load stay apart. */
  private move(tableId: number, from: Member, to: Member): Move {
    const regionIds = this.tables.get(tableId)!.get(from)!
    return { regionId: regionIds.reduce((a, b) => Math.min(a, b)), to }
  }

  private ranked(tableId: number, members: readonly Member[]): Member[] {
    return members.toSorted(
      (a, b) => this.count(tableId, a) - this.count(tableId, b) || this.total(a) - this.total(b),
    )
  }

  private count(tableId: number, member: Member): number {
    return this.tables.get(tableId)?.get(member)?.length ?? 0
  }

  private total(member: Member): number {
    return this.totals.get(member) ?? 0
  }
}
