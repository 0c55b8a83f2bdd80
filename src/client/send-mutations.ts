import type { Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell } from '../model/cell.js'
import { mapConcurrently } from '../model/concurrency.js'
import { unknownFamily } from '../model/table-options.js'
import type { MutationResult } from '../region/read-spec.js'
import type { WriteSpec } from '../rpc/services.js'
import type { EncodedMutations } from './mutation-encoder.js'
import type { RegionMap, Route, Router } from './router.js'

const cell = new Cell()

/** Sends the operations of one row. */
export function sendRow(
  router: Router,
  { pieces }: EncodedMutations,
  spec: WriteSpec,
): MutationResult | Promise<MutationResult> {
  const operations = pieces[0]!
  return router.run((map) => {
    cell.pointAt(operations.slab, operations.start)
    const { server, region } = map.routeAt(cell.slab, cell.rowOffset, cell.rowLength)
    return server.mutate(region.id, operations, spec)
  })
}

/** Sends the operations of many rows. Those of one row keep their order. */
export async function sendRows(
  router: Router,
  { pieces, families }: EncodedMutations,
  spec: WriteSpec,
): Promise<void> {
  // Each region checks only its own share, and a bad family must stop all of them.
  const missingIn = ({ table }: RegionMap): string | undefined =>
    families.find((name) => !table.families.some((family) => family.name === name))
  const missing = router.run(missingIn)
  if (missing !== undefined && (await missing) !== undefined) {
    const fresh = await router.refresh()
    const name = missingIn(fresh)
    if (name !== undefined) throw unknownFamily(fresh.table, name)
  }
  for (const piece of pieces) await sendPiece(router, piece, spec)
}

async function sendPiece(router: Router, operations: Span, spec: WriteSpec): Promise<void> {
  await router.run<unknown>((map) => {
    const shares = shareOut(map, operations)
    if (shares.size === 1) {
      const { server, region } = shares.keys().next().value!
      return server.mutate(region.id, operations, spec)
    }
    // Each share retries by itself, so that none that was applied is sent again.
    const send = (runs: number[]): Promise<void> => sendPiece(router, join(operations, runs), spec)
    return mapConcurrently([...shares.values()], Infinity, send)
  })
}

/** For each region, the start and end offsets of the runs of operations that are its own. */
function shareOut(map: RegionMap, { slab, start, end }: Span): Map<Route, number[]> {
  if (map.routes.length === 1) return new Map([[map.routes[0]!, [start, end]]])
  const shares = new Map<Route, number[]>()
  let route: Route | undefined
  let runs: number[] = []
  for (let at = start; at < end;) {
    const next = cell.pointAtTagged(slab, at)
    const owner = map.routeAt(slab, cell.rowOffset, cell.rowLength)
    if (owner === route) {
      runs[runs.length - 1] = next
    } else {
      route = owner
      runs = shares.get(owner) ?? []
      if (runs.length === 0) shares.set(owner, runs)
      runs.push(at, next)
    }
    at = next
  }
  return shares
}

const joiner = new CellWriter(1024 * 1024)

function join({ slab }: Span, runs: readonly number[]): Span {
  if (runs.length === 2) return { slab, start: runs[0]!, end: runs[1]! }
  for (let i = 0; i < runs.length; i += 2) joiner.addBytes(slab, runs[i]!, runs[i + 1]! - runs[i]!)
  return joiner.take()
}
