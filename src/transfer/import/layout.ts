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
import type { Sample } from './source.js'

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

interface Lines {
  readonly text: string
  readonly newline: Dialect['newline']
}

/** One way to read the file, with evidence for it. */
interface Reading {
  /** The higher, the likelier. It is below 0 for an error. */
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

function readWith(
  delimiter: string,
  { text, newline }: Lines,
  options: LayoutOptions,
  target: Target,
): Reading {
  const hasQuotes = options.quotes ?? (delimiter !== '\t' || tabsHaveQuotes(text, newline))
  const dialect = { delimiter, newline, hasQuotes: hasQuotes ?? false }
  const { records } = sampleRecords(text, dialect)
  const body =
    options.columns === undefined
      ? findHeader(records, options, target)
      : fitList(records, rolesInList(options.columns, options, target), options)
  // Of several problems, the one to tell is that of the delimiter which finds the most fields.
  if (body instanceof InputError) return { score: -1 / usualWidth(records), outcome: body }
  const fitting = records.filter(({ fields }) => fields.length === body.roles.length)
  const outcome = { ...dialect, ...body, mayHaveQuotes: hasQuotes === undefined }
  return { score: fitting.length / (records.length || 1), outcome }
}

function likeliest(readings: readonly Reading[], likelyDelimiter: string): Reading {
  const top = Math.max(...readings.map(({ score }) => score))
  const best = readings.filter(({ score }) => score === top)
  if (best.length === 1 || top < 0) return best[0]!
  const delimiters = best.map(({ outcome }) => (outcome as Layout).delimiter)
  if (delimiters.includes(likelyDelimiter)) return best[delimiters.indexOf(likelyDelimiter)]!
  const choices = delimiters.map(show).join(' or ')
  throw invalid(`Cannot tell whether ${choices} parts the fields. Pass --delimiter.`)
}

export function findLayout(
  { sample, isSampleWhole }: Sample,
  options: LayoutOptions,
  target: Target,
  likelyDelimiter: string,
): Layout {
  const all = sample.toString('latin1')
  const newline = newlineOf(all)
  const text = isSampleWhole ? all + newline : all.slice(0, all.lastIndexOf(newline) + 1)
  const read = (delimiter: string): Reading =>
    readWith(delimiter, { text, newline }, options, target)
  const delimiters = options.delimiter === undefined ? DELIMITERS : [options.delimiter]
  const { outcome, score } = likeliest(delimiters.map(read), likelyDelimiter)
  if (outcome instanceof InputError) throw outcome

  // If the header and the records all have a space after each comma, it is no part of the values.
  const isSpaced = outcome.header?.slice(1).every((name) => name.startsWith(' '))
  const spaced = isSpaced && options.delimiter === undefined && read(`${outcome.delimiter} `)
  return spaced && spaced.score >= score ? (spaced.outcome as Layout) : outcome
}

/** Where lines end in '\r' alone, a quoted field may still hold a '\n'. */
function newlineOf(text: string): Dialect['newline'] {
  const count = (pattern: RegExp): number =>
    text.replace(/"[^"]*"/g, '').match(pattern)?.length ?? 0
  return count(/\r(?![\r\n])/g) > count(/\n/g) ? '\r' : '\n'
}
