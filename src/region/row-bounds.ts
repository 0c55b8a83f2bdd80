import { Slab } from '../model/bytes.js'
import { Cell, compareKeys, compareRows } from '../model/cell.js'
import type { CellCursor, Wait } from '../model/cursor.js'
import type { KeyRange } from '../model/key-range.js'

export function rowKey(row: Uint8Array): Cell {
  return new Cell().aimAtRow(new Slab(row), 0, row.length)
}

/** A range of rows as seek keys. */
export class RowBounds {
  readonly start: Cell
  readonly end: Cell | undefined

  constructor({ startRow, endRow }: KeyRange) {
    this.start = rowKey(startRow)
    this.end = endRow.length > 0 ? rowKey(endRow) : undefined
  }

  isBelowEnd(cell: Cell): boolean {
    return this.end === undefined || compareRows(cell, this.end) < 0
  }

  contains(cell: Cell): boolean {
    return compareRows(cell, this.start) >= 0 && this.isBelowEnd(cell)
  }
}

/** Shows only some rows of a file: after a merge, the rest may be stale rows of the same region. */
export class BoundedCursor implements CellCursor {
  cell: Cell | undefined = undefined

  constructor(
    private readonly source: CellCursor,
    private readonly bounds: RowBounds,
  ) {}

  next(): Wait {
    return this.clip(this.source.next())
  }

  seek(key: Cell): Wait {
    const { start } = this.bounds
    return this.clip(this.source.seek(compareKeys(key, start) < 0 ? start : key))
  }

  seekBefore(key: Cell): Wait {
    return this.clip(this.source.seekBefore(this.bounds.isBelowEnd(key) ? key : this.bounds.end!))
  }

  skipWrittenUpTo(sequenceId: number, key: Cell): Wait {
    return this.clip(this.source.skipWrittenUpTo(sequenceId, key))
  }

  private clip(wait: Wait): Wait {
    if (wait) return wait.then(() => this.clip(undefined))
    const { cell } = this.source
    this.cell = cell && this.bounds.contains(cell) ? cell : undefined
    return undefined
  }
}
