import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'
import type { FilterNode, Saved } from './node.js'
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
  private failed = false

  constructor(private readonly child: FilterNode) {
    super([child])
    this.watchesRowKeys = child.testsRowKeys
    this.noteFinish()
  }

  override startRow(cell: Cell): boolean {
    this.finished = this.failed || !this.child.startRow(cell)
    return !this.finished
  }

  override judge(cell: Cell): Verdict {
    this.failed ||= this.child.judge(cell) !== Verdict.Include
    return this.failed ? Verdict.NextFamily : Verdict.Include
  }

  override leeway(): Verdict {
    return this.failed ? Verdict.NextFamily : Verdict.Skip
  }

  override keepsRow(): boolean {
    const keeps = super.keepsRow()
    this.finished ||= this.failed || !keeps
    return keeps
  }

  override save(state: number[]): void {
    super.save(state)
    state.push(Number(this.failed))
  }

  override restore(saved: Saved): void {
    super.restore(saved)
    this.failed = saved() === 1
  }
}
