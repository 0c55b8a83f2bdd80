import { asBoolean } from '../options.js'
import { CREATE_KEYS, readChanges, readNewTable } from '../schema/changes.js'
import { describeFamily, describeSettings, showDescription } from '../schema/describe.js'
import { FAMILY_KEYS } from '../schema/family-options.js'
import { TABLE_KEYS } from '../schema/table-settings.js'
import type { Call } from './call.js'
import type { Command } from './command.js'

export function doesNotExist(table: string): string {
  return `Table ${table} does not exist.`
}

function cannotFind(table: string): string {
  return `Can't find a table: ${table}`
}

const create: Command = {
  name: 'create',
  usage: 'TABLE, [FAMILY...], [OPTIONS]',
  summary:
    'Creates a table, and returns a reference to it. A family is a name, or a hash with NAME and ' +
    "its options. A hash without NAME holds the table's options.",
  examples: [
    "create 'people', 'info'",
    "create 'pages', {NAME => 'html', VERSIONS => 5, COMPRESSION => 'LZ4'}, 'links'",
    "create 'events', {NAME => 'e', TTL => 86400}, SPLITS => ['g', 'p']",
    "create 'hashes', 'f', {NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'}",
  ],
  options: [...FAMILY_KEYS, ...CREATE_KEYS],
  async run(call) {
    const name = call.tableName()
    await call.db.createTable(
      name,
      await readNewTable(call.args.rest(), call.dialect),
      call.abortable,
    )
    call.out.line(`Created table ${name}`)
    return call.referenceTo(name)
  },
}

async function applyChanges(call: Call): Promise<string> {
  const table = await call.db.describeTable(call.tableName(), call.abortable)
  const changes = readChanges(call.args.rest(), table, call.dialect)
  call.families.push(...Object.keys(changes.families!).filter((f) => !changes.families![f]))
  await call.db.alterTable(table.name, changes, call.abortable)
  return table.name
}

async function printProgress(call: Call, name: string): Promise<void> {
  const { db, out } = call
  const count = (await db.describeTable(name, call.abortable)).enabled
    ? (await db.table(name).regions(call.abortable)).length
    : 0
  out.line(count > 0 ? `${count}/${count} regions updated.` : 'All regions updated.')
  out.line('Done.')
}

const alter: Command = {
  name: 'alter',
  usage: 'TABLE, FAMILY..., [OPTIONS]',
  summary: "Adds, changes or removes families, or changes the table's options. It stays online.",
  examples: [
    "alter 'people', NAME => 'info', VERSIONS => 5",
    "alter 'people', 'notes'",
    "alter 'people', 'delete' => 'notes'",
    "alter 'people', MAX_FILESIZE => '1GB'",
    "alter 'people', METHOD => 'table_att_unset', NAME => 'MAX_FILESIZE'",
  ],
  options: [...FAMILY_KEYS, ...TABLE_KEYS],
  noSuchTable: cannotFind,
  async run(call) {
    const name = await applyChanges(call)
    call.out.line('Updating all regions with the new schema...')
    await printProgress(call, name)
  },
}

const alterAsync: Command = {
  ...alter,
  name: 'alter_async',
  summary: 'Like alter, without the report.',
  examples: ["alter_async 'people', NAME => 'info', VERSIONS => 5"],
  async run(call) {
    await applyChanges(call)
  },
}

const alterStatus: Command = {
  name: 'alter_status',
  usage: 'TABLE',
  summary: 'Shows how many regions have the current schema. After an alter, all do.',
  examples: ["alter_status 'people'"],
  noSuchTable: cannotFind,
  run: (call) => printProgress(call, call.tableName()),
}

const describe: Command = {
  name: 'describe',
  usage: 'TABLE',
  summary: 'Shows the options of a table and its families. Also called desc.',
  examples: ["describe 'people'"],
  noSuchTable: doesNotExist,
  async run(call) {
    const { out, dialect } = call
    const table = await call.db.describeTable(call.tableName(), call.abortable)
    const { name, enabled } = table
    const settings = describeSettings(table)
    const families = table.families.map((family) => describeFamily(family, dialect))
    const hasSettings = Object.keys(settings).length > 0
    out.line(`Table ${name} is ${enabled ? 'ENABLED' : 'DISABLED'}`)
    out.line(hasSettings ? `${name}, {TABLE_ATTRIBUTES => ${showDescription(settings)}}` : name)
    out.line('COLUMN FAMILIES DESCRIPTION')
    for (const family of families) out.line(`${showDescription(family)}\n`)
    out.data({ name, enabled, settings, families })
    call.footer(families.length)
    if (dialect.printsLikeHBase2) out.line('Quota is disabled')
  },
}

const cloneTableSchema: Command = {
  name: 'clone_table_schema',
  usage: 'TABLE, NEW_TABLE, [KEEP_SPLITS]',
  summary: 'Creates an empty table like another, split alike unless KEEP_SPLITS is false.',
  examples: ["clone_table_schema 'people', 'staff'"],
  async run(call) {
    const [source, name] = [call.table(), call.tableName()]
    const keepsSplits = asBoolean('KEEP_SPLITS', call.args.optional() ?? true)
    const table = await call.db.describeTable(source.name, call.abortable)
    const { id: _id, name: _name, enabled: _enabled, families, ...settings } = table
    const regions = keepsSplits ? await source.regions(call.abortable) : []
    await call.db.createTable(
      name,
      {
        ...settings,
        families: Object.fromEntries(families.map(({ id: _id, name, ...rest }) => [name, rest])),
        splits: regions.slice(1).map(({ startRow }) => startRow),
      },
      call.abortable,
    )
  },
}

export const SCHEMA_COMMANDS = [create, alter, alterAsync, alterStatus, describe, cloneTableSchema]
