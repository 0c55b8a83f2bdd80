import { NO_BYTES } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import type { ByteTest } from './byte-test.js'
import { Verdict } from './filter-run.js'
import { FilterNode } from './node.js'
import type { RangeSet } from './ranges.js'
import type { TimestampSet } from './timestamp-set.js'

/* Filters that judge each cell by itself. */

export class FamilyNode extends FilterNode {
  override guides = true

  constructor(private readonly test: ByteTest) {
    super()
  }

  override judge(cell: Cell): Verdict {
    const passes = this.test(cell.slab, cell.familyOffset, cell.familyLength)
    return passes ? Verdict.Include : Verdict.NextFamily
  }
}

export class QualifierTestNode extends FilterNode {
  constructor(private readonly test: ByteTest) {
    super()
  }

  override judge(cell: Cell): Verdict {
    const passes = this.test(cell.slab, cell.qualifierOffset, cell.qualifierLength)
    return passes ? Verdict.Include : Verdict.NextColumn
  }
}

export class QualifierRangesNode extends FilterNode {
  override guides = true

  constructor(private readonly ranges: RangeSet) {
    super()
  }

  override judge(cell: Cell): Verdict {
    const rank = this.ranges.rank(cell.view, cell.qualifierOffset, cell.qualifierLength)
    if (rank % 2 === 1) return Verdict.Include
    if (rank === this.ranges.edges.length) return Verdict.NextFamily
    this.nextQualifier = this.ranges.edges[rank]!
    return Verdict.SeekColumn
  }
}

export class ValueNode extends FilterNode {
  constructor(private readonly test: ByteTest) {
    super()
  }

  override judge(cell: Cell): Verdict {
    return this.test(cell.slab, cell.valueOffset, cell.valueLength) ? Verdict.Include : Verdict.Skip
  }
}

export class TimestampsNode extends FilterNode {
  override guides = true

  constructor(private readonly timestamps: TimestampSet) {
    super()
  }

  override judge(cell: Cell): Verdict {
    if (this.timestamps.has(cell)) return Verdict.Include
    return this.timestamps.hasOlderThan(cell) ? Verdict.Skip : Verdict.NextColumn
  }
}

export class KeyOnlyNode extends FilterNode {
  override mayRewrite = true
  private readonly length: Buffer | undefined

  constructor(lengthAsValue: boolean) {
    super()
    this.length = lengthAsValue ? Buffer.alloc(4) : undefined
  }

  override rewrite(cell: Cell, value: Uint8Array | undefined): Uint8Array {
    this.length?.writeInt32BE(value ? value.length : cell.valueLength)
    return this.length ?? NO_BYTES
  }
}
