import { NO_BYTES, Slab, successor } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell, compareRows, familyName, LENGTHS_BYTES, sameRow } from '../model/cell.js'
import { type CellCursor, drive, type Wait } from '../model/cursor.js'
import { StateError } from '../model/errors.js'
import { intersect, type KeyRange } from '../model/key-range.js'
import { KIB, MAX_ROW_KEY_BYTES } from '../model/limits.js'
import { compareNames } from '../model/names.js'
import { moveAll } from './merged-cursor.js'
import type { RowPosition, ScanBatch, ScanPosition, ScanRequest } from './read-spec.js'
import { RowBounds, rowKey } from './row-bounds.js'
import { loadStores, RowReader, type Snapshot, storesFor } from './row-reader.js'
import { RowSink } from './row-sink.js'

/** A batch that finds little still ends, so that it holds its view only briefly. */
const MAX_STEPS = 200_000
/** Room for the row that takes a batch past its size. */
const SLACK_BYTES = 16 * KIB
const ABOVE_ALL_ROWS = new Uint8Array(MAX_ROW_KEY_BYTES + 1).fill(0xff)

/** Reads the next batch of a scan from one region. The caller keeps the view until it is done. */
export async function scanBatch(
  snapshot: Snapshot,
  region: KeyRange,
  request: ScanRequest,
): Promise<ScanBatch> {
  await loadStores(storesFor(snapshot.view, request.spec))
  const scanner = new Scanner(snapshot, region, request)
  await scanner.start()
  await drive(() => scanner.run())
  return scanner.batch()
}

class Scanner {
  private readonly reader: RowReader
  private readonly sink: RowSink
  private readonly bounds: RowBounds
  /** In reverse, a second set of cursors finds each row. They all stand below the last one read. */
  private readonly backward: CellCursor[] = []
  private readonly rowEnds: number[] = []
  private rowCount = 0
  private isInRow = false
  private isResumedRow = false
  private resumeKey: Cell | undefined
  /** What is left for the next batch: all beyond the region, unless this one stops sooner. */
  private rest: KeyRange | undefined

  constructor(
    { view, readPoint, nowMs }: Snapshot,
    region: KeyRange,
    private readonly request: ScanRequest,
  ) {
    const { spec, position, reversed, output, maxBytes, maxRows } = request
    const range = intersect(position.range, region)
    if (!range) throw new StateError('REGION_MOVED', 'The scan lies outside this region')
    this.bounds = new RowBounds(range)
    this.rest = this.beyond(reversed ? range.startRow : range.endRow)
    const isSmall = output === 'count' || maxRows < Infinity
    const writer = new CellWriter(isSmall ? SLACK_BYTES : maxBytes + SLACK_BYTES)
    this.sink = new RowSink(writer, spec, output, reversed, position.filterState)
    this.reader = new RowReader(spec, this.sink, nowMs, reversed)
    for (const [i, store] of storesFor(view, spec).entries()) {
      this.reader.addFamily(store, i, store.cursors(readPoint, undefined))
      if (reversed) this.backward.push(...store.cursors(readPoint, undefined))
    }
    const key = position.withinRow?.key
    this.resumeKey = key && new Cell().pointAtKey(new Slab(key), 0, key.length)
  }

  start(): Wait {
    const { start, end } = this.bounds
    if (!this.request.reversed)
      return moveAll(this.reader.families, ({ cursor }) => cursor.seek(start))
    const above = end ?? rowKey(ABOVE_ALL_ROWS)
    return moveAll(this.backward, (cursor) => cursor.seekBefore(above))
  }

  /** Call again after each wait. */
  run(): Wait {
    const { reader, sink } = this
    while (this.isInRow || this.startRow()) {
      let wait = reader.readRow()
      if (wait) return wait
      this.isInRow = false
      if (sink.endRow()) {
        if (!this.isResumedRow) this.rowCount++
        if (this.request.output !== 'count') this.rowEnds.push(sink.writer.length)
      }
      if (sink.isCut) return this.stopAtRow()
      if (sink.filter?.finished) return (this.rest = undefined)
      wait = this.leaveRow()
      if (wait) return wait
    }
    return undefined
  }

