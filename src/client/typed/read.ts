import { LRUCache } from 'lru-cache'
import { spansRows } from '../../filter/tree.js'
import { invalid } from '../../model/errors.js'
import { LATEST_OF_EVERYTHING, type ReadSpec } from '../../region/read-spec.js'
import { selectColumns } from '../columns.js'
import { getSpec, signalOf } from '../read-options.js'
import type { FamilyLayout, Layout } from './layout.js'
import type { TypedGetOptions } from './types.js'

/** What to ask of the regions, and which families the rows then have. */
export interface Read {
  readonly spec: ReadSpec
  readonly families: readonly FamilyLayout[]
  readonly signal: AbortSignal | undefined
}

/** Turns the options of a table's reads into `Read`s. */
export class ReadPlanner {
  /** Only the schema's families: a newer schema may have added one that is too wide to fetch. */
  readonly whole: Read
  /** Programs select the same few fields again and again. */
  private readonly remembered = new LRUCache<string, Read>({ max: 64 })

  constructor(private readonly layout: Layout) {
    this.whole = this.select(layout.families.map(({ name }) => name))
  }

  plan(options: TypedGetOptions<unknown>): Read {
    const { select, timeRange, timestamp, filter } = options
    const selected = select === undefined ? this.whole : this.recall(select)
    let { spec } = selected
    if (timeRange !== undefined || timestamp !== undefined || filter !== undefined) {
      spec = { ...getSpec({ timeRange, timestamp, filter }), columns: spec.columns }
      // A listing may be several scans, and each would count or stop by itself.
      if (spec.filter && spansRows(spec.filter))
        throw invalid('A typed table takes no PageFilter or WHILE: use limit, stop or page')
    }
    return { spec, families: selected.families, signal: signalOf(options) }
  }

  private recall(selectors: readonly unknown[]): Read {
    const areNames = Array.isArray(selectors) && selectors.every((each) => typeof each === 'string')
    if (!areNames) return this.select(selectors)
    const id = JSON.stringify(selectors)
    let read = this.remembered.get(id)
    if (!read) this.remembered.set(id, (read = this.select(selectors)))
    return read
  }

  private select(selectors: readonly unknown[]): Read {
    const columns = selectColumns(this.layout.selectors('select', selectors))
    const families = columns.map(({ family }) => this.layout.family(family))
    return { spec: { ...LATEST_OF_EVERYTHING, columns }, families, signal: undefined }
  }
}
