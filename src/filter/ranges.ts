import { compareBytes, NO_BYTES, prefixEnd, Slab, successor } from '../model/bytes.js'
import { compareEnds, isBelowEnd, type KeyRange } from '../model/key-range.js'
import { passingSigns } from './byte-test.js'
import type { Bounds, Comparator, Filter, Operator } from './tree.js'

/* Most filters on row keys and on qualifiers come down to a set of ranges, in which one can seek. */

function prefixRange(prefix: Uint8Array): KeyRange {
  return { startRow: prefix, endRow: prefixEnd(prefix) }
}

function boundedRange({ start, includeStart, stop, includeStop }: Bounds): KeyRange {
  return {
    startRow: includeStart || start.length === 0 ? start : successor(start),
    endRow: includeStop && stop.length > 0 ? successor(stop) : stop,
  }
}

type Bytewise = Extract<Comparator, { type: 'binary' | 'binaryPrefix' }>

function isBytewise(comparator: Comparator): comparator is Bytewise {
  return comparator.type === 'binary' || comparator.type === 'binaryPrefix'
}

function passingRanges(op: Operator, comparator: Bytewise): KeyRange[] {
  const startRow = comparator.bytes
  const endRow = comparator.type === 'binary' ? successor(startRow) : prefixEnd(startRow)
  const ranges: KeyRange[] = []
  const { below, equal, above } = passingSigns(op)
  if (below && startRow.length > 0) ranges.push({ startRow: NO_BYTES, endRow: startRow })
  if (equal) ranges.push({ startRow, endRow })
  if (above && endRow.length > 0) ranges.push({ startRow: endRow, endRow: NO_BYTES })
  return ranges
}

type KeyPart = 'row' | 'qualifier'

/** Undefined unless the filter passes just the cells whose `part` lies in some ranges. */
function rangesOf(filter: Filter, part: KeyPart): KeyRange[] | undefined {
  if (filter.type === part && isBytewise(filter.comparator)) {
    return passingRanges(filter.op, filter.comparator)
  }
  if (filter.type === 'or') {
    // Programs join thousands of prefixes or keys so. One search then stands for asking each.
    const ranges = filter.filters.map((member) => rangesOf(member, part))
    return ranges.every((ofMember) => ofMember !== undefined) ? ranges.flat() : undefined
  }
  if (part === 'row') {
    if (filter.type === 'prefix') return [prefixRange(filter.prefix)]
    return filter.type === 'multiRowRange' ? filter.ranges.map(boundedRange) : undefined
  }
  if (filter.type === 'columnPrefix') return filter.prefixes.map(prefixRange)
  return filter.type === 'columnRange' ? [boundedRange(filter.range)] : undefined
}

export function rangeSetOf(filter: Filter): RangeSet | undefined {
  for (const part of ['row', 'qualifier'] as const) {
    const ranges = rangesOf(filter, part)
    if (ranges) return new RangeSet(part, ranges)
  }
  return undefined
}

/** Sorts the ranges, and joins those that touch. */
function disjoint(ranges: readonly KeyRange[]): KeyRange[] {
  const sorted = ranges
    .filter((range) => isBelowEnd(range.startRow, range.endRow))
    .sort((a, b) => Buffer.compare(a.startRow, b.startRow))
  const joined: KeyRange[] = []
  for (const range of sorted) {
    const last = joined.at(-1)
    if (!last || (last.endRow.length > 0 && Buffer.compare(last.endRow, range.startRow) < 0)) {
      joined.push(range)
    } else if (compareEnds(last.endRow, range.endRow) < 0) {
      joined[joined.length - 1] = { startRow: last.startRow, endRow: range.endRow }
    }
  }
  return joined
}

export class RangeSet {
  /** In ascending order: start, end, start, end... A last range without an end has only a start. */
  readonly edges: Uint8Array[] = []
  /** The edges, one after another. Edge i lies between offsets i and i + 1. */
  private readonly view: DataView
  private readonly offsets = [0]

  constructor(
    readonly part: KeyPart,
    ranges: readonly KeyRange[],
  ) {
    for (const { startRow, endRow } of disjoint(ranges)) {
      this.edges.push(startRow)
      if (endRow.length > 0) this.edges.push(endRow)
    }
    for (const edge of this.edges) this.offsets.push(this.offsets.at(-1)! + edge.length)
    this.view = new Slab(Buffer.concat(this.edges)).view
  }

  /** How many edges are at or below the key: an odd number if it is in the set. */
  rank(view: DataView, offset: number, length: number): number {
    const offsets = this.offsets
    let low = 0
    let high = this.edges.length
    while (low < high) {
      const middle = (low + high) >>> 1
      const start = offsets[middle]!
      if (compareBytes(this.view, start, offsets[middle + 1]! - start, view, offset, length) <= 0) {
        low = middle + 1
      } else {
        high = middle
      }
    }
    return low
  }
}
