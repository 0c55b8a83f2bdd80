import { NO_BYTES } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell, compareQualifiers, sameRow } from '../model/cell.js'
import type { CellSink, Wait } from '../model/cursor.js'
import type { FamilySettings } from '../model/descriptors.js'
import { yieldToEventLoop } from '../model/environment.js'
import type { KeyRange } from '../model/key-range.js'
import { KIB } from '../model/limits.js'
import { traitsOf } from './markers.js'
import type { ForwardCursor } from './merged-cursor.js'
import { RowBounds } from './row-bounds.js'
import { Fate, Visibility } from './visibility.js'

export interface Rewrite {
  readonly family: FamilySettings
  readonly range: KeyRange
  /** Whether the inputs hold every write to the family up to `nowMs`. */
  readonly isComplete: boolean
  readonly nowMs: number
}

/** Between slices of about a millisecond, the thread's other work runs. */
const SLICE_BYTES = 512 * KIB

function withoutValue(cell: Cell): Cell {
  const writer = new CellWriter(0)
  writer.addWithValue(cell, NO_BYTES)
  writer.addTags(cell.ttlMs())
  const emptied = new Cell()
  emptied.pointAtTagged(writer.slab, writer.start)
  emptied.sequenceId = cell.sequenceId
  return emptied
}

/** The cells that a rewrite must keep. */
export class Survivors {
  traits = 0
  maxSequenceId = 0
  private readonly visibility: Visibility
  private readonly bounds: RowBounds
  private readonly column = new Cell()
  /** What is left to do with the cursor's cell. */
  private stage: 'judge' | 'write' | 'leave' = 'judge'
  private fate: Fate = Fate.Gone
  private sliceBytes = 0

  constructor(
    private readonly cursor: ForwardCursor,
    { family, range, isComplete, nowMs }: Rewrite,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.visibility = new Visibility(family, isComplete ? 'complete' : 'partial', nowMs)
    this.bounds = new RowBounds(range)
  }

  get hasMore(): boolean {
    return this.stage === 'write'
  }

  start(): Wait {
    return this.cursor.seek(this.bounds.start)
  }

  /** Call again after each wait. With no writer, it stops at the first cell to write. */
  copyTo(writer: CellSink | undefined): Wait {
    this.signal?.throwIfAborted()
    const { cursor } = this
    for (let cell = cursor.cell; cell; cell = cursor.cell) {
      if (this.stage === 'judge') {
        if (!this.enter(cell)) break
        this.fate = this.visibility.admit(cell)
        this.stage = this.fate === Fate.Visible || this.fate === Fate.KeyOnly ? 'write' : 'leave'
      }
      if (this.stage === 'write') {
        if (!writer) break
        this.stage = 'leave'
        this.traits |= traitsOf(cell)
        this.maxSequenceId = Math.max(this.maxSequenceId, cell.sequenceId)
        const written = writer.add(this.fate === Fate.KeyOnly ? withoutValue(cell) : cell)
        if (written) return written
      }
      this.stage = 'judge'
      this.sliceBytes += cell.valueEnd - cell.offset
      const moved = cursor.next()
      if (moved) return moved
      if (this.sliceBytes >= SLICE_BYTES) {
        this.sliceBytes = 0
        return yieldToEventLoop()
      }
    }
    return undefined
  }

  /** Returns false past the end of the range. */
  private enter(cell: Cell): boolean {
    if (!sameRow(cell, this.column)) {
      if (!this.bounds.isBelowEnd(cell)) return false
      this.visibility.startRow()
    } else if (compareQualifiers(cell, this.column) === 0) {
      return true
    }
    this.visibility.startColumn()
    this.column.assign(cell)
    return true
  }
}
