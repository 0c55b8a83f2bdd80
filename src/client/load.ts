import { NO_BYTES, type Slab, spanOf } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { type Cell, CellType } from '../model/cell.js'
import type { CellSink, Wait } from '../model/cursor.js'
import { UnavailableError } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { KIB } from '../model/limits.js'
import type { Route, Router } from './router.js'

export interface LoadSink extends CellSink {
  /** Copies the cells in [start, end), which have tags as in a mutation. */
  addPacked(slab: Slab, start: number, end: number): Wait
}

/** Gives the sink the cells of those rows: each family's in order, and together. It may be asked again. */
export type CellSource = (rows: KeyRange, sink: LoadSink) => Promise<void>

const PART_BYTES = 256 * KIB
/** A retry's time runs from the call's start, and a large region may have used all of it. */
const ROUNDS = 3

/** One attempt to load one region. It packs the next part while the last is on its way. */
class RegionLoad implements LoadSink {
  hasBegun = false
  private cells = new CellWriter(2 * PART_BYTES)
  /** Parts take turns in two slabs, since new ones keep the garbage collector busy. */
  private sending = new CellWriter(2 * PART_BYTES)
  private id: Promise<string> | undefined = undefined
  private sent: Promise<void> = Promise.resolve()

  constructor(private readonly route: Route) {}

  add(cell: Cell): Wait {
    const ttlMs = cell.type === CellType.Put ? cell.ttlMs() : Infinity
    this.cells.add(cell)
    this.cells.addTags(ttlMs > Number.MAX_SAFE_INTEGER ? Infinity : ttlMs)
    return this.cells.length >= PART_BYTES ? this.send() : undefined
  }

  addPacked(slab: Slab, start: number, end: number): Wait {
    this.cells.addBytes(slab, start, end - start)
    return this.cells.length >= PART_BYTES ? this.send() : undefined
  }

  async apply(): Promise<void> {
    if (this.cells.length > 0) await this.send()
    await this.sent
    if (this.id) await this.route.server.endLoad(this.route.region.id, await this.id, true)
  }

  /** A server that does not hear this gives the load up by itself. */
  async giveUp(): Promise<void> {
    const { route } = this
    await this.id?.then((id) => route.server.endLoad(route.region.id, id, false)).catch(() => {})
  }

  private send(): Promise<void> {
    const { server, region } = this.route
    const part = this.cells.take()
    ;[this.cells, this.sending] = [this.sending, this.cells]
    this.cells.start = this.cells.end = 0
    const starting = (this.id ??= server.startLoad(region.id))
    const earlier = this.sent
    this.sent = Promise.all([starting, earlier]).then(([id]) => {
      this.hasBegun = true
      return server.addToLoad(region.id, id, part)
    })
    this.sent.catch(() => {})
    return earlier
  }
}

/** Writes a source's cells straight to HFiles, region by region. Each region takes all of its share or none. */
export async function loadCells(
  router: Router,
  source: CellSource,
  signal: AbortSignal | undefined,
): Promise<void> {
  await router.refresh(signal)
  let startRow: Uint8Array = NO_BYTES
  do startRow = await loadRegionAt(startRow, router, source, signal)
  while (startRow.length > 0)
}

/** Returns where the region ends. */
async function loadRegionAt(
  startRow: Uint8Array,
  router: Router,
  source: CellSource,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  for (let round = 1; ; round++) {
    let hasBegun = false
    try {
      return await router.run('repeatable', signal, async (map) => {
        const route = map.routeFor(spanOf(startRow))
        const { endRow } = route.region
        const load = new RegionLoad(route)
        try {
          await source({ startRow, endRow }, load)
          await load.apply()
          return endRow
        } catch (error) {
          await load.giveUp()
          hasBegun ||= load.hasBegun
          throw error
        }
      })
    } catch (error) {
      if (!(error instanceof UnavailableError) || !hasBegun || round === ROUNDS) throw error
    }
  }
}
