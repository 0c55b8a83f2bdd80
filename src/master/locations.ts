import type { Catalog, TableEntry } from '../catalog/catalog.js'
import type { Assignments, Coordinator } from '../coordination/coordinator.js'
import type { StoreStatus, TableLocation } from '../rpc/services.js'

export function locateIn(
  { table, regions }: TableEntry,
  assignments: Assignments,
  waitingFor: (regionId: number) => string,
): TableLocation {
  const located = regions.map((region) => {
    const server = assignments.get(region.id)
    return { ...region, server, ...(server === undefined && { waitingFor: waitingFor(region.id) }) }
  })
  return { table, regions: located }
}

export function storeStatus(
  { storeId, contents: { tables, isBalancing } }: Catalog,
  { candidates = [] }: Coordinator,
  processes: Pick<StoreStatus, 'master' | 'servers' | 'dead'>,
  locate: (entry: TableEntry) => TableLocation,
): StoreStatus {
  const unavailable = tables
    .map(locate)
    .flatMap(({ table, regions }) =>
      regions.flatMap(({ id, waitingFor }) =>
        waitingFor ? [{ table: table.name, region: id, waitingFor }] : [],
      ),
    )
  const standbys = candidates.filter((url) => url !== processes.master)
  return { storeId, tableCount: tables.length, ...processes, standbys, isBalancing, unavailable }
}
