import type { FileSystem } from '../fs/file-system.js'
import { NO_BYTES } from '../model/bytes.js'
import { segmentNumber, segmentPath } from './format.js'

/*
 * Beside its segments, a log's folder has empty files, so that a segment cannot go missing unnoticed:
 *
 *   from-<n>              no segment below n is needed; the highest counts
 *   has-<n>               segment n exists, and may hold acknowledged writes
 *   holds/<name>.<n>      a reader other than recovery, such as a change feed, needs n and all after it
 *   accept-loss           made by a person: replay what can be read, and pass over the rest
 */
const MARK = /^(from|has)-(\d+)$/
export const ACCEPT_LOSS = 'accept-loss'

export async function mark(
  fs: FileSystem,
  directory: string,
  kind: 'from' | 'has',
  number: number,
): Promise<void> {
  await fs.createIfAbsent(`${directory}/${kind}-${number}`, NO_BYTES)
}

export interface LogContents {
  /** The segments that recovery needs, in order. */
  readonly numbers: readonly number[]
  /** A part that should be there and is not. */
  readonly missing: string | undefined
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
  return { numbers, missing: missing || undefined, acceptsLoss: names.includes(ACCEPT_LOSS) }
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
  if (limit < Infinity) await mark(fs, directory, 'from', limit)
  for (const { name } of await fs.list(directory)) {
    const number = segmentNumber(name) ?? Number(MARK.exec(name)?.[2])
    if (number < kept) await fs.remove(`${directory}/${name}`)
  }
}
