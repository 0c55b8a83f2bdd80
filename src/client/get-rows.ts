import { bytesOf, type Span } from '../model/bytes.js'
import { mapConcurrently } from '../model/concurrency.js'
import {
  BatchError,
  CorruptionError,
  type RowFailure,
  StorageError,
  UnavailableError,
} from '../model/errors.js'
import type { ReadSpec } from '../region/read-spec.js'
import type { RoutedCall, Router } from './router.js'

const GETS_AT_ONCE = 64

export function getCall(row: Span, spec: ReadSpec): RoutedCall<Span> {
  return (map) => {
    const { server, region } = map.routeFor(row)
    return server.get(region.id, row, spec)
  }
}

/** Any other failure is the whole call's. */
function concernsOneRow(error: unknown): error is Error {
  return (
    error instanceof CorruptionError ||
    error instanceof StorageError ||
    error instanceof UnavailableError
  )
}

export function getRows(
  router: Router,
  rows: readonly Span[],
  spec: ReadSpec,
  signal: AbortSignal | undefined,
): Promise<Span[]> {
  const { dispatcher } = router
  const failures: RowFailure[] = []
  /** A region that has missed the deadline for one row is not waited for again. */
  const missed = new Map<number, Error>()
  const get = async (row: Span): Promise<Span> => {
    let regionId = 0
    const attempt = router.attemptOf<Span | Error>((map, retry) => {
      regionId = map.routeFor(row).region.id
      return missed.get(regionId) ?? getCall(row, spec)(map, retry)
    })
    try {
      const outcome = dispatcher.runPart<Span | Error>('read', signal, attempt, undefined)
      const cells = outcome instanceof Promise ? await outcome : outcome
      if (cells instanceof Error) throw cells
      return cells
    } catch (error) {
      if (regionId === 0 || !concernsOneRow(error)) throw error
      if (error instanceof UnavailableError) missed.set(regionId, error)
      failures.push({ row: bytesOf(row), error })
      return row
    }
  }
  return dispatcher.runWhole(async () => {
    const found = await mapConcurrently(rows, GETS_AT_ONCE, get)
    if (failures.length > 0) throw new BatchError(failures)
    return found
  })
}
