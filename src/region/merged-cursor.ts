import { type Cell, compareKeys } from '../model/cell.js'
import type { CellCursor, Wait } from '../model/cursor.js'

export type ForwardCursor = Omit<CellCursor, 'seekBefore'>

/** One cursor over several, with the later write first among equal keys. */
export function mergeCursors(sources: readonly CellCursor[]): ForwardCursor {
  return sources.length === 1 ? sources[0]! : new MergedCursor(sources)
}

/** Moves each cursor, so that those which must load a block do so side by side. */
export function moveAll<T>(cursors: readonly T[], move: (cursor: T) => Wait): Wait {
  let waits: Promise<void>[] | undefined
  for (const cursor of cursors) {
    const wait = move(cursor)
    if (!wait) continue
    // A later move may throw before anyone waits for this one.
    wait.catch(() => {})
    ;(waits ??= []).push(wait)
  }
  return waits && Promise.all(waits).then(() => {})
}

function precedes(a: CellCursor, b: CellCursor): boolean {
  const order = compareKeys(a.cell!, b.cell!)
  return order === 0 ? a.cell!.sequenceId > b.cell!.sequenceId : order < 0
}

class MergedCursor implements ForwardCursor {
  cell: Cell | undefined = undefined
  /** A binary heap of the sources that have a cell. */
  private heap: CellCursor[] = []

  constructor(private readonly sources: readonly CellCursor[]) {}

  next(): Wait {
    const wait = this.heap[0]!.next()
    return wait ? wait.then(() => this.settleTop()) : this.settleTop()
  }

  seek(key: Cell): Wait {
    return this.rebuildAfter(moveAll(this.sources, (source) => source.seek(key)))
  }

  skipWrittenUpTo(sequenceId: number, key: Cell): Wait {
    const skip = (source: CellCursor): Wait =>
      compareKeys(source.cell!, key) < 0 ? source.skipWrittenUpTo(sequenceId, key) : undefined
    return this.rebuildAfter(moveAll(this.heap, skip))
  }

  private rebuildAfter(wait: Wait): Wait {
    if (wait) return wait.then(() => this.rebuildAfter(undefined))
    this.heap = this.sources.filter((source) => source.cell !== undefined)
    for (let i = (this.heap.length >> 1) - 1; i >= 0; i--) this.siftDown(i)
    this.cell = this.heap[0]?.cell
    return undefined
  }

  private settleTop(): undefined {
    const { heap } = this
    if (heap[0]!.cell === undefined) {
      const last = heap.pop()!
      if (heap.length === 0) return (this.cell = undefined)
      heap[0] = last
    }
    this.siftDown(0)
    this.cell = heap[0]!.cell
    return undefined
  }

  private siftDown(from: number): void {
    const { heap } = this
    const moving = heap[from]!
    let at = from
    for (let child = 2 * at + 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1]!, heap[child]!)) child++
      if (!precedes(heap[child]!, moving)) break
      heap[at] = heap[child]!
      at = child
    }
    heap[at] = moving
  }
}
