import { spanOf } from '../model/bytes.js'
import { KIB } from '../model/limits.js'
import type { ScanBatch, ScanPosition, ScanRequest } from '../region/read-spec.js'
import { Flattened } from './flattened.js'
import type { ScanPlan } from './read-options.js'
import type { Router } from './router.js'
import { type CellOfRow, Row } from './row.js'

/** Batches start small, for those who stop early, and grow for those who go on. */
const FIRST_BATCH_BYTES = 16 * KIB
const MAX_BATCH_BYTES = 512 * KIB

/** Follows a scan from region to region. Between batches, no server holds anything for it. */
export async function* fetchBatches(
  router: Router,
  { spec, range, reversed, limit, signal }: ScanPlan,
  output: ScanRequest['output'],
): AsyncGenerator<ScanBatch, void> {
  // A scan of nothing still needs its table.
  if (!range || limit === 0) {
    await router.refresh(signal)
    return
  }
  let maxRows = limit
  let maxBytes = limit === Infinity ? FIRST_BATCH_BYTES : MAX_BATCH_BYTES
  const fetch = async (position: ScanPosition): Promise<ScanBatch> => {
    const request: ScanRequest = { spec, position, reversed, maxRows, maxBytes, output }
    return router.run('read', signal, (map) => {
      const { startRow, endRow } = position.range
      const route = reversed ? map.routeBelow(endRow) : map.routeFor(spanOf(startRow))
      return route.server.scan(route.region.id, request)
    })
  }
  for (let batch = await fetch({ range }); ;) {
    const { next } = batch
    maxRows -= batch.rowCount
    if (!next || (maxRows === 0 && !next.withinRow)) return yield batch
    // Once a remote scan is in full swing, the server reads a batch while the last one is consumed.
    const ahead =
      router.dispatcher.isRemote && maxBytes === MAX_BATCH_BYTES ? fetch(next) : undefined
    ahead?.catch(() => {})
    maxBytes = Math.min(4 * maxBytes, MAX_BATCH_BYTES)
    yield batch
    batch = await (ahead ?? fetch(next))
  }
}

function rowsOf({ cells: { slab, start }, rowEnds }: ScanBatch): Row[] {
  return rowEnds.map(
    (end, i) => new Row(slab, start + (i === 0 ? 0 : rowEnds[i - 1]!), start + end),
  )
}

/**
 * Rows in order, fetched as they are consumed. A consumer may pause or stop at any time, and has
 * nothing to close. Each way of reading it starts from the beginning.
 */
export class Scan implements AsyncIterable<Row> {
  readonly #router: Router
  readonly #plan: ScanPlan

  /** @internal */
  constructor(router: Router, plan: ScanPlan) {
    this.#router = router
    this.#plan = plan
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<Row> {
    return new Flattened(this.batches(), this.#plan.signal)
  }

  /** The same rows in arrays, which saves a promise for each row. */
  async *batches(): AsyncGenerator<Row[], void> {
    for await (const batch of fetchBatches(this.#router, this.#plan, 'rows')) {
      if (batch.rowEnds.length > 0) yield rowsOf(batch)
    }
  }

  /** Cell by cell, so that a row need not fit in memory. */
  cells(): AsyncIterableIterator<CellOfRow> {
    return new Flattened(this.#cellBatches(), this.#plan.signal)
  }

  async toArray(): Promise<Row[]> {
    const batches: Row[][] = []
    for await (const rows of this.batches()) batches.push(rows)
    return batches.flat()
  }

  async *#cellBatches(): AsyncGenerator<CellOfRow[], void> {
    for await (const batch of fetchBatches(this.#router, this.#plan, 'cells')) {
      const cells: CellOfRow[] = []
      for (const part of rowsOf(batch)) {
        const row = part.key
        for (const cell of part.cells) cells.push(Object.assign(cell, { row }))
      }
      yield cells
    }
  }
}
