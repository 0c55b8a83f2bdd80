import type { Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import type { Cell } from '../model/cell.js'
import { drive, type Wait } from '../model/cursor.js'
import { type ColumnSelection, LATEST_OF_EVERYTHING, type ReadSpec } from './read-spec.js'
import { loadStores, RowReader, type Snapshot, storesFor } from './row-reader.js'
import { RowSink } from './row-sink.js'

/** Each read that is under way needs its own. */
const idleWriters: CellWriter[] = []
const MAX_IDLE_WRITERS = 64

/** Reads the row of `key`. The caller keeps the snapshot's view until it is done. */
export function getRow(snapshot: Snapshot, key: Cell, spec: ReadSpec): Span | Promise<Span> {
  const sink = new RowSink(idleWriters.pop() ?? new CellWriter(), spec, 'rows', false, undefined)
  const reader = new RowReader(spec, sink, snapshot.nowMs, true)
  reader.row.aimAtRowOf(key)
  const wait = readOneRow(snapshot, reader)
  return wait ? wait.then(() => takeRow(sink)) : takeRow(sink)
}

/** The newest put of each column that is stored but past VERSIONS or the TTL. The view owns them. */
export function findPushedOut(
  snapshot: Snapshot,
  key: Cell,
  columns: ColumnSelection,
): Cell[] | Promise<Cell[]> {
  const spec = { ...LATEST_OF_EVERYTHING, columns: [columns], versions: Infinity }
  const sink = new RowSink(new CellWriter(), spec, 'count', false, undefined)
  const reader = new RowReader(spec, sink, snapshot.nowMs, true)
  const found = (reader.pushedOut = [])
  reader.row.aimAtRowOf(key)
  return readOneRow(snapshot, reader)?.then(() => found) ?? found
}

function readOneRow(snapshot: Snapshot, reader: RowReader): Wait {
  const stores = storesFor(snapshot.view, reader.spec)
  const loading = loadStores(stores)
  if (loading) return loading.then(() => readOneRow(snapshot, reader))
  for (let i = 0; i < stores.length; i++) {
    reader.addFamily(stores[i]!, i, stores[i]!.cursors(snapshot.readPoint, reader.row))
  }
  reader.startRow(false)
  return reader.readRow()?.then(() => drive(() => reader.readRow()))
}

function takeRow(sink: RowSink): Span {
  sink.endRow()
  if (idleWriters.length < MAX_IDLE_WRITERS) idleWriters.push(sink.writer)
  return sink.writer.take()
}
