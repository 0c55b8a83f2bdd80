import { compareBytes, copyBytes, Slab, type Span } from '../../model/bytes.js'
import { Cell, compareWithinRow, familyName, sameRow } from '../../model/cell.js'
import { IntList } from './int-list.js'
import { RowSort } from './row-sort.js'
import type { SortedRun } from './sorted-run.js'

/** About what it takes to note and sort a stretch. */
const STRETCH_BYTES = 48

const left = new Cell()
const right = new Cell()

/**
 * One family's stretches: cells of one row that came one after another, in order. A record is
 * mostly one stretch for each family, so sorting these costs a fraction of sorting cells.
 */
interface Stretches {
  readonly starts: IntList
  readonly ends: IntList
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
      const goesOn =
        family &&
        sameRow(previous, cell) &&
        sameFamily(previous, cell) &&
        compareWithinRow(previous, cell) < 0
      if (!goesOn) {
        family?.ends.push(at)
        if (!family || !sameFamily(previous, cell)) family = this.stretchesOf(cell)
        family.starts.push(at)
        this.stretchCount++
      }
      const spare = previous
      previous = cell
      cell = spare
      at = next
    }
    family?.ends.push(end)
  }

  /** Of cells with one key, only the last to arrive is kept. */
  finish(): SortedRun {
    const families = Array.from(this.families.values(), (family) => {
      const [starts, ends] = [family.starts.view, family.ends.view]
      const bounds = new IntList()
      const sort: RowSort = new RowSort(this.slab.view, starts, (from, to) => {
        if (to - from > 1) {
          const stretches = Array.from({ length: to - from }, (_, i) => sort.indexAt(from + i))
          return this.merge(stretches, starts, ends, bounds)
        }
        bounds.push(starts[sort.indexAt(from)]!)
        bounds.push(ends[sort.indexAt(from)]!)
      })
      sort.run()
      return bounds.view.slice()
    })
    return { memory: this.memory, families }
  }

  private stretchesOf(cell: Cell): Stretches {
    const name = familyName(cell)
    let family = this.families.get(name)
    if (!family) this.families.set(name, (family = { starts: new IntList(), ends: new IntList() }))
    return family
  }

  /** Adds the bounds of each cell in several stretches of one row. */
  private merge(
    stretches: readonly number[],
    starts: Int32Array,
    ends: Int32Array,
    bounds: IntList,
  ): void {
    const { slab } = this
    const compare = (a: number, b: number): number =>
      compareWithinRow(left.pointAt(slab, a), right.pointAt(slab, b))
    const offsets: number[] = []
    for (const i of stretches) {
      for (let at = starts[i]!; at < ends[i]!; at = left.pointAtTagged(slab, at)) offsets.push(at)
    }
    for (const [i, at] of offsets.sort(compare).entries()) {
      const isOverwritten = i + 1 < offsets.length && compare(at, offsets[i + 1]!) === 0
      if (isOverwritten) continue
      bounds.push(at)
      bounds.push(left.pointAtTagged(slab, at))
    }
  }
}
