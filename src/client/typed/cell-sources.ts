import { filters } from '../../filter/builders.js'
import type { Filter } from '../../filter/tree.js'
import { NO_BYTES, type Span, successor } from '../../model/bytes.js'
import { Cell } from '../../model/cell.js'
import { intersect, type KeyRange } from '../../model/key-range.js'
import { MAX_TIMESTAMP, UNLIMITED } from '../../model/limits.js'
import type { ReadSpec } from '../../region/read-spec.js'
import { selectColumns } from '../columns.js'
import type { Router } from '../router.js'
import { fetchBatches } from '../scan.js'
import { CellDecoder } from './cell-decoder.js'
import { badCursor, type Scope } from './cursor.js'
import type { KeyBounds } from './key-codec.js'
import type { FamilyLayout, Layout, TypedColumn } from './layout.js'
import type { Source } from './listing.js'
import type { Read } from './read.js'

/* Listings within one row, which is fetched in parts and need not fit in memory. */

export interface RowToList {
  readonly layout: Layout
  readonly router: Router
  readonly row: Uint8Array
  readonly selection: Read
}

const KEYS_ONLY = filters.keyOnly()
const cell = new Cell()

async function* cellsOf(
  { router, row, selection }: RowToList,
  spec: ReadSpec,
): AsyncGenerator<Span[], void> {
  const range = { startRow: row, endRow: successor(row) }
  const plan = { spec, range, reversed: false, limit: 1, signal: selection.signal }
  for await (const batch of fetchBatches(router, plan, 'cells')) {
    const { slab, start, end } = batch.cells
    const cells: Span[] = []
    for (let at = start; at < end; at = cell.valueEnd)
      cells.push({ slab, start: at, end: cell.pointAt(slab, at).valueEnd })
    yield cells
  }
}

async function countOf(batches: AsyncIterable<Span[]>): Promise<number> {
  let count = 0
  for await (const cells of batches) count += cells.length
  return count
}

/** The newest cell of each column of a family. A position is a qualifier. */
export class ColumnSource implements Source<unknown> {
  private readonly range: KeyRange | undefined

  constructor(
    private readonly of: RowToList,
    private readonly family: FamilyLayout,
    { start, stop, ...bounds }: KeyBounds,
  ) {
    const { qualifiers } = family
    this.range = qualifiers.narrowed(qualifiers.prefixed(bounds), {
      ...bounds,
      start: start === undefined ? undefined : [start],
      stop: stop === undefined ? undefined : [stop],
    })[0]
  }

  read(after: Uint8Array | undefined, limit: number): AsyncIterable<Span[]> {
    const rest = after && { startRow: successor(after), endRow: NO_BYTES }
    return this.cells(rest && this.range ? intersect(this.range, rest) : this.range, limit, [])
  }

  count(limit: number): Promise<number> {
    return countOf(this.cells(this.range, limit, [KEYS_ONLY]))
  }

  decode(cells: readonly Span[]): unknown[] | Promise<unknown[]> {
    const decoder = new CellDecoder(this.of.layout)
    return decoder.finish(cells.map((each) => decoder.column(each, this.family)))
  }

  positionOf({ slab, start }: Span): Uint8Array {
    return cell.pointAt(slab, start).qualifier()
  }

  scope(): Scope {
    return [`columns ${this.of.layout.name} ${this.family.name}:`, this.of.row]
  }

  private async *cells(
    range: KeyRange | undefined,
    limit: number,
    last: readonly Filter[],
  ): AsyncGenerator<Span[], void> {
    if (!range) return
    const { name, fields, mapValues } = this.family
    const qualifiers = mapValues ? undefined : fields.map(({ qualifier }) => qualifier.bytes)
    const { startRow: start, endRow: stop } = range
    const all: Filter[] = []
    const isLimited = limit <= UNLIMITED
    if (stop.length > 0 || (start.length > 0 && !isLimited))
      all.push({
        type: 'columnRange',
        range: { start, stop, includeStart: true, includeStop: false },
      })
    if (isLimited) all.push({ type: 'columnPagination', limit, from: start.length > 0 ? start : 0 })
    all.push(...last)
    const filter = all.length > 1 ? filters.and(...all) : all[0]
    const columns = [{ family: name, qualifiers }]
    yield* cellsOf(this.of, { ...this.of.selection.spec, columns, filter })
  }
}

const TIMESTAMP_BYTES = 8

/** The versions of one column, newest first. A position is a timestamp. */
export class VersionSource implements Source<unknown> {
  private readonly spec: ReadSpec

  constructor(
    private readonly of: RowToList,
    private readonly column: TypedColumn,
  ) {
    this.spec = { ...of.selection.spec, columns: selectColumns([column.name]) }
  }

  async *read(after: Uint8Array | undefined, limit: number): AsyncGenerator<Span[], void> {
    let { timeRange } = this.spec
    if (after) {
      if (after.length !== TIMESTAMP_BYTES) throw badCursor(after)
      const [min, max] = timeRange ?? [0n, MAX_TIMESTAMP + 1n]
      const last = Buffer.from(after).readBigInt64BE()
      if (last <= min) return
      timeRange = [min, last < max ? last : max]
    }
    yield* cellsOf(this.of, { ...this.limitedTo(limit), timeRange })
  }

  count(limit: number): Promise<number> {
    return countOf(cellsOf(this.of, { ...this.limitedTo(limit), filter: KEYS_ONLY }))
  }

  decode(cells: readonly Span[]): unknown[] | Promise<unknown[]> {
    const decoder = new CellDecoder(this.of.layout)
    return decoder.finish(cells.map((each) => decoder.version(each, this.column.codec)))
  }

  positionOf({ slab, start }: Span): Uint8Array {
    return slab.window(cell.pointAt(slab, start).valueOffset - 1 - TIMESTAMP_BYTES, TIMESTAMP_BYTES)
  }

  scope(): Scope {
    const { family, qualifier } = this.column.name
    return [`versions ${this.of.layout.name} ${family}:`, qualifier, this.of.row]
  }

  private limitedTo(limit: number): ReadSpec {
    return { ...this.spec, versions: limit < UNLIMITED ? limit : Infinity }
  }
}
