import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'
import { Leap } from './leap.js'
import type { FilterNode, Saved } from './node.js'
import { ParentNode } from './parent-node.js'

function comesFirst(a: Uint8Array, b: Uint8Array, reversed: boolean): boolean {
  return Buffer.compare(a, b) < 0 !== reversed
}

/** Every child sees every row key, but only the cells that the children before it included. */
export class AndNode extends ParentNode {
  /** The longest leap that the children asked so far allow. */
  private readonly allowed = new Leap()
  private readonly offered = new Leap()

  constructor(
    children: readonly FilterNode[],
    private readonly reversed: boolean,
  ) {
    super(children)
    this.guides = children.every((child) => child.guides)
    this.noteFinish()
  }

  override startRow(cell: Cell): boolean {
    let passes = true
    let farthest: Uint8Array | undefined
    for (const child of this.children) {
      if (child.startRow(cell)) continue
      passes = false
      this.finished ||= child.finished
      const next = child.nextRow
      if (next && (!farthest || comesFirst(farthest, next, this.reversed))) farthest = next
    }
    this.nextRow = this.watchesRowKeys ? undefined : farthest
    return passes
  }

  override judge(cell: Cell): Verdict {
    const children = this.children
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!
      const verdict = child.judge(cell)
      if (verdict !== Verdict.Include) return this.longestLeap(cell, i, verdict)
    }
    return Verdict.Include
  }

  /** Any child may lead the way, as far as the children before it can do without the cells. */
  private longestLeap(cell: Cell, refuser: number, refusal: Verdict): Verdict {
    const { children, leap, allowed, offered } = this
    leap.verdict = Verdict.Skip
    allowed.verdict = Verdict.NextFamily
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!
      if (i === refuser || (i > refuser && child.guides)) {
        offered.set(i === refuser ? refusal : child.judge(cell), child.nextQualifier)
        offered.shortenTo(allowed.verdict, allowed.qualifier)
        leap.lengthenTo(offered.verdict, offered.qualifier)
      }
      if (child.watchesCells) allowed.shortenTo(child.leeway(cell), child.nextQualifier)
    }
    return this.takeLeap()
  }
}

/** Where a child of an OR stands in the current row. */
const Standing = { Refused: 0, Started: 1, Contributed: 2 } as const

/** Every child sees every cell of the rows that it takes. */
export class OrNode extends ParentNode {
  private readonly standings: number[]
  /** Which children included the last cell. */
  private readonly included: boolean[]

  constructor(
    children: readonly FilterNode[],
    private readonly reversed: boolean,
  ) {
    super(children)
    this.standings = children.map(() => Standing.Refused)
    this.included = children.map(() => false)
    this.guides = children.every((child) => child.guides)
    this.noteFinish()
  }

  override startRow(cell: Cell): boolean {
    const { children, standings } = this
    let passes = false
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!
      const started = !child.finished && child.startRow(cell)
      standings[i] = started ? Standing.Started : Standing.Refused
      passes ||= started
    }
    if (passes) return true
    this.nextRow = this.nearestRow()
    this.noteFinish()
    return false
  }

  override judge(cell: Cell): Verdict {
    const { children, standings, included, leap } = this
    leap.verdict = Verdict.NextFamily
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!
      included[i] = false
      if (standings[i] === Standing.Refused) continue
      const verdict = child.judge(cell)
      if (verdict === Verdict.Include) {
        included[i] = true
        standings[i] = Standing.Contributed
      }
      leap.shortenTo(verdict, child.nextQualifier)
    }
    return this.takeLeap()
  }

  override rewrite(cell: Cell, value: Uint8Array | undefined): Uint8Array | undefined {
    for (let i = 0; i < this.children.length; i++) {
      if (this.included[i]) value = this.children[i]!.rewrite(cell, value)
    }
    return value
  }

  override prune(cells: Cell[]): Cell[] {
    for (let i = 0; i < this.children.length; i++) {
      if (this.standings[i] !== Standing.Refused) cells = this.children[i]!.prune(cells)
    }
    return cells
  }

  override keepsRow(): boolean {
    const { children, standings } = this
    let keeps = false
    for (let i = 0; i < children.length; i++) {
      if (standings[i] === Standing.Refused) continue
      if (children[i]!.keepsRow()) keeps = true
      else standings[i] = Standing.Refused
    }
    this.noteFinish()
    return keeps
  }

  override countRow(): void {
    for (let i = 0; i < this.children.length; i++) {
      if (this.standings[i] === Standing.Contributed) this.children[i]!.countRow()
    }
    this.noteFinish()
  }

  override save(state: number[]): void {
    super.save(state)
    for (const standing of this.standings) state.push(standing)
  }

  override restore(saved: Saved): void {
    super.restore(saved)
    for (let i = 0; i < this.standings.length; i++) this.standings[i] = saved()
  }

  protected override noteFinish(): void {
    this.finished = this.children.every((child) => child.finished)
  }

  private nearestRow(): Uint8Array | undefined {
    let nearest: Uint8Array | undefined
    for (const { finished, nextRow } of this.children) {
      if (finished) continue
      if (!nextRow) return undefined
      if (!nearest || comesFirst(nextRow, nearest, this.reversed)) nearest = nextRow
    }
    return nearest
  }
}
