import { NO_BYTES } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import { Verdict } from './filter-run.js'

/** Hands back, in order, the numbers that `save` wrote. */
export type Saved = () => number

/**
 * One filter of a tree at work. As it stands it passes everything.
 *
 * A verdict or a `nextRow` that leaps is a promise: all that it leaps over would fail, and would
 * leave the node as it is. A parent may therefore shorten any leap, and no answer changes.
 */
export class FilterNode {
  /** `keepsRow` may say no. */
  mayDropRow = false
  mayPrune = false
  mayRewrite = false
  /** `startRow` may say no to a row on account of its key. */
  testsRowKeys = false
  /** A row's key may change the node, so no row may be leapt over on another's word. */
  watchesRowKeys = false
  /** `judge` changes nothing, is cheap and may leap, so it pays to ask it out of turn. */
  guides = false
  /** Cells change the node, so `leeway` must be asked. */
  watchesCells = false

  /** No later row can pass. It never turns true among a row's cells, which others may need. */
  finished = false
  nextRow: Uint8Array | undefined = undefined
  /** Where the last `judge` or `leeway` that said SeekColumn leads. */
  nextQualifier: Uint8Array = NO_BYTES

  /** Not called once the node has finished. Nothing else is called for a row that it refuses. */
  startRow(_cell: Cell): boolean {
    return true
  }

  /** Never IncludeAndNextColumn. */
  judge(_cell: Cell): Verdict {
    return Verdict.Include
  }

  /** The longest leap from this cell that hides nothing that would change the node. */
  leeway(_cell: Cell): Verdict {
    return Verdict.NextFamily
  }

  /** For a cell that the node included: its new value, given what earlier filters made of it. */
  rewrite(_cell: Cell, value: Uint8Array | undefined): Uint8Array | undefined {
    return value
  }

  prune(cells: Cell[]): Cell[] {
    return cells
  }

  /** Asked at the end of a row that has cells left. */
  keepsRow(): boolean {
    return true
  }

  /** The row is in the result, and this node had a part in that. */
  countRow(): void {}

  save(_state: number[]): void {}

  restore(_saved: Saved): void {}
}
