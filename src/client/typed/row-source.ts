import { NO_BYTES, type Span, successor } from '../../model/bytes.js'
import { Cell } from '../../model/cell.js'
import { mapConcurrently } from '../../model/concurrency.js'
import { intersect, type KeyRange } from '../../model/key-range.js'
import type { Router } from '../router.js'
import { fetchBatches } from '../scan.js'
import { CellDecoder } from './cell-decoder.js'
import type { Scope } from './cursor.js'
import { inBucket, type KeyBounds } from './key-codec.js'
import type { Layout } from './layout.js'
import type { Source } from './listing.js'
import { mergeBuckets } from './merge-buckets.js'
import type { Read } from './read.js'

const COUNTS_AT_ONCE = 32

/** The rows of a scan. A position is a row's key without its salt. */
export class RowSource implements Source<unknown> {
  private readonly ranges: readonly KeyRange[]
  private readonly prefix: Uint8Array
  private readonly reversed: boolean

  constructor(
    private readonly layout: Layout,
    private readonly router: Router,
    private readonly selection: Read,
    bounds: KeyBounds,
  ) {
    const prefixed = layout.key.prefixed(bounds)
    this.ranges = layout.key.narrowed(prefixed, bounds)
    this.prefix = prefixed[0]!.startRow
    this.reversed = bounds.reversed ?? false
  }

  read(after: Uint8Array | undefined, limit: number): AsyncIterable<Span[]> {
    const ranges = after ? this.beyond(after) : this.ranges
    if (this.layout.key.bucketCount === 0) return this.scan(ranges, limit)
    const scans = this.inEachBucket(ranges).map((inOne) => this.scan(inOne, limit))
    return mergeBuckets(scans, this.reversed, limit)
  }

  async count(limit: number): Promise<number> {
    const { router, selection } = this
    const { signal } = selection
    const spec = { ...selection.spec, keysOnly: true }
    const isSalted = this.layout.key.bucketCount > 0
    let ranges = isSalted ? this.inEachBucket(this.ranges).flat() : this.ranges
    if (limit === Infinity) {
      const { routes } = await router.run('read', signal, (map) => map)
      ranges = ranges.flatMap((range) =>
        routes.flatMap(({ region }) => intersect(range, region) ?? []),
      )
    }
    let count = 0
    await mapConcurrently(ranges, COUNTS_AT_ONCE, async (range) => {
      const plan = { spec, range, reversed: false, limit, signal }
      for await (const batch of fetchBatches(router, plan, 'count')) count += batch.rowCount
    })
    return Math.min(count, limit)
  }

  decode(rows: readonly Span[]): unknown[] | Promise<unknown[]> {
    const decoder = new CellDecoder(this.layout)
    return decoder.finish(rows.map((row) => decoder.row(row, this.selection.families)))
  }

  positionOf({ slab, start }: Span): Uint8Array {
    return new Cell().pointAt(slab, start).row().subarray(this.layout.key.saltLength)
  }

  scope(): Scope {
    return [`${this.reversed ? 'reversed' : 'rows'} ${this.layout.name}`, this.prefix]
  }

  private beyond(position: Uint8Array): KeyRange[] {
    if (this.reversed && position.length === 0) return []
    const rest = this.reversed
      ? { startRow: NO_BYTES, endRow: position }
      : { startRow: successor(position), endRow: NO_BYTES }
    return this.ranges.flatMap((range) => intersect(range, rest) ?? [])
  }

  private inEachBucket(ranges: readonly KeyRange[]): KeyRange[][] {
    return Array.from({ length: this.layout.key.bucketCount }, (_, bucket) =>
      ranges.map((range) => inBucket(bucket, range)),
    )
  }

  private async *scan(ranges: readonly KeyRange[], limit: number): AsyncGenerator<Span[], void> {
    const { reversed } = this
    const { spec, signal } = this.selection
    let left = limit
    for (const range of reversed ? ranges.toReversed() : ranges) {
      const plan = { spec, range, reversed, limit: left, signal }
      for await (const { cells, rowEnds } of fetchBatches(this.router, plan, 'rows')) {
        if (rowEnds.length === 0) continue
        const { slab, start } = cells
        left -= rowEnds.length
        yield rowEnds.map((end, i) => ({
          slab,
          start: i === 0 ? start : start + rowEnds[i - 1]!,
          end: start + end,
        }))
      }
      if (left === 0) return
    }
  }
}
