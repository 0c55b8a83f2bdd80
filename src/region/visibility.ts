import { type Cell, CellType } from '../model/cell.js'
import type { FamilySettings } from '../model/descriptors.js'
import { markerTime } from './markers.js'
import { Tombstones } from './tombstones.js'

export const Fate = {
  /** A read may return it, and a rewrite must keep it. */
  Visible: 0,
  /** Only this cell is out. */
  Gone: 1,
  /** A later write has the same key, and so it is for the rest of that key. */
  Overwritten: 2,
  /** A marker hides this put, or does all that this marker would. */
  Deleted: 3,
  /** Past VERSIONS or the TTL, and so is every older put of the column. */
  PushedOut: 4,
  /** Its own TTL is over, but a rewrite keeps its key: its rank still decides others' fates. */
  KeyOnly: 5,
} as const
export type Fate = (typeof Fate)[keyof typeof Fate]

/**
 * Who is asking. A `partial` rewrite (a flush or a minor compaction) sees only some of a family's
 * cells, so it keeps what may matter to the others. A `complete` one sees them all.
 */
export type Purpose = 'read' | 'raw' | 'partial' | 'complete'

/**
 * Decides which cells exist, for reads, flushes and compactions alike. It is shown every cell of a
 * family in order, with the later write first among equal keys.
 *
 * A put's rank is its place among the undeleted puts of its column, expired ones too, so one that is
 * pushed out stays out whatever expires. Deleting a single version is the only way to lower a rank,
 * and that also marks what was pushed out (staged-mutation.ts). With KEEP_DELETED_CELLS, a deleted
 * put is kept while its place among all the column's puts is within VERSIONS.
 */
export class Visibility {
  /** Made at the first marker: most reads meet none. */
  tombstones: Tombstones | undefined = undefined
  /** Whether some deleted puts are visible, because their markers count as not yet made. */
  readonly seesPastDeletes: boolean
  /** Then these are the markers that do count. */
  private obeyed: Tombstones | undefined = undefined
  private readonly obeyBefore: bigint | undefined = undefined
  private readonly oldestMs: number
  private liveRank = 0
  private storedRank = 0
  private lastHigh = -1
  private lastLow = 0
  private lastType = 0

  /**
   * For a complete rewrite, `nowMs` must not be later than any write that it does not see.
   * `asOf` is the end of a read's time range.
   */
  constructor(
    private readonly family: FamilySettings,
    private readonly purpose: Purpose,
    private readonly nowMs: number,
    asOf?: bigint,
  ) {
    this.oldestMs = nowMs - family.ttlSeconds * 1000
    this.seesPastDeletes =
      family.keepDeletedCells !== false && (purpose !== 'read' || asOf !== undefined)
    if (this.seesPastDeletes) {
      const markersExpire = family.keepDeletedCells === 'ttl' || family.minVersions === 0
      const expiry = markersExpire && this.oldestMs > 0 ? BigInt(this.oldestMs) : 0n
      this.obeyBefore = asOf !== undefined && asOf > expiry ? asOf : expiry
    }
  }

  startRow(): void {
    this.tombstones?.startRow()
    this.obeyed?.startRow()
  }

  startColumn(): void {
    this.tombstones?.startColumn()
    this.obeyed?.startColumn()
    this.liveRank = this.storedRank = 0
    this.lastHigh = -1
  }

  admit(cell: Cell): Fate {
    const isRepeat =
      cell.timeHigh === this.lastHigh &&
      cell.timeLow === this.lastLow &&
      cell.type === this.lastType
    this.lastHigh = cell.timeHigh
    this.lastLow = cell.timeLow
    this.lastType = cell.type
    if (cell.type !== CellType.Put && this.purpose !== 'raw') return this.admitMarker(cell)
    if (isRepeat) return Fate.Overwritten
    if (this.purpose === 'raw') return this.hasExpired(cell) ? Fate.Gone : Fate.Visible

    const isDeleted = this.tombstones !== undefined && this.tombstones.hides(cell)
    if (isDeleted && !this.seesPastDeletes) return Fate.Deleted
    this.storedRank++
    const rank = isDeleted ? this.storedRank : ++this.liveRank
    if (
      rank > this.family.versions ||
      (rank > this.family.minVersions && cell.timeMs < this.oldestMs)
    ) {
      return isDeleted ? Fate.Gone : Fate.PushedOut
    }
    // What is left out below still holds its rank, which cells elsewhere may depend on.
    if (this.purpose === 'partial') return Fate.Visible
    if (isDeleted && this.obeyed?.hides(cell)) return Fate.Gone
    if (!this.hasExpired(cell)) return Fate.Visible
    const outlivesTtl = rank <= this.family.minVersions && this.oldestMs > 0
    return outlivesTtl || this.family.keepDeletedCells === true ? Fate.KeyOnly : Fate.Gone
  }

  /** What is known of the current column, for a read that goes on inside it later. */
  saveColumn(): number[] {
    const markers = [this.tombstones, this.obeyed].flatMap((set) => set?.saveColumn() ?? [0, 0])
    return [this.liveRank, this.storedRank, ...markers]
  }

  restoreColumn(state: readonly number[]): void {
    this.liveRank = state[0]!
    this.storedRank = state[1]!
    ;(this.tombstones ??= this.newTombstones()).restoreColumn(state.slice(2))
    ;(this.obeyed ??= this.newTombstones()).restoreColumn(state.slice(4))
  }

  private admitMarker(marker: Cell): Fate {
    const tombstones = (this.tombstones ??= this.newTombstones())
    if (!this.seesPastDeletes && tombstones.covers(marker)) return Fate.Deleted
    tombstones.add(marker)
    const isObeyed = !this.seesPastDeletes || markerTime(marker) < this.obeyBefore!
    if (isObeyed && this.seesPastDeletes) (this.obeyed ??= this.newTombstones()).add(marker)
    const isKept = this.purpose === 'partial' || (this.purpose === 'complete' && !isObeyed)
    return isKept ? Fate.Visible : Fate.Gone
  }

  private hasExpired(cell: Cell): boolean {
    return cell.tagsLength > 0 && cell.timeMs + cell.ttlMs() < this.nowMs
  }

  private newTombstones(): Tombstones {
    return new Tombstones(!this.family.newVersionBehavior)
  }
}
