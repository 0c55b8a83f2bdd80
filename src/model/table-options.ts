import { printable } from './bytes.js'
import {
  checkBoolean,
  checkBytes,
  checkChoice,
  checkInteger,
  checkKeys,
  checkList,
  checkRecord,
  checkString,
  show,
} from './check.js'
import {
  type Attributes,
  COMPRESSIONS,
  DURABILITIES,
  type FamilyDescriptor,
  type FamilySettings,
  type TableDescriptor,
  type TableSettings,
} from './descriptors.js'
import { InputError, invalid, StateError } from './errors.js'
import {
  GIB,
  KIB,
  MAX_FAMILIES,
  MAX_REGIONS_AT_CREATION,
  MAX_ROW_KEY_BYTES,
  MIB,
  UNLIMITED,
} from './limits.js'
import { checkFamilyName, compareNames } from './names.js'

/* Turns what callers ask of a table into descriptors. */

/** Null removes an attribute. */
export type AttributeChanges = Readonly<Record<string, string | null>>

export interface FamilyOptions extends Partial<Omit<FamilySettings, 'versions' | 'attributes'>> {
  readonly versions?: number | 'all'
  readonly attributes?: AttributeChanges
}

interface SettingOptions extends Partial<Pick<TableSettings, 'durability' | 'readOnly'>> {
  /** Null returns to the store's setting. */
  readonly splitSizeBytes?: number | null
  readonly flushSizeBytes?: number | null
  readonly attributes?: AttributeChanges
}

export interface TableOptions extends SettingOptions {
  readonly families: Readonly<Record<string, FamilyOptions>>
  /** The first rows of the second and later regions. */
  readonly splits?: readonly (string | Uint8Array)[]
}

export interface TableChanges extends SettingOptions {
  /** Adds a family or changes the settings named; null drops it with its data. */
  readonly families?: Readonly<Record<string, FamilyOptions | null>>
  /** Fails with `TABLE_CHANGED` unless the table is still as `describeTable` gave it here. */
  readonly ifStill?: TableDescriptor
}

const FAMILY_DEFAULTS: FamilySettings = {
  versions: 3,
  minVersions: 0,
  ttlSeconds: Infinity,
  keepDeletedCells: false,
  newVersionBehavior: true,
  compression: 'none',
  bloomFilter: true,
  blockSizeBytes: 16 * KIB,
  blockCache: true,
  attributes: {},
}

const TABLE_DEFAULTS: TableSettings = {
  durability: 'FSYNC_WAL',
  readOnly: false,
  splitSizeBytes: undefined,
  flushSizeBytes: undefined,
  attributes: {},
}

type Checks<T> = { [K in keyof T]: (what: string, value: unknown, current: T[K]) => T[K] }

function checkUnlimited(what: string, value: unknown): number {
  if (value === Infinity || value === UNLIMITED) return Infinity
  return checkInteger(what, value, 1, UNLIMITED)
}

export function checkVersions(what: string, value: unknown): number {
  return value === 'all' ? Infinity : checkUnlimited(what, value)
}

export function changeAttributes(what: string, changes: unknown, current: Attributes): Attributes {
  checkRecord(what, changes)
  const attributes = new Map(Object.entries(current))
  for (const [key, value] of Object.entries(changes as object)) {
    // MessagePack readers rename this key.
    if (key === '__proto__') throw invalid(`An attribute cannot be named ${show(key)}`)
    if (value === null) attributes.delete(key)
    else attributes.set(checkString('A key', key), checkString(`Attribute ${show(key)}`, value))
  }
  return Object.fromEntries(attributes)
}

const FAMILY_CHECKS: Checks<FamilySettings> = {
  versions: checkVersions,
  minVersions: (what, value) => checkInteger(what, value, 0, UNLIMITED),
  ttlSeconds: checkUnlimited,
  keepDeletedCells: (what, value) => checkChoice(what, value, [true, false, 'ttl'] as const),
  newVersionBehavior: checkBoolean,
  compression: (what, value) => checkChoice(what, value, COMPRESSIONS),
  bloomFilter: checkBoolean,
  blockSizeBytes: (what, value) => checkInteger(what, value, KIB, 16 * MIB),
  blockCache: checkBoolean,
  attributes: changeAttributes,
}

const TABLE_CHECKS: Checks<TableSettings> = {
  durability: (what, value) => checkChoice(what, value, DURABILITIES),
  readOnly: checkBoolean,
  splitSizeBytes: (what, value) =>
    value === null ? undefined : checkInteger(what, value, 2 * MIB, Number.MAX_SAFE_INTEGER),
  flushSizeBytes: (what, value) =>
    value === null ? undefined : checkInteger(what, value, MIB, GIB),
  attributes: changeAttributes,
}

