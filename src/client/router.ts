import { compareBytes, type Slab, spanOf, type Span } from '../model/bytes.js'
import { shared } from '../model/concurrency.js'
import { UnavailableError, unavailable } from '../model/errors.js'
import type { Connection, RegionLocation, RegionService, TableLocation } from '../rpc/services.js'
import type { TableDescriptor } from '../model/descriptors.js'
import type { Dispatcher } from './dispatcher.js'
import type { Attempt, CallKind, Retry } from './retry.js'

/** Many regions take a while to open, and asking for them without a rest would slow that down. */
const REST_MS_PER_REGION = 0.25
const MAX_REST_MS = 250

export class Route {
  readonly startRow: Span
  private service: RegionService | undefined = undefined

  constructor(
    readonly region: RegionLocation,
    private readonly connection: Connection,
  ) {
    this.startRow = spanOf(region.startRow)
  }

  /** Fails if the region has none. */
  get server(): RegionService {
    if (this.service) return this.service
    const { id, server, waitingFor } = this.region
    if (server === undefined) throw unavailable(`Region ${id} is waiting for ${waitingFor}`)
    return (this.service = this.connection.server(server))
  }
}

/** One table's regions as they were when the master was last asked. */
export class RegionMap {
  readonly table: TableDescriptor
  readonly routes: readonly Route[]

  constructor({ table, regions }: TableLocation, connection: Connection) {
    this.table = table
    this.routes = regions.map((region) => new Route(region, connection))
  }

  routeAt(slab: Slab, rowOffset: number, rowLength: number): Route {
    let low = 0
    let high = this.routes.length - 1
    while (low < high) {
      const middle = (low + high + 1) >>> 1
      const start = this.routes[middle]!.startRow
      if (compareBytes(start.slab.view, 0, start.end, slab.view, rowOffset, rowLength) > 0) {
        high = middle - 1
      } else {
        low = middle
      }
    }
    return this.routes[low]!
  }

  routeFor(row: Span): Route {
    return this.routeAt(row.slab, row.start, row.end - row.start)
  }

  /** The region of the rows just below an upper bound. */
  routeBelow(endRow: Uint8Array): Route {
    if (endRow.length === 0) return this.routes.at(-1)!
    const route = this.routeFor(spanOf(endRow))
    const isBoundary = Buffer.compare(route.region.startRow, endRow) === 0
    return isBoundary ? this.routes[this.routes.indexOf(route) - 1]! : route
  }
}

export type RoutedCall<T> = (map: RegionMap, retry: Retry | undefined) => T | Promise<T>

/** Remembers where a table's regions are. A call that fails asks again; the others carry on. */
export class Router {
  private map: RegionMap | undefined
  /** An answer that is on its way may be too old, so callers share the next. */
  readonly load = shared(async (): Promise<RegionMap> => {
    const { connection } = this.dispatcher
    const unserved =
      this.map?.routes.filter(({ region }) => region.server === undefined).length ?? 0
    const restMs = Math.min(Math.floor(unserved * REST_MS_PER_REGION), MAX_REST_MS)
    if (restMs > 0) await connection.remote?.clock.sleep(restMs)
    return (this.map = new RegionMap(await connection.master.locate(this.tableName), connection))
  })

  constructor(
    readonly dispatcher: Dispatcher,
    private readonly tableName: string,
  ) {}

  /** Runs `call`, and again with a fresh map if it must. It stays synchronous if it can. */
  run<T>(kind: CallKind, signal: AbortSignal | undefined, call: RoutedCall<T>): T | Promise<T> {
    return this.dispatcher.run(kind, signal, this.attemptOf(call))
  }

  attemptOf<T>(call: RoutedCall<T>): Attempt<T> {
    return (retry) => {
      if (this.map && !retry) return call(this.map, retry)
      const orLastKnown = (error: unknown): RegionMap => {
        if (this.map && error instanceof UnavailableError) return this.map
        throw error
      }
      return this.load()
        .catch(orLastKnown)
        .then((map) => call(map, retry))
    }
  }

  /** The map as the master has it now. */
  async refresh(signal: AbortSignal | undefined): Promise<RegionMap> {
    return this.dispatcher.run('read', signal, () => this.load())
  }
}
