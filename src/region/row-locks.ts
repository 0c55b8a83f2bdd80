import type { Span } from '../model/bytes.js'
import { Cell } from '../model/cell.js'

function rowsOf({ slab, start, end }: Span): Set<string> {
  const rows = new Set<string>()
  const cell = new Cell()
  for (let at = start; at < end;) {
    at = cell.pointAtTagged(slab, at)
    rows.add(slab.bytes.toString('latin1', cell.rowOffset, cell.rowOffset + cell.rowLength))
  }
  return rows
}

/**
 * Keeps writes to a row in order while one of them waits for a block or for the clock. Writes that
 * do not wait run to their end in one go, and take no lock.
 */
export class RowLocks {
  /** For each locked row, the end of the last write in line. */
  private readonly lastByRow = new Map<string, Promise<unknown>>()

  isAnyHeld(operations: Span): boolean {
    return this.lastByRow.size > 0 && [...rowsOf(operations)].some((row) => this.lastByRow.has(row))
  }

  /** Joins the line of every row at once, so there is no deadlock. */
  hold<T>(operations: Span, task: () => Promise<T>): Promise<T> {
    const rows = [...rowsOf(operations)]
    const result = Promise.all(rows.flatMap((row) => this.lastByRow.get(row) ?? [])).then(task)
    const release = (): void => {
      for (const row of rows) if (this.lastByRow.get(row) === done) this.lastByRow.delete(row)
    }
    const done = result.then(release, release)
    for (const row of rows) this.lastByRow.set(row, done)
    return result
  }

  async idle(): Promise<void> {
    while (this.lastByRow.size > 0) await Promise.all(this.lastByRow.values())
  }
}
