import type { Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { checkFilledList, checkKeys, isRecord, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { checkFamilyName, compareNames } from '../model/names.js'
import type { ColumnSelection } from '../region/read-spec.js'
import { writeBytes } from './encoding.js'
import type { Bytes, Column } from './options.js'

export interface ParsedColumn {
  readonly family: string
  /** The family's bytes, then the qualifier's, as they stand in a key. */
  readonly name: Span
  readonly familyLength: number
  /** Named without a colon. */
  readonly isBareFamily: boolean
}

const COLUMN_KEYS = ['family', 'qualifier']
const writer = new CellWriter()

/** Programs name the same few columns again and again. Wide rows do not, and soon fill this. */
const parsedByText = new Map<string, ParsedColumn>()
const MAX_REMEMBERED = 1024
const MAX_REMEMBERED_LENGTH = 64
let checkedFamily: unknown = Symbol('none')

export function packColumn(family: string, qualifier: Bytes, isBareFamily = false): ParsedColumn {
  if (family !== checkedFamily) checkedFamily = checkFamilyName(family)
  writer.truncate(0)
  const familyLength = writeBytes(writer, 'A family', family)
  writeBytes(writer, 'A qualifier', qualifier)
  return { family, name: writer.take(), familyLength, isBareFamily }
}

export function parseColumn(column: Column): ParsedColumn {
  if (typeof column === 'string') return parsedByText.get(column) ?? parseText(column)
  if (!isRecord(column)) {
    throw invalid(
      `A column must be 'family:qualifier' or { family, qualifier }, not ${show(column)}`,
    )
  }
  checkKeys('a column', column, COLUMN_KEYS)
  return packColumn(column.family, column.qualifier)
}

function parseText(text: string): ParsedColumn {
  const colon = text.indexOf(':')
  const parsed =
    colon < 0 ? packColumn(text, '', true) : packColumn(text.slice(0, colon), text.slice(colon + 1))
  if (text.length <= MAX_REMEMBERED_LENGTH) {
    if (parsedByText.size === MAX_REMEMBERED) parsedByText.clear()
    parsedByText.set(text, parsed)
  }
  return parsed
}

export function qualifierOf({ name, familyLength }: ParsedColumn): Uint8Array {
  return name.slab.window(name.start + familyLength, name.end - name.start - familyLength)
}

/** Sorts a caller's list of columns into one selection for each family. */
export function selectColumns(columns: readonly Column[]): ColumnSelection[] {
  checkFilledList('columns', columns)
  const byFamily = new Map<string, Uint8Array[] | undefined>()
  for (const column of columns) {
    const parsed = parseColumn(column)
    if (parsed.isBareFamily) byFamily.set(parsed.family, undefined)
    else if (byFamily.has(parsed.family)) byFamily.get(parsed.family)?.push(qualifierOf(parsed))
    else byFamily.set(parsed.family, [qualifierOf(parsed)])
  }
  const selections = Array.from(byFamily, ([family, qualifiers]) => ({
    family,
    qualifiers: qualifiers
      ?.sort((a, b) => Buffer.compare(a, b))
      .filter((qualifier, i) => i === 0 || Buffer.compare(qualifier, qualifiers[i - 1]!) !== 0),
  }))
  return selections.sort((a, b) => compareNames(a.family, b.family))
}
