import { packColumn, parseColumn, type ParsedColumn } from '../../client/columns.js'
import type { Bytes } from '../../client/options.js'
import { show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import { MAX_TIMESTAMP } from '../../model/limits.js'

/* What the names of a file's columns mean for a table. */

/** What is known of the table before the import. */
export interface Target {
  readonly name: string
  /** Undefined if the table is still to be made. */
  readonly families: readonly string[] | undefined
  /** Some of the columns that it has, as `family:qualifier`. */
  readonly columns: readonly string[]
}

export interface Naming {
  /** The name of the column of row keys. */
  readonly key?: string | undefined
  /** The family of the columns that name none. */
  readonly family?: string | undefined
}

/** A column that a header leaves unnamed must be empty. */
export type Role = 'key' | 'timestamp' | 'ttl' | 'skip' | 'unnamed' | ParsedColumn

/** ImportTsv's names. */
const ROW_KEY = 'HBASE_ROW_KEY'
const SPECIAL = new Map<string, Role>([
  [ROW_KEY, 'key'],
  ['HBASE_TS_KEY', 'timestamp'],
  ['HBASE_CELL_TTL', 'ttl'],
])
const UNSUPPORTED = ['HBASE_ATTRIBUTES_KEY', 'HBASE_CELL_VISIBILITY']
const USUAL_KEY = /^(?:id|key|row|row[ _-]?key)$/i

/** Not 12:30, a link or a label: a line with those is a record or a title. */
export function looksLikeColumn(name: string): boolean {
  return /^[\p{L}_][\p{L}\p{N}_.-]*:(?!\/\/)\S/u.test(name)
}

export function listed(names: readonly string[]): string {
  return names.slice(0, 8).map(show).join(', ') + (names.length > 8 ? ', ...' : '')
}

/** The name itself, or else all that differ from it only in letter case. */
function matches(name: string, among: readonly string[]): string[] {
  if (among.includes(name)) return [name]
  return among.filter((each) => each.toLowerCase() === name.toLowerCase())
}

function specialRole(name: string): Role | undefined {
  if (!UNSUPPORTED.includes(name.toUpperCase())) return SPECIAL.get(name.toUpperCase())
  throw invalid(`Windrow has nothing to store ${name} in. Leave that column out.`)
}

/** Which of the names is that of the row keys. */
export function findKey(names: readonly string[], key: string | undefined): string {
  const bare = names.filter((name) => name !== '' && !name.includes(':') && !specialRole(name))
  const choices =
    key === undefined
      ? [matches(ROW_KEY, names), bare.filter((name) => USUAL_KEY.test(name)), bare]
      : [matches(key.trim(), names)]
  const found = choices.find((each) => each.length > 0)
  if (found?.length === 1) return found[0]!
  const problem = key === undefined ? 'the row keys' : `--key ${show(key)}`
  throw invalid(
    `Cannot tell which of the columns ${listed(names)} is ${problem}. ` +
      'Name it with --key or, if the file has no header, pass --columns.',
  )
}

function findFamily(name: string, target: Target): string {
  const found = target.families ? matches(name, target.families) : [name]
  if (found.length === 1) return found[0]!
  throw invalid(
    `Table ${target.name} has no family ${show(name)}, only ${listed(target.families!)}`,
  )
}

export function columnOf(family: string, qualifier: Bytes, target: Target): ParsedColumn {
  return packColumn(findFamily(family, target), qualifier)
}

/** The role of a name in a header or a JSON object, other than the key's. */
export function roleOf(name: string, { family }: Naming, target: Target): Role {
  const special = specialRole(name)
  if (special === 'key') throw invalid(`${name} and --key name two columns of row keys`)
  if (special) return special
  const colon = name.indexOf(':')
  if (colon >= 0) {
    if (!target.families && !looksLikeColumn(name)) {
      throw invalid(
        `${show(name)} does not look like family:qualifier. If the file has no header, pass --columns; if that is a family, create the table first.`,
      )
    }
    return columnOf(name.slice(0, colon), name.slice(colon + 1), target)
  }
  family ??= target.families?.length === 1 ? target.families[0] : undefined
  if (family !== undefined) return columnOf(family, name, target)
  throw invalid(
    `The column ${show(name)} names no family. Call it family:qualifier, or pass --family.`,
  )
}

function nameOf({ family, name, familyLength }: ParsedColumn): string {
  return `${family}:${name.slab.bytes.toString('utf8', name.start + familyLength, name.end)}`
}

/** People and spreadsheets change the case of a header, but qualifiers are bytes. */
function inCaseOfTable(name: string, column: ParsedColumn, target: Target): ParsedColumn {
  const asTyped = nameOf(column)
  const known = matches(asTyped, target.columns)
  const hasOwnFamily = name.startsWith(`${column.family}:`)
  const qualifier = asTyped.slice(column.family.length + 1)
  const isRecased = name.includes(':') && !hasOwnFamily && qualifier !== qualifier.toLowerCase()
  if (known[0] === asTyped || (known.length === 0 && !isRecased)) return column
  if (known.length === 1 && !hasOwnFamily) return parseColumn(known[0]!)
  const other = known.length > 0 ? `column ${show(known[0])}` : `family ${show(column.family)}`
  throw invalid(
    `${show(name)} differs in letter case from the table's ${other}, and qualifiers are ` +
      'case-sensitive. Correct the header, or pass the exact names with --header --columns.',
  )
}

function checkRoles(roles: Role[], names: readonly string[]): Role[] {
  const seen = new Set<string>()
  for (const [i, role] of roles.entries()) {
    const id = typeof role === 'string' ? role : nameOf(role)
    if (names[i] !== '' && seen.has(id))
      throw invalid(`The column ${show(names[i])} is there twice`)
    seen.add(id)
  }
  if (roles.some((role) => typeof role !== 'string')) return roles
  throw invalid(`The columns ${listed(names)} have none for values, such as f:name`)
}

export function rolesInHeader(header: readonly string[], naming: Naming, target: Target): Role[] {
  const names = header.map((name) => name.trim())
  const key = findKey(names, naming.key)
  const roles = names.map((name): Role => {
    if (name === key) return 'key'
    const role = name === '' ? 'unnamed' : roleOf(name, naming, target)
    return typeof role === 'string' ? role : inCaseOfTable(name, role, target)
  })
  return checkRoles(roles, names)
}

/** As in ImportTsv, a name with no colon is a family. An empty name leaves its column out. */
export function rolesInList(list: string, naming: Naming, target: Target): Role[] {
  const names = list.split(',').map((name) => name.trim())
  if (naming.key === undefined && matches(ROW_KEY, names).length === 0) {
    throw invalid(`--columns must have ${ROW_KEY}, as in ${ROW_KEY},f:name`)
  }
  const key = findKey(names, naming.key)
  const roles = names.map((name): Role => {
    if (name === key) return 'key'
    if (name === '') return 'skip'
    if (specialRole(name) || (naming.family !== undefined && !name.includes(':'))) {
      return roleOf(name, naming, target)
    }
    const [family, ...qualifier] = name.split(':')
    return columnOf(family!, qualifier.join(':'), target)
  })
  return checkRoles(roles, names)
}

export function parseTimestamp(what: string, text: string): bigint {
  if (/^\s*\d{1,19}\s*$/.test(text) && BigInt(text) <= MAX_TIMESTAMP) return BigInt(text)
  throw invalid(`${what} must be an integer from 0 to ${MAX_TIMESTAMP}, not ${show(text)}`)
}

/** An empty one is none. */
export function parseTtl(text: string): number {
  if (text === '') return Infinity
  if (/^\s*0*[1-9]\d*\s*$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text)
  throw invalid(`A TTL must be a number of milliseconds, not ${show(text)}`)
}