function change<S extends object, T extends S>(
  owner: string,
  checks: Checks<S>,
  current: T,
  options: object,
): T {
  const changed = { ...current }
  for (const key in checks) {
    const value = (options as Record<string, unknown>)[key]
    if (value === undefined) continue
    Object.assign(changed, { [key]: checks[key](`${key} of ${owner}`, value, current[key]) })
  }
  return changed
}

function changeFamily(current: FamilyDescriptor, options: FamilyOptions): FamilyDescriptor {
  const owner = `family ${show(current.name)}`
  checkKeys(`the options of ${owner}`, options, Object.keys(FAMILY_CHECKS))
  const family = change(owner, FAMILY_CHECKS, current, options)
  if (family.minVersions > family.versions) {
    throw invalid(
      `minVersions of ${owner} is ${family.minVersions}, above its ${family.versions} versions`,
    )
  }
  return family
}

export function unknownFamily(table: TableDescriptor, name: string): InputError {
  const known = table.families.map((family) => family.name).join(', ')
  const message = `Column family ${show(name)} does not exist in table ${table.name}, which has: ${known}`
  return new InputError('UNKNOWN_FAMILY', message)
}

export function newTable(
  name: string,
  options: TableOptions,
  newId: () => number,
): TableDescriptor {
  checkKeys('the options of a table', options, ['families', 'splits', ...Object.keys(TABLE_CHECKS)])
  const { splits: _splits, ...changes } = options
  const empty = { ...TABLE_DEFAULTS, id: newId(), name, enabled: true, families: [] }
  return alteredTable(empty, changes, newId)
}

/** What makes a table with the same schema. */
export function optionsOf(table: TableDescriptor): TableOptions {
  const { durability, readOnly, splitSizeBytes = null, flushSizeBytes = null, attributes } = table
  const families = Object.fromEntries(
    table.families.map(({ id: _id, name, ...family }) => [name, family]),
  )
  return { durability, readOnly, splitSizeBytes, flushSizeBytes, attributes, families }
}

export function alteredTable(
  table: TableDescriptor,
  changes: TableChanges,
  newId: () => number,
): TableDescriptor {
  checkKeys('the changes to a table', changes, [
    'families',
    'ifStill',
    ...Object.keys(TABLE_CHECKS),
  ])
  // As JSON, a descriptor is the same whether or not it has crossed a socket.
  if (changes.ifStill !== undefined && JSON.stringify(changes.ifStill) !== JSON.stringify(table))
    throw new StateError('TABLE_CHANGED', `Table ${table.name} was changed meanwhile`)
  checkRecord('families', changes.families ?? {})
  const families = new Map(table.families.map((family) => [family.name, family]))
  for (const [name, options] of Object.entries(changes.families ?? {})) {
    const current = families.get(checkFamilyName(name))
    if (options === null) {
      if (!families.delete(name)) throw unknownFamily(table, name)
      continue
    }
    const family = changeFamily(current ?? { ...FAMILY_DEFAULTS, id: newId(), name }, options)
    if (current && current.newVersionBehavior !== family.newVersionBehavior) {
      throw invalid(`newVersionBehavior of family ${show(name)} was fixed when it was created`)
    }
    families.set(name, family)
  }
  if (families.size === 0) throw invalid('Table must have at least one column family')
  if (families.size > MAX_FAMILIES) {
    throw new InputError('LIMIT_EXCEEDED', `A table has at most ${MAX_FAMILIES} families`)
  }
  return {
    ...change(`table ${table.name}`, TABLE_CHECKS, table, changes),
    families: [...families.values()].sort((a, b) => compareNames(a.name, b.name)),
  }
}

export function checkRowLength(what: string, length: number): void {
  if (length === 0) throw invalid(`${what} must not be empty`)
  if (length > MAX_ROW_KEY_BYTES) {
    const message = `${what} is ${length} bytes long; the limit is ${MAX_ROW_KEY_BYTES}`
    throw new InputError('LIMIT_EXCEEDED', message)
  }
}

export function checkRow(what: string, value: unknown): Uint8Array {
  const row = checkBytes(what, value)
  checkRowLength(what, row.length)
  return row
}

/** Returns them sorted. */
export function checkSplits(splits: TableOptions['splits'] = []): Uint8Array[] {
  checkList('splits', splits)
  if (splits.length >= MAX_REGIONS_AT_CREATION) {
    throw new InputError(
      'LIMIT_EXCEEDED',
      `A table starts with at most ${MAX_REGIONS_AT_CREATION} regions`,
    )
  }
  const rows = Array.from(splits, (split) => checkRow('A split key', split))
  rows.sort((a, b) => Buffer.compare(a, b))
  const twice = rows.find((row, i) => i > 0 && Buffer.compare(row, rows[i - 1]!) === 0)
  if (twice) throw invalid(`The split key '${printable(twice)}' is given twice`)
  return rows
}
