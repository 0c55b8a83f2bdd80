import { ALL_TABLES_COMMANDS } from './all-tables.js'
import { BALANCING_COMMANDS } from './balancing.js'
import type { Command } from './command.js'
import { DELETE_COMMANDS } from './deletes.js'
import { GENERAL_COMMANDS } from './general.js'
import { MAINTENANCE_COMMANDS } from './maintenance.js'
import { NAMESPACE_COMMANDS } from './namespaces.js'
import { READ_COMMANDS } from './reads.js'
import { REGION_COMMANDS } from './regions.js'
import { SCHEMA_COMMANDS } from './schema.js'
import { SNAPSHOT_COMMANDS } from './snapshots.js'
import { TABLE_COMMANDS } from './tables.js'
import { WRITE_COMMANDS } from './writes.js'

export const GROUPS: ReadonlyMap<string, readonly Command[]> = new Map([
  ['general', GENERAL_COMMANDS],
  ['ddl', [...SCHEMA_COMMANDS, ...TABLE_COMMANDS, ...ALL_TABLES_COMMANDS, ...REGION_COMMANDS]],
  ['dml', [...WRITE_COMMANDS, ...READ_COMMANDS, ...DELETE_COMMANDS]],
  ['namespace', NAMESPACE_COMMANDS],
  ['snapshots', SNAPSHOT_COMMANDS],
  ['tools', [...MAINTENANCE_COMMANDS, ...BALANCING_COMMANDS]],
])

const byName = new Map([...GROUPS.values()].flat().map((command) => [command.name, command]))

export const COMMANDS: ReadonlyMap<string, Command> = byName.set('desc', byName.get('describe')!)
