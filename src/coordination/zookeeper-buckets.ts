import { CorruptionError } from '../model/errors.js'
import type { Assignments } from './coordinator.js'

// Assignments are spread over a fixed number of znodes by a hash of the region's id, so that one
// change rewrites one of them. At 100,000 regions each holds about 10 KB, plus its servers' addresses.
// A bucket is JSON, `[[address, [region id, ...]], ...]`, or no text at all if it has no region.

const BUCKET_BITS = 6
export const BUCKET_COUNT = 1 << BUCKET_BITS

/** The same assignments give the same texts, in whatever order they come. */
export function encodeBuckets(assignments: Assignments): string[] {
  const buckets = Array.from({ length: BUCKET_COUNT }, () => new Map<string, number[]>())
  for (const [region, address] of assignments) {
    // Fibonacci hashing, which spreads ids of any stride.
    const bucket = buckets[Math.imul(region, 0x9e3779b1) >>> (32 - BUCKET_BITS)]!
    const regions = bucket.get(address)
    if (regions) regions.push(region)
    else bucket.set(address, [region])
  }
  return buckets.map((bucket) => {
    for (const regions of bucket.values()) regions.sort((a, b) => a - b)
    return bucket.size > 0 ? JSON.stringify([...bucket].sort(([a], [b]) => (a < b ? -1 : 1))) : ''
  })
}

/** Gives the same map again for as long as the texts are the same. */
export class BucketDecoder {
  private texts: readonly string[] = []
  private assignments: Assignments = new Map()

  decode(texts: readonly string[]): Assignments {
    if (texts.some((text, index) => text !== this.texts[index])) {
      this.assignments = decodeBuckets(texts)
      this.texts = texts
    }
    return this.assignments
  }
}

function decodeBuckets(texts: readonly string[]): Assignments {
  const assignments = new Map<number, string>()
  try {
    for (const text of texts.filter(Boolean)) {
      for (const [address, regions] of JSON.parse(text) as [string, number[]][]) {
        for (const region of regions) assignments.set(region, address)
      }
    }
  } catch (cause) {
    throw new CorruptionError('CORRUPT', 'The assignments in ZooKeeper are damaged', { cause })
  }
  return assignments
}
