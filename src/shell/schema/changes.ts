import type { TableDescriptor } from '../../model/descriptors.js'
import type { FamilyOptions, TableChanges, TableOptions } from '../../model/table-options.js'
import type { Dialect } from '../dialect.js'
import { asList, asText, Options } from '../options.js'
import { mustBe } from '../ruby/arguments.js'
import { flatten } from '../ruby/collections.js'
import { ScriptError } from '../ruby/errors.js'
import { RubyHash, stringOf, type Value } from '../ruby/values.js'
import { FAMILY_KEYS, readFamily } from './family-options.js'
import { readSplits, SPLIT_KEYS } from './splits.js'
import { readTableSettings, TABLE_KEYS, UNSET_SETTINGS } from './table-settings.js'

/* Reads the arguments of `create` and `alter`: families, and hashes of the table's own options. */

export const CREATE_KEYS = [...TABLE_KEYS, ...SPLIT_KEYS]

/** A name alone stands for `{NAME => name}`. Keys are made strings. */
function specsOf(values: Value[]): RubyHash[] {
  return flatten(values)
    .filter((value) => value !== null)
    .map((value) => {
      if (typeof value === 'string') return new RubyHash([['NAME', value]])
      if (!(value instanceof RubyHash)) throw mustBe('A family', 'a name or a hash', value)
      return new RubyHash(value.entries().map(([key, item]) => [stringOf(key), item]))
    })
}

/** HBase ignores an option that is in the wrong hash. */
function isFamily(spec: RubyHash): boolean {
  const hasName = spec.get('NAME') !== undefined
  const [own, others] = hasName ? [FAMILY_KEYS, CREATE_KEYS] : [CREATE_KEYS, FAMILY_KEYS]
  const misplaced = others.find((key) => spec.get(key) !== undefined && !own.includes(key))
  if (misplaced === undefined) return hasName
  throw new ScriptError(
    hasName
      ? `${misplaced} is an option of the table, so it goes in a hash without NAME`
      : `${misplaced} is an option of a family: write {NAME => 'family', ${misplaced} => ...}`,
  )
}

export async function readNewTable(values: Value[], dialect: Dialect): Promise<TableOptions> {
  const families = new Map<string, FamilyOptions>()
  let settings: TableChanges = { attributes: dialect.newTableAttributes }
  let splits: Uint8Array[] | undefined
  for (const spec of specsOf(values)) {
    if (isFamily(spec)) {
      const [name, options] = readFamily(spec)
      families.set(name, { ...dialect.newFamily, ...families.get(name), ...options })
      continue
    }
    const options = new Options('a table', spec, CREATE_KEYS)
    settings = readTableSettings(options, settings)
    splits = (await readSplits(options)) ?? splits
  }
  return { ...settings, families: Object.fromEntries(families), splits }
}

function namesIn(spec: RubyHash, method: string): string[] {
  const options = new Options(`METHOD => '${method}'`, spec, ['METHOD', 'NAME', 'delete'])
  const names = options.either('NAME', 'delete', asList)
  if (!names) throw new ScriptError(`NAME parameter missing for ${method} method`)
  return names.map((name) => asText('NAME', name))
}

function unset(name: string, table: TableDescriptor, settings: TableChanges): TableChanges {
  if (UNSET_SETTINGS.has(name)) return { ...settings, ...UNSET_SETTINGS.get(name) }
  if (!Object.hasOwn(table.attributes, name)) {
    throw new ScriptError(`Could not find attribute: ${name}`)
  }
  return { ...settings, attributes: { ...settings.attributes, [name]: null } }
}

export function readChanges(
  values: Value[],
  table: TableDescriptor,
  dialect: Dialect,
): TableChanges {
  const families = new Map<string, FamilyOptions | null>()
  let settings: TableChanges = {}
  for (const spec of specsOf(values)) {
    const method = spec.get('delete') === undefined ? stringOf(spec.get('METHOD') ?? '') : 'delete'
    if (method === 'delete') {
      for (const name of namesIn(spec, method)) families.set(name, null)
    } else if (method === 'table_att_unset' || method === 'table_conf_unset') {
      for (const name of namesIn(spec, method)) settings = unset(name, table, settings)
    } else if (method !== '' && method !== 'table_att') {
      throw new ScriptError(`Unknown method: ${method}`)
    } else if (isFamily(spec)) {
      const [name, options] = readFamily(spec)
      const earlier = families.get(name)
      if (earlier === null) {
        throw new ScriptError(`Delete family ${name} and add it again in two commands`)
      }
      const isNew = !table.families.some((family) => family.name === name)
      const attributes = { ...earlier?.attributes, ...options.attributes }
      families.set(name, { ...(isNew && dialect.newFamily), ...earlier, ...options, attributes })
    } else {
      settings = readTableSettings(new Options('a table', spec, TABLE_KEYS), settings)
    }
  }
  return { ...settings, families: Object.fromEntries(families) }
}
