import { isUtf8 } from 'node:buffer'
import { show } from '../../model/check.js'
import { InputError, invalid } from '../../model/errors.js'
import {
  looksLikeColumn,
  type Naming,
  type Role,
  rolesInHeader,
  rolesInList,
  type Target,
} from './columns.js'
import { NOT_UTF8 } from './parser.js'
import { decoded, type Dialect, isBlank, readRecords } from './records.js'
import type { Text } from './source.js'

/* Tells from the start of a delimited file how it is laid out. */

export interface LayoutOptions extends Naming {
  /** ImportTsv's list. The file then has no header, unless `header` says so. */
  readonly columns?: string | undefined
  readonly header?: boolean | undefined
  readonly delimiter?: string | undefined
  /** Whether a field that starts with a quote is quoted. */
  readonly quotes?: boolean | undefined
}

export interface Layout extends Dialect {
  readonly roles: readonly Role[]
  /** As they are in the file. */
  readonly header: readonly string[] | undefined
  /** Where the records start. */
  readonly bodyStart: number
  /** The lines above the header. */
  readonly titles: readonly string[]
  /** Nothing has shown yet whether the writer of this TSV file quotes. */
  readonly mayHaveQuotes: boolean
}

interface Sampled {
  readonly fields: string[]
  readonly filled: number
  readonly text: string
  readonly end: number
}

const DELIMITERS = ['\t', ',', ';', '|']
const MAX_TITLE_RECORDS = 20

function sampleRecords(text: string, dialect: Dialect): { records: Sampled[]; broken: number } {
  const records: Sampled[] = []
  let broken = 0
  readRecords(text, dialect, false, {
    record(fields, start, end) {
      const filled = fields.filter((field) => !isBlank(field)).length
      if (filled > 0) records.push({ fields, filled, text: text.slice(start, end), end })
    },
    brokenQuote: () => broken++,
  })
  return { records, broken }
}

function usualWidth(records: readonly Sampled[]): number {
  const counts = new Map<number, number>()
  for (const { fields } of records) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0
}

/**
 * A spreadsheet quotes some fields of TSV, as in CSV; ImportTsv and most programs write quotes as
 * they are. Undefined if the text does not show which.
 */
function tabsHaveQuotes(text: string, newline: Dialect['newline']): boolean | undefined {
  const quoted = sampleRecords(text, { delimiter: '\t', newline, hasQuotes: true })
  const { records } = sampleRecords(text, { delimiter: '\t', newline, hasQuotes: false })
  if (quoted.broken > 0) return false
  const width = usualWidth(quoted.records)
  const misfits = (all: Sampled[]): number => all.filter((r) => r.fields.length !== width).length
  if (misfits(quoted.records) < misfits(records)) return true
  // Some writers quote all text, which then shows in the header, or in the first key.
  if (/^"[^"]*"$/.test(records.find(({ filled }) => filled > 1)?.fields[0] ?? '')) return true
  const withQuotes = records.flatMap(({ fields }) => fields.filter((field) => field.includes('"')))
  if (withQuotes.some((field) => !looksQuoted(field))) return false
  return withQuotes.some((field) => field.endsWith('"') && field.includes('""')) || undefined
}

