import type { Cell } from './cell.js'

/**
 * What a step returns: nothing when it is done, or a promise when it had to wait for storage.
 * Until that promise settles, the caller leaves the cursor and the key that it passed alone.
 */
export type Wait = Promise<void> | undefined

/** Walks the cells of one family in order. It starts nowhere: seek first. */
export interface CellCursor {
  /**
   * Undefined past either end. The object is re-aimed by the next move, but the bytes that it
   * points at never change, so `new Cell().assign(cell)` keeps a cell without copying it.
   */
  readonly cell: Cell | undefined
  /** Needs a current cell. */
  next(): Wait
  /** Goes to the first cell at or after `key`, from anywhere. `key` is not the cursor's own cell. */
  seek(key: Cell): Wait
  /** Goes to the last cell before `key`, from anywhere. */
  seekBefore(key: Cell): Wait
  /**
   * Heads for `key`, which lies ahead, without passing any cell whose sequence id is above
   * `sequenceId`. A hint: the cursor may stop short, or stay where it is.
   */
  skipWrittenUpTo(sequenceId: number, key: Cell): Wait
}

/** Takes cells in order. */
export interface CellSink {
  /** It has copied the cell by the time that it returns. */
  add(cell: Cell): Wait
}

/** Calls `step` until it no longer has to wait. */
export function drive(step: () => Wait): Wait {
  const wait = step()
  return wait && keepDriving(wait, step)
}

async function keepDriving(first: Promise<void>, step: () => Wait): Promise<void> {
  for (let wait: Wait = first; wait; wait = step()) await wait
}
