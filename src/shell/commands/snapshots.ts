import type { SnapshotDescriptor } from '../../model/descriptors.js'
import { asBoolean, asInteger, refused } from '../options.js'
import { rubyTime } from '../output/times.js'
import { fromText, toText } from '../ruby/byte-string.js'
import { stringOf, type Value } from '../ruby/values.js'
import type { Call } from './call.js'
import type { Command } from './command.js'

const SNAPSHOT_OPTIONS = ['SKIP_FLUSH', 'TTL']

/** Prints those that match the next arguments: a pattern for tables, if asked, and one for names. */
async function printMatching(call: Call, byTable: boolean): Promise<SnapshotDescriptor[]> {
  const tableMatches = byTable ? await call.pattern() : () => true
  const nameMatches = await call.pattern()
  const snapshots = (await call.db.listSnapshots(call.abortable))
    .filter(({ name, table }) => tableMatches(table) && nameMatches(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
  call.out.header('SNAPSHOT', 'TABLE + CREATION TIME')
  for (const { name, table, createdAtMs } of snapshots) {
    call.out.columns(name, `${table} (${rubyTime(createdAtMs)})`)
    call.out.data({ name, table, createdAtMs })
  }
  return snapshots
}

async function listMatching(call: Call, byTable: boolean): Promise<Value> {
  const snapshots = await printMatching(call, byTable)
  call.footer(snapshots.length)
  return snapshots.map(({ name }) => fromText(name))
}

async function deleteMatching(call: Call, byTable: boolean): Promise<void> {
  const { out, session } = call
  const pattern = toText(stringOf(call.args.peek()!))
  const snapshots = await printMatching(call, byTable)
  if (snapshots.length === 0) return out.line(`No snapshots matched the regex ${pattern}`)
  if (!(await session.confirm(`Delete the above ${snapshots.length} snapshots (y/n)?`))) return
  for (const { name } of snapshots) {
    await call.db.deleteSnapshot(name, call.abortable)
    if (byTable) out.line(`Successfully deleted snapshot: ${name}\n`)
  }
  if (!byTable) out.line(`${snapshots.length} snapshots successfully deleted.`)
}

export const SNAPSHOT_COMMANDS: Command[] = [
  {
    name: 'snapshot',
    usage: 'TABLE, NEW_SNAPSHOT, [OPTIONS]',
    summary: 'Records a table as it is now, copying no data. It always holds the latest writes.',
    examples: ["snapshot 'people', 'monday'"],
    options: ['SKIP_FLUSH'],
    async run(call) {
      const [table, name] = [call.tableName(), call.snapshot()]
      const options = call.options(SNAPSHOT_OPTIONS)
      options.get('SKIP_FLUSH', asBoolean)
      if ((options.get('TTL', asInteger) ?? 0n) > 0n) {
        throw refused('TTL', 'a snapshot stays until it is deleted')
      }
      await call.db.createSnapshot(table, name, call.abortable)
    },
  },
  {
    name: 'list_snapshots',
    usage: '[PATTERN]',
    summary: 'Lists and returns the snapshots, or those whose whole names match.',
    examples: ['list_snapshots', "list_snapshots 'mon.*'"],
    run: (call) => listMatching(call, false),
  },
  {
    name: 'list_table_snapshots',
    usage: 'PATTERN_OF_TABLES, [PATTERN]',
    summary: 'Lists and returns the snapshots of the tables that match.',
    examples: ["list_table_snapshots 'people'"],
    run: (call) => listMatching(call, true),
  },
  {
    name: 'clone_snapshot',
    usage: 'SNAPSHOT, NEW_TABLE, [OPTIONS]',
    summary: 'Makes a new table from a snapshot, copying no data.',
    examples: ["clone_snapshot 'monday', 'people_on_monday'"],
    async run(call) {
      const [name, table] = [call.snapshot(), call.tableName()]
      call.options([])
      await call.db.cloneSnapshot(name, table, call.abortable)
    },
  },
  {
    name: 'restore_snapshot',
    usage: 'SNAPSHOT, [OPTIONS]',
    summary: "Returns a snapshot's table to what it was. The table must be disabled, or gone.",
    examples: ["disable 'people'; restore_snapshot 'monday'; enable 'people'"],
    async run(call) {
      const name = call.snapshot()
      call.options([])
      const snapshot = (await call.db.listSnapshots(call.abortable)).find(
        (known) => known.name === name,
      )
      if (snapshot) call.tables.push(snapshot.table)
      await call.db.restoreSnapshot(name, call.abortable)
    },
  },
  {
    name: 'delete_snapshot',
    usage: 'SNAPSHOT',
    summary: 'Removes a snapshot. Tables that were cloned from it stay.',
    examples: ["delete_snapshot 'monday'"],
    run: (call) => call.db.deleteSnapshot(call.snapshot(), call.abortable),
  },
  {
    name: 'delete_all_snapshot',
    usage: 'PATTERN',
    summary: 'Removes the snapshots that match, once you answer y.',
    examples: ["delete_all_snapshot 'test_.*'"],
    run: (call) => deleteMatching(call, false),
  },
  {
    name: 'delete_table_snapshots',
    usage: 'PATTERN_OF_TABLES, [PATTERN]',
    summary: 'Removes the snapshots of the tables that match, once you answer y.',
    examples: ["delete_table_snapshots 'test_.*'"],
    run: (call) => deleteMatching(call, true),
  },
]
