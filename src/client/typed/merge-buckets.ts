import { compareBytes, type Span } from '../../model/bytes.js'
import { LENGTHS_BYTES } from '../../model/cell.js'

interface Bucket {
  readonly batches: AsyncGenerator<Span[], void>
  rows: Span[]
  index: number
}

/** By row key, without the salt. */
function compareHeads(a: Bucket, b: Bucket): number {
  const x = a.rows[a.index]!
  const y = b.rows[b.index]!
  const xAt = x.start + LENGTHS_BYTES
  const yAt = y.start + LENGTHS_BYTES
  const xView = x.slab.view
  const yView = y.slab.view
  const [xLength, yLength] = [xView.getUint16(xAt) - 1, yView.getUint16(yAt) - 1]
  return compareBytes(xView, xAt + 3, xLength, yView, yAt + 3, yLength)
}

async function refill(bucket: Bucket): Promise<boolean> {
  const { value: rows } = await bucket.batches.next()
  bucket.rows = rows ?? []
  bucket.index = 0
  return rows !== undefined
}

/** Merges the scans of a salt's buckets back into the order of their keys. No batch may be empty. */
export async function* mergeBuckets(
  scans: readonly AsyncGenerator<Span[], void>[],
  reversed: boolean,
  limit: number,
): AsyncGenerator<Span[], void> {
  const direction = reversed ? -1 : 1
  const buckets = scans.map((batches): Bucket => ({ batches, rows: [], index: 0 }))
  await Promise.all(buckets.map(refill))
  const queue = buckets.filter(({ rows }) => rows.length > 0)
  queue.sort((a, b) => direction * compareHeads(a, b))

  let merged: Span[] = []
  for (let left = limit; queue.length > 0;) {
    const first = queue[0]!
    merged.push(first.rows[first.index++]!)
    if (--left === 0) return yield merged
    if (first.index === first.rows.length) {
      yield merged
      merged = []
      if (!(await refill(first))) {
        queue.shift()
        continue
      }
    }
    let low = 1
    for (let high = queue.length; low < high;) {
      const middle = (low + high) >>> 1
      if (direction * compareHeads(queue[middle]!, first) < 0) low = middle + 1
      else high = middle
    }
    for (let i = 1; i < low; i++) queue[i - 1] = queue[i]!
    queue[low - 1] = first
  }
}
