import type { FileSystem } from '../fs/file-system.js'
import { encodeValue, readValue } from '../fs/stored-value.js'
import { NO_BYTES } from '../model/bytes.js'
import { segmentNumber, segmentPath } from './format.js'

/*
 * Beside its segments, a log's folder has small files, so that a segment cannot go missing unnoticed:
 *
 *   from-<n>              no segment below n is needed, given the flushes that it lists; the highest counts
 *   has-<n>               segment n exists, and may hold acknowledged writes
 *   holds/<name>.<n>      a reader other than recovery, such as a change feed, needs n and all after it
 *   accept-loss           made by a person: replay what can be read, and pass over the rest
 */
const MARK = /^(from|has)-(\d+)$/
export const ACCEPT_LOSS = 'accept-loss'

const FROM_FORMAT = { magic: 'WFLU', version: 1 }

/** Regions, each with the last sequence id that it is known to have in HFiles. */
export type Flushes = Iterable<readonly [regionId: number, sequenceId: number]>

export async function markFrom(
  fs: FileSystem,
  directory: string,
  number: number,
  flushes: Flushes,
): Promise<void> {
  await fs.createIfAbsent(`${directory}/from-${number}`, encodeValue(FROM_FORMAT, [...flushes]))
}

export async function markHas(fs: FileSystem, directory: string, number: number): Promise<void> {
  await fs.createIfAbsent(`${directory}/has-${number}`, NO_BYTES)
}

export interface LogContents {
  /** The segments that recovery needs, in order. */
  readonly numbers: readonly number[]
  /** A part that should be there and is not. */
  readonly missing: string | undefined
  readonly flushes: Flushes
  readonly acceptsLoss: boolean
}

export async function inspectLog(fs: FileSystem, directory: string): Promise<LogContents> {
  const names = (await fs.list(directory)).map((entry) => entry.name)
  const marked = (kind: string): number[] =>
    names
      .map((name) => MARK.exec(name))
      .flatMap((match) => (match?.[1] === kind ? Number(match[2]) : []))
  const from = Math.max(0, ...marked('from'))
  const numbers = segmentsAmong(names).filter((number) => number >= from)
  const absent = marked('has').find((number) => number >= from && !numbers.includes(number))
  const missing = from === 0 ? `${directory}/from-*` : absent && segmentPath(directory, absent)
  const flushes =
    from === 0 ? [] : await readValue<Flushes>(fs, `${directory}/from-${from}`, FROM_FORMAT)
  return {
    numbers,
    missing: missing || undefined,
    flushes,
    acceptsLoss: names.includes(ACCEPT_LOSS),
  }
}

function segmentsAmong(names: readonly string[]): number[] {
  return names.flatMap((name) => segmentNumber(name) ?? []).sort((a, b) => a - b)
}

async function listHolds(
  fs: FileSystem,
  directory: string,
): Promise<{ name: string; from: number }[]> {
  return (await fs.list(`${directory}/holds`)).flatMap((entry) => {
    const match = /^(.+)\.(\d+)$/.exec(entry.name)
    return match ? [{ name: match[1]!, from: Number(match[2]) }] : []
  })
}

/** Moves the named hold to a segment, or lifts it. */
export async function setHold(
  fs: FileSystem,
  directory: string,
  name: string,
  from: number | undefined,
): Promise<void> {
  const stored = encodeURIComponent(name)
  const path = (segment: number): string => `${directory}/holds/${stored}.${segment}`
  if (from !== undefined) await fs.createIfAbsent(path(from), NO_BYTES)
  for (const hold of await listHolds(fs, directory)) {
    if (hold.name === stored && hold.from !== from) await fs.remove(path(hold.from))
  }
}

/** Removes the segments below `limit` that no hold keeps. Infinity takes the folder too. */
export async function removeSegments(
  fs: FileSystem,
  directory: string,
  limit: number,
): Promise<void> {
  const kept = Math.min(limit, ...(await listHolds(fs, directory)).map((hold) => hold.from))
  if (kept === Infinity) return fs.remove(directory)
  for (const { name } of await fs.list(directory)) {
    const number = segmentNumber(name) ?? Number(MARK.exec(name)?.[2])
    if (number < kept) await fs.remove(`${directory}/${name}`)
  }
}
