import { compareBytes, copyBytes, Slab, type Span } from '../../model/bytes.js'
import { Cell, compareWithinRow, familyName, LENGTHS_BYTES, sameRow } from '../../model/cell.js'
import type { SortedRun } from './sorted-run.js'

/** As many bytes as a number holds exactly. */
const HEAD_BYTES = 6
const ROW_OFFSET = LENGTHS_BYTES + 2
/** About what it takes to note and sort a stretch, garbage included. */
const STRETCH_BYTES = 160

const left = new Cell()
const right = new Cell()

/**
 * One family's stretches: cells of one row that came one after another, in order. A record is
 * mostly one stretch for each family, so sorting these costs a fraction of sorting cells.
 */
interface Stretches {
  readonly starts: number[]
  readonly ends: number[]
}

function sameFamily(a: Cell, b: Cell): boolean {
  return (
    compareBytes(a.view, a.familyOffset, a.familyLength, b.view, b.familyOffset, b.familyLength) ===
    0
  )
}

/** Gathers puts with timestamps, and finds their order in an HFile. */
export class RunBuilder {
  private sizeBytes = 0
  private readonly slab: Slab
  private readonly families = new Map<string, Stretches>()
  private stretchCount = 0

  constructor(private readonly memory: ArrayBuffer) {
    this.slab = new Slab(Buffer.from(memory))
  }

  hasRoomFor({ start, end }: Span): boolean {
    const used = this.sizeBytes + STRETCH_BYTES * this.stretchCount
    return used + end - start <= this.memory.byteLength
  }

  /** Copies packed cells with tags. */
  add(cells: Span): void {
    const length = cells.end - cells.start
    let at = this.sizeBytes
    const { slab } = this
    copyBytes(cells.slab, cells.start, length, slab, at)
    const end = (this.sizeBytes += length)

    let cell = left
    let previous = right
    let family: Stretches | undefined
    while (at < end) {
      const next = cell.pointAtTagged(slab, at)
      if (
        family &&
        sameRow(previous, cell) &&
        sameFamily(previous, cell) &&
        compareWithinRow(previous, cell) < 0
      ) {
        family.ends[family.ends.length - 1] = next
      } else {
        if (!family || !sameFamily(previous, cell)) family = this.stretchesOf(cell)
        family.starts.push(at)
        family.ends.push(next)
        this.stretchCount++
      }
      const spare = previous
      previous = cell
      cell = spare
      at = next
    }
  }

  /** Of cells with one key, only the last to arrive is kept. */
  finish(): SortedRun {
    const families = Array.from(this.families.values(), (family) => {
      const { starts, ends } = family
      const { order, heads } = this.sort(starts)
      const isSameRow = (a: number, b: number): boolean =>
        heads[a] === heads[b] && this.compareRows(starts[a]!, starts[b]!) === 0
      const bounds: number[] = []
      for (let i = 0; i < order.length;) {
        const first = i++
        const stretch = order[first]!
        while (i < order.length && isSameRow(stretch, order[i]!)) i++
        if (i === first + 1) bounds.push(starts[stretch]!, ends[stretch]!)
        else this.merge(order.slice(first, i), family, bounds)
      }
      return Int32Array.from(bounds)
    })
    return { memory: this.memory, families }
  }

  private stretchesOf(cell: Cell): Stretches {
    const name = familyName(cell)
    let family = this.families.get(name)
    if (!family) this.families.set(name, (family = { starts: [], ends: [] }))
    return family
  }

  private compareRows(a: number, b: number): number {
    const { view } = this.slab
    const aLength = view.getUint16(a + LENGTHS_BYTES)
    return compareBytes(
      view,
      a + ROW_OFFSET,
      aLength,
      view,
      b + ROW_OFFSET,
      view.getUint16(b + LENGTHS_BYTES),
    )
  }

  /** Most comparisons need only the heads: the first bytes after those that all rows share. */
  private sort(starts: readonly number[]): { order: number[]; heads: Float64Array } {
    const { bytes, view } = this.slab
    const model = starts[0]! + ROW_OFFSET
    let shared = Infinity
    for (const start of starts) {
      const limit = Math.min(shared, view.getUint16(start + LENGTHS_BYTES))
      for (
        shared = 0;
        shared < limit && bytes[start + ROW_OFFSET + shared] === bytes[model + shared];
      )
        shared++
    }
    const heads = new Float64Array(starts.length)
    for (let i = 0; i < starts.length; i++) {
      const start = starts[i]!
      const length = view.getUint16(start + LENGTHS_BYTES)
      let head = 0
      for (let at = shared; at < shared + HEAD_BYTES; at++) {
        head = 256 * head + (at < length ? bytes[start + ROW_OFFSET + at]! : 0)
      }
      heads[i] = head
    }
    const order = starts
      .map((_, i) => i)
      .sort((a, b) =>
        heads[a] === heads[b]
          ? this.compareRows(starts[a]!, starts[b]!)
          : heads[a]! < heads[b]!
            ? -1
            : 1,
      )
    return { order, heads }
  }

  /** Adds the bounds of each cell in several stretches of one row. */
  private merge(stretches: readonly number[], { starts, ends }: Stretches, bounds: number[]): void {
    const { slab } = this
    const compare = (a: number, b: number): number =>
      compareWithinRow(left.pointAt(slab, a), right.pointAt(slab, b))
    const offsets: number[] = []
    for (const i of stretches) {
      for (let at = starts[i]!; at < ends[i]!; at = left.pointAtTagged(slab, at)) offsets.push(at)
    }
    for (const [i, at] of offsets.sort(compare).entries()) {
      const isOverwritten = i + 1 < offsets.length && compare(at, offsets[i + 1]!) === 0
      if (!isOverwritten) bounds.push(at, left.pointAtTagged(slab, at))
    }
  }
}
