import type { FileSystem } from '../fs/file-system.js'
import { segmentNumber, segmentPath } from './format.js'

/*
 * A hold keeps a segment and all after it for a reader other than recovery, such as a change feed.
 * It is an empty file, `holds/<name>.<segment number>`, so it outlives both reader and server.
 */

/** In order. */
export async function listSegments(fs: FileSystem, directory: string): Promise<number[]> {
  const entries = await fs.list(directory)
  return entries.flatMap((entry) => segmentNumber(entry.name) ?? []).sort((a, b) => a - b)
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
  if (from !== undefined) await fs.createIfAbsent(path(from), new Uint8Array(0))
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
  for (const number of await listSegments(fs, directory)) {
    if (number < kept) await fs.remove(segmentPath(directory, number))
  }
}
