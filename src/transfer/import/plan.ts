import { invalid } from '../../model/errors.js'
import type { TableOptions } from '../../model/table-options.js'
import type { Target } from './columns.js'
import { DelimitedParser } from './delimited.js'
import { type Format, formatOfName } from './formats.js'
import { findJsonLayout, JsonLinesParser } from './json-lines.js'
import { findLayout, type LayoutOptions } from './layout.js'
import type { Parser } from './parser.js'
import type { Sample } from './source.js'

export interface FormatOptions extends LayoutOptions {
  readonly format?: Format | undefined
  /** Whether an empty field of CSV or TSV makes a cell. */
  readonly keepEmpty?: boolean | undefined
}

/** What the start of an input says about all of it. */
export interface Plan {
  /** The table that would suit it. */
  readonly schema: TableOptions
  readonly hasTimestamps: boolean
  /** The lines that were passed over to reach the header. */
  readonly titles: readonly string[]
  parser(timestamp: bigint): Parser
}

function schemaWith(families: readonly string[]): TableOptions {
  return { families: Object.fromEntries(families.map((family) => [family, {}])) }
}

export function planImport(
  name: string,
  text: Sample,
  options: FormatOptions,
  target: Target,
): Plan {
  const isDelimited = options.columns !== undefined || options.delimiter !== undefined
  const seemsJson = !isDelimited && /^\s*[{[]\s*["{]/.test(text.sample.toString('latin1', 0, 1024))
  const format = options.format ?? formatOfName(name) ?? (seemsJson ? 'jsonl' : undefined)

  if (format === 'jsonl') {
    if (isDelimited) throw invalid('--columns and --delimiter are for CSV and TSV, not JSON Lines')
    const { schema, key, families } = findJsonLayout(text.sample, options, target)
    const known = { ...target, families: target.families ?? families }
    return {
      schema: schema ?? schemaWith(families),
      hasTimestamps: schema !== undefined,
      titles: [],
      parser: (timestamp) => new JsonLinesParser(key, options, known, timestamp),
    }
  }

  const delimiter = options.delimiter ?? (options.format === 'tsv' ? '\t' : undefined)
  const layout = findLayout(text, { ...options, delimiter }, target, format === 'csv' ? ',' : '\t')
  return {
    schema: schemaWith(
      layout.roles.flatMap((role) => (typeof role === 'string' ? [] : role.family)),
    ),
    hasTimestamps: layout.roles.includes('timestamp'),
    titles: layout.titles,
    parser: (timestamp) => new DelimitedParser(layout, timestamp, options.keepEmpty ?? false),
  }
}