  batch(): ScanBatch {
    const { rest, sink, rowEnds, rowCount } = this
    const next: ScanPosition | undefined = rest && {
      range: rest,
      withinRow: sink.isCut ? this.rowPosition(sink.cutAfter!) : undefined,
      filterState: sink.filter?.save(),
    }
    return { cells: sink.writer.take(), rowEnds, rowCount, next }
  }

  /** Returns false if the batch ends here. */
  private startRow(): boolean {
    const { reader, request, resumeKey } = this
    const first = request.reversed ? this.highestBelow() : this.lowestAhead()
    if (!first) return false
    reader.row.aimAtRowOf(first)
    this.isResumedRow = resumeKey !== undefined && sameRow(first, resumeKey)
    this.resumeKey = undefined
    const isFull =
      this.rowCount >= request.maxRows ||
      this.sink.writer.length >= request.maxBytes ||
      reader.steps >= MAX_STEPS
    if (isFull && !this.isResumedRow) {
      this.stopAtRow()
      return false
    }
    reader.startRow(this.isResumedRow)
    if (this.isResumedRow) this.resume(resumeKey!, request.position.withinRow!)
    return (this.isInRow = true)
  }

  private lowestAhead(): Cell | undefined {
    let lowest: Cell | undefined
    for (const { cursor } of this.reader.families) {
      const { cell } = cursor
      if (cell && (!lowest || compareRows(cell, lowest) < 0)) lowest = cell
    }
    return lowest && this.bounds.isBelowEnd(lowest) ? lowest : undefined
  }

  private highestBelow(): Cell | undefined {
    let highest: Cell | undefined
    for (const { cell } of this.backward) {
      if (cell && (!highest || compareRows(cell, highest) > 0)) highest = cell
    }
    return highest && compareRows(highest, this.bounds.start) >= 0 ? highest : undefined
  }

  /** Moves on from the row just read: to the next, or as far as the filter says. */
  private leaveRow(): Wait {
    const hint = this.sink.isRowRefused ? this.sink.filter!.nextRow : undefined
    if (!this.request.reversed) return hint && this.skipForward(rowKey(hint))
    const { row } = this.reader
    const hinted = hint && rowKey(hint)
    const limit = hinted && compareRows(hinted, row) < 0 ? hinted : row
    return moveAll(this.backward, (cursor) =>
      cursor.cell && compareRows(cursor.cell, limit) >= 0 ? cursor.seekBefore(limit) : undefined,
    )
  }

  private skipForward(key: Cell): Wait {
    return moveAll(this.reader.families, ({ cursor }) =>
      cursor.cell && compareRows(cursor.cell, key) < 0
        ? cursor.skipWrittenUpTo(Infinity, key)
        : undefined,
    )
  }

  private resume(key: Cell, { columnState }: RowPosition): void {
    const name = familyName(key)
    for (const family of this.reader.families) {
      const order = compareNames(family.store.family.name, name)
      if (order < 0) family.finishRow()
      else if (order === 0) family.resumeAfter(key, columnState)
    }
  }

  private rowPosition(last: Cell): RowPosition {
    const keyOffset = last.offset + LENGTHS_BYTES
    return {
      key: last.slab.copyOf(keyOffset, last.valueOffset - keyOffset),
      columnState: this.reader.families[this.reader.current]!.saveColumn(),
    }
  }

  /** Leaves the reader's row, and all after it, to the next batch. */
  private stopAtRow(): undefined {
    const { slab, rowOffset, rowLength } = this.reader.row
    const row = slab.copyOf(rowOffset, rowLength)
    this.rest = this.beyond(this.request.reversed ? successor(row) : row)
  }

  /** The part of the scan's range on the far side of `edge`. */
  private beyond(edge: Uint8Array): KeyRange | undefined {
    if (edge.length === 0) return undefined
    const side = this.request.reversed
      ? { startRow: NO_BYTES, endRow: edge }
      : { startRow: edge, endRow: NO_BYTES }
    return intersect(this.request.position.range, side)
  }
}
