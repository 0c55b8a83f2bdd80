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

/** Only the schema's families: a newer schema may have added one that is too wide to fetch. */
export function wholeRead({ families }: Layout): Read {
  const columns = families.map(({ name }) => ({ family: name, qualifiers: undefined }))
  return { spec: { ...LATEST_OF_EVERYTHING, columns }, families, signal: undefined }
}

export function readOf(layout: Layout, whole: Read, options: TypedGetOptions<unknown>): Read {
  const { select, timeRange, timestamp, filter } = options
  let { spec, families } = whole
  if (timeRange !== undefined || timestamp !== undefined || filter !== undefined) {
    spec = { ...getSpec({ timeRange, timestamp, filter }), columns: spec.columns }
    // A listing may be several scans, and each would count or stop by itself.
    if (spec.filter && spansRows(spec.filter))
      throw invalid('A typed table takes no PageFilter or WHILE: use limit, stop or page')
  }
  if (select !== undefined) {
    const columns = selectColumns(layout.selectors('select', select))
    spec = { ...spec, columns }
    families = columns.map(({ family }) => layout.family(family))
  }
  return { spec, families, signal: signalOf(options) }
}
