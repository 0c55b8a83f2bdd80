import { compareBytes, type Slab, spanOf, type Span } from '../model/bytes.js'
import { hasCode } from '../model/errors.js'
import type { Connection, RegionLocation, RegionService, TableLocation } from '../rpc/services.js'
import type { TableDescriptor } from '../model/descriptors.js'

export interface Route {
  readonly region: RegionLocation
  readonly server: RegionService
  readonly startRow: Span
}

/** One table's regions as they were when the master was last asked. */
export class RegionMap {
  readonly table: TableDescriptor
  readonly routes: readonly Route[]

  constructor({ table, regions }: TableLocation, connection: Connection) {
    this.table = table
    this.routes = regions.map((region) => ({
      region,
      server: connection.server(region.server),
      startRow: spanOf(region.startRow),
    }))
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

/** The master answers only once regions are open, so more misses than this mean a fault. */
const MAX_ATTEMPTS = 100

/** Remembers where a table's regions are, and asks again when one has moved. */
export class Router {
  private map: RegionMap | undefined
  private loading: Promise<RegionMap> | undefined

  constructor(
    private readonly connection: Connection,
    private readonly tableName: string,
  ) {}

  /** Runs `call`, and again with a fresh map if a region has moved. It stays synchronous if it can. */
  run<T>(call: (map: RegionMap) => T | Promise<T>, attempt = 1): T | Promise<T> {
    const { map } = this
    if (!map) return this.refresh().then(() => this.run(call, attempt))
    try {
      const result = call(map)
      if (!(result instanceof Promise)) return result
      return result.catch((error: unknown) => this.retry(error, map, call, attempt))
    } catch (error) {
      return this.retry(error, map, call, attempt)
    }
  }

  refresh(): Promise<RegionMap> {
    this.map = undefined
    return (this.loading ??= this.connection.master
      .locate(this.tableName)
      .then((location) => (this.map = new RegionMap(location, this.connection)))
      .finally(() => (this.loading = undefined)))
  }

  private retry<T>(
    error: unknown,
    stale: RegionMap,
    call: (map: RegionMap) => T | Promise<T>,
    attempt: number,
  ): T | Promise<T> {
    if (!hasCode(error, 'REGION_MOVED') || attempt === MAX_ATTEMPTS) throw error
    if (this.map === stale) this.map = undefined
    return this.run(call, attempt + 1)
  }
}
