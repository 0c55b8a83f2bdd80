import type { Cell } from '../model/cell.js'
import { invalid } from '../model/errors.js'
import { byteTest } from './byte-test.js'
import {
  FamilyNode,
  KeyOnlyNode,
  QualifierRangesNode,
  QualifierTestNode,
  TimestampsNode,
  ValueNode,
} from './cell-nodes.js'
import { ColumnPaginationNode, FirstKeyOnlyNode } from './counting-nodes.js'
import { type FilterRun, Verdict } from './filter-run.js'
import { AndNode, OrNode } from './list-nodes.js'
import {
  ColumnValueNode,
  DependentColumnNode,
  SingleColumnValueNode,
} from './named-column-nodes.js'
import type { FilterNode } from './node.js'
import { type RangeSet, rangeSetOf } from './ranges.js'
import { FuzzyRowNode, PageNode, RowRangesNode, RowTestNode } from './row-nodes.js'
import { TimestampSet } from './timestamp-set.js'
import type { Filter } from './tree.js'
import { SkipNode, WhileNode } from './wrapper-nodes.js'

/** What is sorted for a filter lasts as long as the filter does: over all the batches of a scan. */
const rangeSets = new WeakMap<Filter, RangeSet | undefined>()
const timestampSets = new WeakMap<Filter, TimestampSet>()

function remember<T>(cache: WeakMap<Filter, T>, filter: Filter, make: () => T): T {
  if (!cache.has(filter)) cache.set(filter, make())
  return cache.get(filter)!
}

function toNode(filter: Filter, reversed: boolean): FilterNode {
  const child = (inner: Filter): FilterNode => toNode(inner, reversed)
  const ranges = remember(rangeSets, filter, () => rangeSetOf(filter))
  if (ranges?.part === 'row') return new RowRangesNode(ranges, reversed)
  if (ranges) return new QualifierRangesNode(ranges)

  switch (filter.type) {
    case 'and':
      return new AndNode(filter.filters.map(child), reversed)
    case 'or':
      return new OrNode(filter.filters.map(child), reversed)
    case 'skip':
      return new SkipNode(child(filter.filter))
    case 'while':
      return new WhileNode(child(filter.filter))
    case 'row':
      return new RowTestNode(byteTest(filter))
    case 'qualifier':
      return new QualifierTestNode(byteTest(filter))
    case 'family':
      return new FamilyNode(byteTest(filter))
    case 'value':
      return new ValueNode(byteTest(filter))
    case 'inclusiveStop': {
      const comparator = { type: 'binary', bytes: filter.row } as const
      return child({ type: 'row', op: reversed ? '>=' : '<=', comparator })
    }
    case 'fuzzyRow':
      return new OrNode(
        filter.keys.map((key) => new FuzzyRowNode(key, reversed)),
        reversed,
      )
    case 'page':
      return new PageNode(filter.rows)
    case 'columnPagination':
      return new ColumnPaginationNode(filter.limit, filter.from)
    case 'firstKeyOnly':
      return new FirstKeyOnlyNode()
    case 'keyOnly':
      return new KeyOnlyNode(filter.lengthAsValue)
    case 'timestamps':
      return new TimestampsNode(
        remember(timestampSets, filter, () => TimestampSet.of(filter.timestamps)),
      )
    case 'columnValue':
      return new ColumnValueNode(filter, filter)
    case 'singleColumnValue':
    case 'singleColumnValueExclude':
      return new SingleColumnValueNode(filter)
    case 'dependentColumn':
      return new DependentColumnNode(filter)
    case 'prefix':
    case 'multiRowRange':
    case 'columnPrefix':
    case 'columnRange':
      throw new Error(`A ${filter.type} filter is always a set of ranges`)
  }
}

/** Fits a tree of nodes to the reader's contract. */
class TreeRun implements FilterRun {
  readonly holdsRows: boolean
  readonly pruneRow: FilterRun['pruneRow']
  replacedValue: Uint8Array | undefined = undefined
  private rowHasCells = false

  constructor(private readonly root: FilterNode) {
    this.holdsRows = root.mayDropRow || root.mayPrune
    this.pruneRow = root.mayPrune ? (cells) => this.prune(cells) : undefined
  }

  get finished(): boolean {
    return this.root.finished
  }

  get nextRow(): Uint8Array | undefined {
    return this.root.nextRow
  }

  get nextQualifier(): Uint8Array {
    return this.root.nextQualifier
  }

  startRow(cell: Cell): boolean {
    this.rowHasCells = false
    return !this.root.finished && this.root.startRow(cell)
  }

  judge(cell: Cell): Verdict {
    const root = this.root
    const verdict = root.judge(cell)
    if (verdict === Verdict.Include) {
      this.rowHasCells = true
      if (root.mayRewrite) this.replacedValue = root.rewrite(cell, undefined)
    }
    return verdict
  }

  endRow(): boolean {
    if (!this.rowHasCells || !this.root.keepsRow()) return false
    this.root.countRow()
    return true
  }

  save(): number[] {
    const state = [Number(this.rowHasCells), Number(this.root.finished)]
    this.root.save(state)
    return state
  }

  restore(state: readonly number[]): void {
    let taken = 0
    const misfit = (): never => {
      throw invalid('The saved state does not fit the filter')
    }
    const saved = (): number => state[taken++] ?? misfit()
    this.rowHasCells = saved() === 1
    this.root.finished = saved() === 1
    this.root.restore(saved)
    if (taken !== state.length) misfit()
  }

  private prune(cells: Cell[]): Cell[] {
    const kept = this.root.prune(cells)
    this.rowHasCells = kept.length > 0
    return kept
  }
}

/** `filter` comes from `toFilter`, and `state` from `save` on a run of the same filter. */
export function startFilter(
  filter: Filter,
  options: { reversed: boolean; state: readonly number[] | undefined },
): FilterRun {
  const run = new TreeRun(toNode(filter, options.reversed))
  if (options.state) run.restore(options.state)
  return run
}
