import type { GetOptions } from '../../../src/index.js'
import { textOf } from '../../filter/driver.js'
import { type FamilyHistory, isOfOneVersion, type Ledger } from './ledger.js'
import type { Column, Step, Write } from './operation.js'

/*
 * The writes and reads on which Windrow differs from HBase on purpose, and which the generator
 * therefore leaves out. pinned.test.ts shows both answers to each.
 */

/** Stands for the server's time: above every stamp so far, and below the future-dated cells. */
const now = () => BigInt(Date.now() + 1000)

/** A put behind a marker is lost, unless a compaction happened to drop that marker first. */
function dependsOnOldMarker(history: FamilyHistory, qualifier: string, at: bigint, ledger: Ledger) {
  const markers = history.markersOver(qualifier, at)
  return markers.length > 0 && markers.every((marker) => marker.flushes < ledger.flushes)
}

/** The versions that HBase's flush counts towards VERSIONS: with KEEP_DELETED_CELLS, deleted ones too. */
function counted(history: FamilyHistory, qualifier: string, added: bigint[] = []) {
  const isCounted = (timestamp: bigint) =>
    history
      .markersOver(qualifier, timestamp)
      .every((marker) => history.options.keepDeletedCells && isOfOneVersion(marker))
  const puts = new Set([...(history.puts.get(qualifier) ?? []), ...added])
  return [...puts].filter(isCounted).sort((a, b) => (a < b ? 1 : -1))
}

/** Rule 1: in HBase, a deleted version that is kept pushes out a live one, but only at a flush. */
function pushesOutLate(history: FamilyHistory, qualifier: string, at: bigint) {
  const versions = counted(history, qualifier, [at])
  const isDeleted = (timestamp: bigint) => history.markersOver(qualifier, timestamp).length > 0
  return versions.some(isDeleted) && history.excess(versions).length > 0
}

/** Rule 1: in HBase, deleting a version uncovers one that was pushed out, until the next flush. */
function uncoversExcess(history: FamilyHistory, column: Column) {
  const qualifiers =
    typeof column === 'string' ? [...history.puts.keys()] : [textOf(column.qualifier)]
  return qualifiers.some((qualifier) => history.excess(counted(history, qualifier)).length > 0)
}

/**
 * A bug: family markers lie among the versions of the empty qualifier, and HBase may step over
 * them with those versions (StoreScanner.trySkipToNextColumn), so that deleted cells return.
 */
const putHidesMarker = (history: FamilyHistory, qualifier: string, at: bigint) =>
  qualifier === '' && history.hasFamilyMarkerBelow(at)
const markerIsHidden = (history: FamilyHistory, column: Column, at: bigint) =>
  typeof column === 'string' && (history.puts.get('')?.[0] ?? 0n) > at

function stepDiffers(row: string, step: Step, stamps: bigint[], ledger: Ledger) {
  const putDiffers = (history: FamilyHistory, qualifier: string, at: bigint) =>
    dependsOnOldMarker(history, qualifier, at, ledger) ||
    pushesOutLate(history, qualifier, at) ||
    putHidesMarker(history, qualifier, at)
  if ('put' in step) {
    return step.put.some(({ family, qualifier, timestamp }) =>
      (timestamp === undefined ? stamps : [timestamp]).some((at) =>
        putDiffers(ledger.history(row, family), textOf(qualifier), at),
      ),
    )
  }
  if ('delete' in step) {
    const { columns = Object.keys(ledger.families), version, upTo = now() } = step.delete
    return columns.some((column) => {
      const history = ledger.history(row, familyOf(column))
      const at = typeof version === 'bigint' ? version : upTo
      const uncovers = version !== undefined && uncoversExcess(history, column)
      return uncovers || markerIsHidden(history, column, at)
    })
  }
  const column = 'increment' in step ? step.increment : step.append
  const history = ledger.history(row, column.family)
  const qualifier = textOf(column.qualifier)
  const [newest = 0n] = history.undeleted(qualifier)
  return putDiffers(history, qualifier, newest < now() ? now() : newest + 1n)
}

const familyOf = (column: Column) => (typeof column === 'string' ? column : column.family)

/** Undefined is the whole row. */
function columnsOf(step: Step): (Column | undefined)[] {
  if ('put' in step) return step.put
  if ('delete' in step) return step.delete.columns ?? [undefined]
  return ['increment' in step ? step.increment : step.append]
}

function overlap(a: Column | undefined, b: Column | undefined) {
  if (a === undefined || b === undefined) return true
  if (typeof a === 'string' || typeof b === 'string') return familyOf(a) === familyOf(b)
  return a.family === b.family && textOf(a.qualifier) === textOf(b.qualifier)
}

/**
 * Rule 4: HBase gives all the steps of a mutation one stamp and one view of the row, where Windrow
 * takes them in order. They agree if the later of two steps on a column is an undated delete.
 */
function stepsCollide(steps: Step[]) {
  const touches = steps.flatMap((step) => columnsOf(step).map((column) => ({ step, column })))
  const deletesRange = (step: Step) =>
    'delete' in step && step.delete.version === undefined && step.delete.upTo === undefined
  return touches.some(
    (later, i) =>
      !deletesRange(later.step) &&
      touches.slice(0, i).some((earlier) => overlap(earlier.column, later.column)),
  )
}

/** Not a difference: HBase reads its clock once for such puts and again for the other steps. */
function hasTwoStamps({ condition, steps }: Write) {
  const isUndatedPut = (step: Step) => 'put' in step && step.put[0]!.timestamp === undefined
  return (
    condition !== undefined && steps.some(isUndatedPut) && !steps.every((step) => 'put' in step)
  )
}

export function writeDiffers(write: Write, ledger: Ledger) {
  if (hasTwoStamps(write) || stepsCollide(write.steps)) return true
  const row = textOf(write.row)
  // Under a condition, an undated put takes the timestamp of the cell that met it, if that is ahead.
  const ahead = Object.keys(write.condition ? ledger.families : {})
    .flatMap((family) => [...ledger.history(row, family).puts.values()].flat())
    .filter((timestamp) => timestamp > now())
  const stamps = [now(), ...ahead]
  return write.steps.some((step) => stepDiffers(row, step, stamps, ledger))
}

/**
 * Rule 1: HBase ranks only the versions inside a time range, so the range can uncover one that was
 * pushed out, until the next flush.
 */
function rangeUncoversExcess(history: FamilyHistory, { timestamp, timeRange }: GetOptions) {
  const [min, max] =
    timestamp === undefined ? (timeRange ?? []) : [timestamp, BigInt(timestamp) + 1n]
  if (min === undefined || max === undefined) return false
  return [...history.puts].some(([qualifier, all]) => {
    const versions = history.options.keepDeletedCells ? all : history.undeleted(qualifier)
    return versions[0]! >= max && history.excess(versions).some((at) => at >= min && at < max)
  })
}

/** A bug: in a column that is named, ExplicitColumnTracker returns one expired version too many. */
function showsExpired(history: FamilyHistory, column: Column) {
  if (typeof column === 'string') return false
  const excess = history.excess(history.undeleted(textOf(column.qualifier)))
  return excess.some((timestamp) => history.hasExpired(timestamp))
}

export function readDiffers(column: Column, options: GetOptions, rows: string[], ledger: Ledger) {
  return rows
    .map((row) => ledger.history(row, familyOf(column)))
    .some((history) => rangeUncoversExcess(history, options) || showsExpired(history, column))
}
