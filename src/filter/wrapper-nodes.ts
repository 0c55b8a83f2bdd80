import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'
import type { FilterNode } from './node.js'
import { ParentNode } from './parent-node.js'

/** Drops a row in which any cell fails. It holds rows, so it saves nothing of one. */
export class SkipNode extends ParentNode {
  override mayDropRow = true
  override watchesCells = true
  private failed = false

  constructor(private readonly child: FilterNode) {
    super([child])
    this.noteFinish()
  }

  override startRow(cell: Cell): boolean {
    this.failed = false
    const passes = this.child.startRow(cell)
    this.nextRow = this.child.nextRow
    this.finished = this.child.finished
    return passes
  }

  override judge(cell: Cell): Verdict {
    const verdict = this.child.judge(cell)
    if (verdict !== Verdict.Include) {
      this.failed = true
      this.nextQualifier = this.child.nextQualifier
      this.finished = this.child.finished
    }
    return verdict
  }

  override leeway(cell: Cell): Verdict {
    return this.failed ? super.leeway(cell) : Verdict.Skip
  }

  override keepsRow(): boolean {
    return super.keepsRow() && !this.failed
  }
}

/** Finishes at the first row or cell that fails. The cells before it in its row stand. */
export class WhileNode extends ParentNode {
  override watchesCells = true

  constructor(private readonly child: FilterNode) {
    super([child])
    this.watchesRowKeys = child.testsRowKeys
    this.noteFinish()
  }

  override startRow(cell: Cell): boolean {
    this.finished = !this.child.startRow(cell)
    return !this.finished
  }

  override judge(cell: Cell): Verdict {
    this.finished = this.child.judge(cell) !== Verdict.Include
    return this.finished ? Verdict.NextFamily : Verdict.Include
  }

  override leeway(): Verdict {
    return Verdict.Skip
  }

  override keepsRow(): boolean {
    const keeps = super.keepsRow()
    this.finished ||= !keeps
    return keeps
  }
}
