import type { Cell } from '../model/cell.js'
import type { FamilyDescriptor } from '../model/descriptors.js'
import type { Clock } from '../model/environment.js'

/** How far a cell's timestamps may run ahead of the clock to keep its versions apart. */
const MAX_LEAD_MS = 1000
const MIN_SLOTS = 64
/** `stamp` returns this when a family that keeps all versions must wait for the clock. */
export const MUST_WAIT = -1

function hashBytes(view: DataView, offset: number, length: number, seed: number): number {
  const end = offset + length
  let hash = seed ^ length
  for (; offset < end; offset += offset + 4 <= end ? 4 : 1) {
    hash = Math.imul(
      hash ^ (offset + 4 <= end ? view.getInt32(offset) : view.getUint8(offset)),
      0x9e3779b1,
    )
    hash ^= hash >>> 15
  }
  return hash
}

/** Gives out a region's timestamps, so that neither speed nor a faulty clock hides a write. */
export class Stamper {
  /** Wall time as of the last `tick`. */
  wallMs = 0
  highest = 0
  /** Wall time, except that it never steps back. */
  private time = 0
  /** Above every stamp that the table below does not know of. */
  private floor = 0
  private behindSince: number | undefined

  /*
   * The last stamp of each cell that has one at or ahead of the clock, by open addressing on a hash
   * of its name. Two cells with one hash share stamps, which costs one of them a millisecond's lead.
   */
  private hashes = new Int32Array(0)
  private stamps = new Float64Array(0)
  private usedSlots = 0

  constructor(private readonly clock: Clock) {}

  /** The least stamp that a write can get now. */
  get now(): number {
    return Math.max(this.time, this.floor)
  }

  /** All later stamps will be above `stamp`, which a previous owner or schema may have given out. */
  continueAbove(stamp: number): void {
    this.highest = Math.max(this.highest, stamp)
    this.floor = this.highest + 1
    this.time = Math.max(this.time, this.floor - MAX_LEAD_MS)
  }

  tick(): void {
    this.wallMs = this.clock.now()
    if (this.wallMs >= this.time) {
      this.time = this.wallMs
      this.behindSince = undefined
      return
    }
    // The clock has stepped back. At half speed, time goes on and the clock still catches up.
    const monotonic = this.clock.monotonic()
    const gainedMs = Math.floor((monotonic - (this.behindSince ??= monotonic)) / 2)
    this.time += gainedMs
    this.behindSince += 2 * gainedMs
  }

  /** Whether a timestamp is beyond any that the server would give now. */
  isFarAhead(timeMs: number): boolean {
    return timeMs > this.time + MAX_LEAD_MS
  }

  /** A stamp for a put, which will be the newest version beside one at `newestMs`, if that is near. */
  stamp(cell: Cell, family: FamilyDescriptor, newestMs = 0): number {
    let stamp = Math.max(this.now, newestMs)
    if (family.versions > 1) {
      const slot = this.slotOf(cell, family.id)
      stamp = Math.max(stamp, this.stamps[slot]! + 1, newestMs + 1)
      if (this.isFarAhead(stamp)) {
        if (family.versions === Infinity) return MUST_WAIT
        stamp--
      }
      this.stamps[slot] = stamp
    }
    if (stamp > this.highest) this.highest = stamp
    return stamp
  }

  /** The time of a delete. It covers the stamps up to `highest`, and no later one is below it. */
  stampDelete(): number {
    this.highest = Math.max(this.highest, this.now)
    return this.now
  }

  private slotOf(cell: Cell, familyId: number): number {
    if (2 * this.usedSlots >= this.stamps.length) this.rebuild()
    const rowHash = hashBytes(
      cell.view,
      cell.rowOffset,
      cell.rowLength,
      Math.imul(familyId, 0x85ebca6b),
    )
    return this.claimSlot(
      hashBytes(
        cell.view,
        cell.qualifierOffset,
        cell.qualifierLength,
        Math.imul(rowHash, 0x85ebca6b),
      ) | 1,
    )
  }

  /** `hash` is odd, and an unused slot holds 0. */
  private claimSlot(hash: number): number {
    const { hashes } = this
    const mask = hashes.length - 1
    let slot = (hash >>> 1) & mask
    while (hashes[slot] !== hash && hashes[slot] !== 0) slot = (slot + 1) & mask
    if (hashes[slot] === 0) this.usedSlots++
    hashes[slot] = hash
    return slot
  }

  /** Forgets the stamps that the clock has passed. */
  private rebuild(): void {
    const { hashes, stamps, now } = this
    let live = 0
    for (const stamp of stamps) if (stamp >= now) live++
    // It shrinks slowly: a busy region would otherwise grow it again in every millisecond.
    const slots = Math.max(MIN_SLOTS, stamps.length / 2, 2 ** Math.ceil(Math.log2(4 * live + 1)))
    this.hashes = new Int32Array(slots)
    this.stamps = new Float64Array(slots)
    this.usedSlots = 0
    for (let i = 0; i < stamps.length; i++) {
      if (stamps[i]! >= now) this.stamps[this.claimSlot(hashes[i]!)] = stamps[i]!
    }
  }
}
