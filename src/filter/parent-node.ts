import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'
import { Leap } from './leap.js'
import { FilterNode, type Saved } from './node.js'

/** A filter made of others. As it stands, it hands every call to all of them. */
export abstract class ParentNode extends FilterNode {
  protected readonly leap = new Leap()

  constructor(protected readonly children: readonly FilterNode[]) {
    super()
    for (const child of children) {
      this.mayDropRow ||= child.mayDropRow
      this.mayPrune ||= child.mayPrune
      this.mayRewrite ||= child.mayRewrite
      this.testsRowKeys ||= child.testsRowKeys
      this.watchesRowKeys ||= child.watchesRowKeys
      this.watchesCells ||= child.watchesCells
    }
  }

  override leeway(cell: Cell): Verdict {
    this.leap.verdict = Verdict.NextFamily
    for (const child of this.children) {
      if (child.watchesCells && !child.finished)
        this.leap.shortenTo(child.leeway(cell), child.nextQualifier)
    }
    return this.takeLeap()
  }

  override rewrite(cell: Cell, value: Uint8Array | undefined): Uint8Array | undefined {
    for (const child of this.children) if (child.mayRewrite) value = child.rewrite(cell, value)
    return value
  }

  override prune(cells: Cell[]): Cell[] {
    for (const child of this.children) cells = child.prune(cells)
    return cells
  }

  override keepsRow(): boolean {
    let keeps = true
    for (const child of this.children) keeps &&= child.keepsRow()
    this.noteFinish()
    return keeps
  }

  override countRow(): void {
    for (const child of this.children) child.countRow()
    this.noteFinish()
  }

  override save(state: number[]): void {
    for (const child of this.children) {
      state.push(Number(child.finished))
      child.save(state)
    }
  }

  override restore(saved: Saved): void {
    for (const child of this.children) {
      child.finished = saved() === 1
      child.restore(saved)
    }
  }

  protected noteFinish(): void {
    for (const child of this.children) this.finished ||= child.finished
  }

  protected takeLeap(): Verdict {
    this.nextQualifier = this.leap.qualifier
    return this.leap.verdict
  }
}
