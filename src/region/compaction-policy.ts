import type { FamilySettings } from '../model/descriptors.js'
import type { FileReference } from './manifest.js'
import { Trait } from './markers.js'

const MAX_FILES = 10
/** A file is worth rewriting if it is no larger than this many times the rest of its run. */
const SIZE_RATIO = 1.2
/** From this many files on, some run is compacted whatever the sizes, and writers start to slow. */
export const CROWDED_FILE_COUNT = 20

export interface MinorPolicy {
  readonly minFiles: number
  /** A run that is smaller in total is always worth it. */
  readonly smallBytes: number
}

/**
 * Chooses adjacent files of like size, as HBase does: the longest such run, then the smallest. Each
 * byte is then rewritten a number of times that grows with the logarithm of the store's size.
 */
export function chooseMinor(files: readonly FileReference[], policy: MinorPolicy): FileReference[] {
  let best = { start: 0, count: 0, bytes: Infinity }
  let smallest = best
  for (let start = 0; start < files.length; start++) {
    let bytes = 0
    let largest = 0
    for (let count = 1; count <= MAX_FILES && start + count <= files.length; count++) {
      const { sizeBytes } = files[start + count - 1]!
      bytes += sizeBytes
      largest = Math.max(largest, sizeBytes)
      if (count < policy.minFiles) continue
      if (bytes < smallest.bytes) smallest = { start, count, bytes }
      const isWorthIt = bytes < policy.smallBytes || largest <= SIZE_RATIO * (bytes - largest)
      if (isWorthIt && (count > best.count || (count === best.count && bytes < best.bytes))) {
        best = { start, count, bytes }
      }
    }
  }
  if (best.count === 0 && files.length >= CROWDED_FILE_COUNT) best = smallest
  return files.slice(best.start, best.start + best.count)
}

/** Whether the oldest data dates from before `cutoffMs`, and a rewrite could free anything. */
export function isMajorDue(
  files: readonly FileReference[],
  family: FamilySettings,
  cutoffMs: number,
): boolean {
  if (!files.some((file) => file.agedFromMs < cutoffMs)) return false
  const mayExpire = family.ttlSeconds < Infinity || (files[0]!.traits & Trait.ExpiringCells) !== 0
  return files.length > 1 || !files[0]!.isMajor || mayExpire
}
