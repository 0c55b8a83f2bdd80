import type { Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell } from '../model/cell.js'
import {
  BatchError,
  hasCode,
  type RowFailure,
  StateError,
  StorageError,
  toError,
  unavailable,
} from '../model/errors.js'
import { unknownFamily } from '../model/table-options.js'
import type { CallId, CallTag, MutationResult, WriteSpec } from '../region/read-spec.js'
import type { EncodedMutations } from './mutation-encoder.js'
import type { Retry } from './retry.js'
import type { RegionMap, Route, Router } from './router.js'

export interface WriteCall extends WriteSpec {
  readonly signal: AbortSignal | undefined
}

const NO_CALLS: readonly CallId[] = []
const cell = new Cell()

/** A write that crosses a network, through its attempts. */
class TaggedWrite {
  constructor(
    readonly id: CallId,
    private readonly partOf: readonly CallId[],
    private tableId: number | undefined,
  ) {}

  /** For some of its rows, which now lie in a region of their own. */
  part(id: CallId, retry: Retry | undefined): TaggedWrite {
    return new TaggedWrite(
      id,
      retry?.isInDoubt ? [...this.partOf, this.id] : this.partOf,
      this.tableId,
    )
  }

  specFor(
    { durability, condition }: WriteSpec,
    { table }: RegionMap,
    retry: Retry | undefined,
  ): WriteSpec {
    if (!retry?.isInDoubt) this.tableId = table.id
    // A table that has taken its name knows nothing of the earlier attempt.
    if (this.tableId !== table.id)
      throw new StateError('TABLE_NOT_FOUND', `Table ${table.name} was replaced meanwhile`)
    const ageMs = retry?.isInDoubt ? Math.floor(retry.elapsedMs) + 1 : 0
    const tag: CallTag = { caller: this.id.caller, call: this.id.call, ageMs, partOf: this.partOf }
    return { durability, condition, tag }
  }
}

function newWrite({ dispatcher }: Router): TaggedWrite | undefined {
  return dispatcher.isRemote
    ? new TaggedWrite(dispatcher.takeCallId(), NO_CALLS, undefined)
    : undefined
}

/** Sends the operations of one row. */
export function sendRow(
  router: Router,
  { pieces }: EncodedMutations,
  call: WriteCall,
): MutationResult | Promise<MutationResult> {
  const operations = pieces[0]!
  const write = newWrite(router)
  const done = router.run('write', call.signal, (map, retry) => {
    cell.pointAt(operations.slab, operations.start)
    const { server, region } = map.routeAt(cell.slab, cell.rowOffset, cell.rowLength)
    return server.mutate(region.id, operations, write?.specFor(call, map, retry) ?? call)
  })
  return write ? Promise.resolve(done).finally(() => router.dispatcher.giveBack(write.id)) : done
}

interface Failure {
  readonly operations: Span
  readonly error: Error
}

/** Sends the operations of many rows. Those of one row keep their order. */
export function sendRows(
  router: Router,
  { pieces, families }: EncodedMutations,
  call: WriteCall,
): Promise<void> {
  return router.dispatcher.runWhole(async () => {
    await checkFamilies(router, families, call)
    for (const [i, piece] of pieces.entries()) {
      const failures = await sendPiece(router, piece, call, newWrite(router), undefined)
      if (failures.length === 0) continue
      const [{ operations, error }] = failures as [Failure]
      if (i === 0 && operations === piece && (pieces.length === 1 || !mayHaveApplied(error)))
        throw error
      const unsent = unavailable('It was not sent, because an earlier part of the batch failed')
      failures.push(...pieces.slice(i + 1).map((rest) => ({ operations: rest, error: unsent })))
      throw new BatchError(failures.flatMap(rowFailures))
    }
  })
}

function mayHaveApplied(error: Error): boolean {
  return error instanceof StorageError || hasCode(error, 'OUTCOME_UNKNOWN')
}

/** Each region checks only its own share, and a bad family must stop all of them. */
async function checkFamilies(
  router: Router,
  families: readonly string[],
  { signal }: WriteCall,
): Promise<void> {
  const problemIn = ({ table }: RegionMap): Error | undefined => {
    const missing = families.find((name) => !table.families.some((family) => family.name === name))
    return missing === undefined ? undefined : unknownFamily(table, missing)
  }
  const check = router.attemptOf((map) => problemIn(map) && router.load().then(problemIn))
  const problem = await router.dispatcher.runPart('read', signal, check, undefined)
  if (problem) throw problem
}

/** Never rejects. Each region's share retries by itself, so that none that was applied is sent again. */
async function sendPiece(
  router: Router,
  operations: Span,
  call: WriteCall,
  write: TaggedWrite | undefined,
  whole: Retry | undefined,
): Promise<Failure[]> {
  const { dispatcher } = router
  let parts: { runs: number[][]; retry: Retry | undefined } | undefined
  const attempt = router.attemptOf<unknown>((map, retry) => {
    const shares = shareOut(map, operations)
    if (shares.size > 1) return (parts = { runs: [...shares.values()], retry })
    const { server, region } = shares.keys().next().value!
    return server.mutate(region.id, operations, write?.specFor(call, map, retry) ?? call)
  })
  try {
    await dispatcher.runPart('write', call.signal, attempt, whole)
    if (!parts) return []
    const { runs, retry } = parts
    const spans = runs.map((each) => join(operations, each))
    const failures = await Promise.all(
      spans.map((span) =>
        sendPiece(router, span, call, write?.part(dispatcher.takeCallId(), retry), retry),
      ),
    )
    // Parts that all failed whole and alike, as in a disabled table, have failed as one.
    const error = failures[0]![0]?.error
    const isShared = failures.every(
      ([first], i) => first?.operations === spans[i] && first?.error.message === error?.message,
    )
    return error instanceof StateError && isShared ? [{ operations, error }] : failures.flat()
  } catch (error) {
    return [{ operations, error: toError(error) }]
  } finally {
    if (write) dispatcher.giveBack(write.id)
  }
}

function rowFailures({ operations: { slab, start, end }, error }: Failure): RowFailure[] {
  const rows = new Map<string, Uint8Array>()
  for (let at = start; at < end;) {
    at = cell.pointAtTagged(slab, at)
    rows.set(
      slab.bytes.toString('latin1', cell.rowOffset, cell.rowOffset + cell.rowLength),
      cell.row(),
    )
  }
  return Array.from(rows.values(), (row) => ({ row, error }))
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
