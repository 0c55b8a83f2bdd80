import { Cell } from '../model/cell.js'
import type { CellCursor } from '../model/cursor.js'
import type { Arena } from './arena.js'
import { type CellTree, NONE, type TreePosition } from './cell-tree.js'

const limit: TreePosition = { leaf: 0, index: 0 }

/** Sees the entries up to a read point. It never waits, and bears inserts between its moves. */
export class MemStoreCursor implements CellCursor, TreePosition {
  cell: Cell | undefined = undefined
  leaf = NONE
  index = 0
  private readonly current = new Cell()
  private reference = NONE
  private treeVersion = 0

  constructor(
    private readonly tree: CellTree,
    private readonly arena: Arena,
    private readonly readPoint: number,
  ) {}

  seek(key: Cell): undefined {
    this.tree.locate(key, this)
    this.settleForward()
  }

  next(): undefined {
    if (this.treeVersion !== this.tree.version) this.findPlaceAgain()
    this.index++
    this.settleForward()
  }

  seekBefore(key: Cell): undefined {
    const { tree } = this
    tree.locate(key, this)
    do {
      if (this.index === 0) {
        this.leaf = tree.previous(this.leaf)
        if (this.leaf === NONE) return (this.cell = undefined)
        this.index = tree.count(this.leaf)
      }
      this.index--
    } while (!this.load())
    return undefined
  }

  skipWrittenUpTo(sequenceId: number, key: Cell): undefined {
    const { tree } = this
    if (sequenceId >= this.readPoint) return this.seek(key)
    if (this.treeVersion !== tree.version) this.findPlaceAgain()
    tree.locate(key, limit)
    while (tree.newestIn(this.leaf) <= sequenceId) {
      const isLast = this.leaf === limit.leaf
      this.index = isLast ? limit.index : 0
      if (isLast) break
      this.leaf = tree.next(this.leaf)
    }
    return this.settleForward()
  }

  private settleForward(): undefined {
    const { tree } = this
    for (; ; this.index++) {
      if (this.index === tree.count(this.leaf)) {
        this.leaf = tree.next(this.leaf)
        this.index = 0
        if (this.leaf === NONE) return (this.cell = undefined)
      }
      if (this.load()) return undefined
    }
  }

  /** Returns whether the entry is within the read point. */
  private load(): boolean {
    this.reference = this.tree.reference(this.leaf, this.index)
    this.treeVersion = this.tree.version
    this.cell = this.arena.pointAt(this.reference, this.current)
    return this.current.sequenceId <= this.readPoint
  }

  /** Inserts only ever move an entry to the right. */
  private findPlaceAgain(): void {
    const { tree } = this
    for (; ; this.index++) {
      while (this.index >= tree.count(this.leaf)) {
        this.leaf = tree.next(this.leaf)
        this.index = 0
      }
      if (tree.reference(this.leaf, this.index) === this.reference) return
    }
  }
}