/** Whether a spreadsheet could have made this field, or this first line of one, by quoting. */
export function looksQuoted(field: string): boolean {
  if (!field.startsWith('"')) return false
  const rest = field.slice(1).replaceAll('""', '')
  const isClosed = rest.endsWith('"')
  if (rest.slice(0, isClosed ? -1 : undefined).includes('"')) return false
  return !isClosed || /[",]/.test(field.slice(1, -1))
}

/** One way to read the file, with evidence for it. */
interface Reading {
  /** The higher, the likelier. */
  readonly score: number
  readonly outcome: Layout | InputError
}

type Body = Pick<Layout, 'roles' | 'header' | 'bodyStart' | 'titles'>

function bodyBelow(header: Sampled, records: readonly Sampled[], roles: Role[]): Body {
  const titles = records.slice(0, records.indexOf(header)).map(({ text }) => decoded(text).trim())
  return { roles, header: header.fields, bodyStart: header.end, titles }
}

/**
 * What may be the header, the likeliest first: the first record that is as wide as the rest and
 * fills its fields, or one above it. So no record can pass for a header that is wrong.
 */
function headerCandidates(records: readonly Sampled[]): Sampled[] {
  const width = usualWidth(records)
  const top = records.slice(0, MAX_TITLE_RECORDS).filter(({ filled }) => filled > 1)
  const fitting = top.filter(({ fields }) => fields.length === width)
  const fullest = Math.max(...fitting.map(({ filled }) => filled))
  const last = fitting.find(({ filled }) => filled === fullest)
  const candidates = last ? top.slice(0, top.indexOf(last) + 1) : top
  const seemsHeader = ({ fields }: Sampled): number =>
    Number(fields.some((field) => looksLikeColumn(decoded(field).trim())))
  return candidates.sort(
    (a, b) =>
      seemsHeader(b) - seemsHeader(a) ||
      Number(b.fields.length === width) - Number(a.fields.length === width) ||
      b.filled - a.filled,
  )
}

function findHeader(records: Sampled[], naming: Naming, target: Target): Body | InputError {
  let problem: InputError | undefined
  for (const candidate of headerCandidates(records)) {
    try {
      if (!isUtf8(Buffer.from(candidate.text, 'latin1'))) throw invalid(`The header ${NOT_UTF8}`)
      const roles = rolesInHeader(candidate.fields.map(decoded), naming, target)
      return bodyBelow(candidate, records, roles)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      problem ??= error
    }
  }
  const remedy = 'If another character parts them, pass --delimiter.'
  return problem ?? invalid(`Found no header with two or more columns, as in id,f:name. ${remedy}`)
}

function fitList(records: Sampled[], roles: Role[], options: LayoutOptions): Body | InputError {
  const fitting = records.find(({ fields, filled }) => fields.length >= roles.length && filled > 1)
  const isHeader = options.header || fitting?.fields.some((field) => /^HBASE_ROW_KEY$/i.test(field))
  if (!isHeader || !records[0]) return { roles, header: undefined, bodyStart: 0, titles: [] }
  const body = bodyBelow(fitting ?? records[0], records, roles)
  if (!records.some(({ filled, end }) => filled > 1 && end < body.bodyStart)) return body
  return invalid('--header needs a first line with as many fields as --columns has')
}

export function findLayout(
  { sample, isSampleWhole }: Text,
  options: LayoutOptions,
  target: Target,
  likelyDelimiter: string,
): Layout {
  let text = sample.toString('latin1')
  const newline = newlineOf(text)
  text = isSampleWhole ? text + newline : text.slice(0, text.lastIndexOf(newline) + 1)
  const listed =
    options.columns === undefined ? undefined : rolesInList(options.columns, options, target)

  const readings = (options.delimiter === undefined ? DELIMITERS : [options.delimiter]).map(
    (delimiter): Reading => {
      const hasQuotes = options.quotes ?? (delimiter !== '\t' || tabsHaveQuotes(text, newline))
      const dialect = { delimiter, newline, hasQuotes: hasQuotes ?? false }
      const { records } = sampleRecords(text, dialect)
      const body = listed ? fitList(records, listed, options) : findHeader(records, options, target)
      if (body instanceof InputError) return { score: -1 / usualWidth(records), outcome: body }
      const fitting = records.filter(({ fields }) => fields.length === body.roles.length)
      // A header is evidence by itself; a list of columns must fit the records.
      const score = fitting.length / (records.length || 1) + (listed ? 0 : 1)
      return { score, outcome: { ...dialect, ...body, mayHaveQuotes: hasQuotes === undefined } }
    },
  )
  const top = Math.max(...readings.map(({ score }) => score))
  const best = readings.filter(({ score }) => score === top).map(({ outcome }) => outcome)
  if (best[0] instanceof InputError) throw best[0]
  const layouts = best as Layout[]
  const chosen = layouts.find(({ delimiter }) => delimiter === likelyDelimiter)
  if (chosen || layouts.length === 1) return chosen ?? layouts[0]!
  const delimiters = layouts.map(({ delimiter }) => show(delimiter)).join(' or ')
  throw invalid(`Cannot tell whether ${delimiters} parts the fields. Pass --delimiter.`)
}

/** Where lines end in '\r' alone, a quoted field may still hold a '\n'. */
export function newlineOf(text: string): Dialect['newline'] {
  const count = (pattern: RegExp): number =>
    text.replace(/"[^"]*"/g, '').match(pattern)?.length ?? 0
  return count(/\r(?![\r\n])/g) > count(/\n/g) ? '\r' : '\n'
}
