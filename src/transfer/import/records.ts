import Papa from 'papaparse'
import { KIB } from '../../model/limits.js'

/*
 * Delimited text is parsed with one character for each byte (latin1). Delimiters and quotes are
 * ASCII, so UTF-8 passes through untouched, and a place in the text is a place in the bytes.
 */

export interface Dialect {
  readonly delimiter: string
  /** With '\n', lines may also end in '\r\n'. */
  readonly newline: '\n' | '\r'
  readonly hasQuotes: boolean
}

export interface RecordTaker {
  /** The record is [start, end) of the text, with its line break. */
  record(fields: string[], start: number, end: number): void
  /** These lines have a quote that does not end where a field does. */
  brokenQuote(start: number, end: number): void
}

/** No byte is this. */
const NO_QUOTE = '\u0100'
const FIRST_WINDOW_BYTES = KIB / 4

/**
 * Reads text that ends in a line break, and returns where an unfinished record starts. If it is
 * `final`, there is none.
 */
export function readRecords(
  text: string,
  { delimiter, newline, hasQuotes }: Dialect,
  final: boolean,
  taker: RecordTaker,
): number {
  let start = 0
  let errors: Papa.ParseError[] = []
  const parser = (): Papa.Parser => {
    const made: Papa.Parser = new Papa.Parser({
      delimiter,
      newline,
      quoteChar: hasQuotes ? '"' : NO_QUOTE,
      // Its "fast" mode, which splits, is the slower one.
      fastMode: false,
      step(result: Papa.ParseStepResult<string[][]>) {
        errors = result.errors
        if (errors.length > 0) return made.abort()
        const fields = result.data[0]!
        const end = result.meta.cursor
        if (text.charCodeAt(end - 2) === 13) dropReturn(fields, text, end)
        taker.record(fields, start, end)
        start = end
      },
    })
    return made
  }

  // After a broken quote the parser runs on to the next sound one. Short windows keep that linear.
  for (let windowBytes = text.length; start < text.length; windowBytes *= 2) {
    const from = start
    const to = text.indexOf(newline, from + windowBytes) + 1 || text.length
    errors = []
    const rest = parser().parse(text.slice(from, to), from, true) as Papa.ParseResult<never>
    const error = errors[0] ?? rest.errors[0]
    if (!error && (to < text.length || start === to)) continue
    if (!error && !final) break
    // The lines after the one where the quote opens may be sound records.
    const end = text.indexOf(newline, error ? from + error.index! : start) + 1
    taker.brokenQuote(start, end)
    start = end
    windowBytes = FIRST_WINDOW_BYTES
  }
  return start
}

/** The '\r' of a '\r\n' stays on the last field, unless that was quoted. */
function dropReturn(fields: string[], text: string, end: number): void {
  const last = fields.at(-1)!
  if (last.endsWith('\r') && !text.startsWith('\r"\r', end - 4)) {
    fields[fields.length - 1] = last.slice(0, -1)
  }
}

export function decoded(field: string): string {
  return Buffer.from(field, 'latin1').toString()
}

export function isBlank(field: string): boolean {
  return /^[ \t]*$/.test(field)
}
