import type { Column, Deletion } from '../../client/options.js'
import type { Table } from '../../client/table.js'
import { asBytes, asHash, integerFrom } from '../options.js'
import { mustBe } from '../ruby/arguments.js'
import { toBytes } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { RubyHash } from '../ruby/values.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { asTimestamp, beforeOptions } from './writes.js'

const PREFIX_OPTIONS = ['ROWPREFIXFILTER', 'CACHE']

/** Nil is refused: a lookup that found nothing must not widen a delete to all versions. */
function readTimestamp(call: Call): bigint | undefined {
  const given = beforeOptions(call)
  call.options(['ATTRIBUTES']).get('ATTRIBUTES', asHash)
  call.args.end()
  return given === undefined ? undefined : asTimestamp(given)
}

/** Reads a row, or a hash with a prefix, and returns what deletes from those rows. */
function readRows(call: Call, table: Table): (deletion: Deletion) => Promise<void> {
  if (!(call.args.peek() instanceof RubyHash)) {
    const row = call.row()
    return (deletion) => table.delete(row, { ...deletion, ...call.abortable })
  }
  const options = call.options(PREFIX_OPTIONS)
  options.get('CACHE', integerFrom(1))
  const prefix = options.get('ROWPREFIXFILTER', asBytes)
  if (!prefix) {
    throw new ScriptError('ROWPREFIXFILTER is missing or empty; truncate empties a table')
  }
  return async (deletion) => {
    const scan = table.scan({
      prefix: toBytes(prefix),
      keysOnly: true,
      ...call.abortable,
    })
    for await (const rows of scan.batches()) {
      await table.deleteMany(
        rows.map(({ key }) => ({ row: key, ...deletion })),
        call.abortable,
      )
    }
  }
}

/** A bare family stands for its empty qualifier, as it does in a put. */
function oneColumn(column: Column): Column[] {
  return [typeof column === 'string' ? { family: column, qualifier: '' } : column]
}

async function deleteOneVersion(call: Call): Promise<void> {
  const deleteRows = readRows(call, call.table())
  const [column, version] = [call.column(), readTimestamp(call)]
  if (version !== undefined) return deleteRows({ columns: [column], version })
  return deleteRows({ columns: oneColumn(column), version: 'latest' })
}

const deleteCommand: Command = {
  name: 'delete',
  usage: 'TABLE, ROW, COLUMN, [TIMESTAMP], [OPTIONS]',
  summary:
    'Deletes a cell: all of its versions, or those up to TIMESTAMP. With --hbase2 it deletes ' +
    'one version, as delete_version does.',
  examples: [
    "delete 'people', 'ann', 'info:city'",
    "delete 'people', 'ann', 'info:city', 1700000000000",
  ],
  async run(call) {
    if (call.dialect.deletesOneVersion) return deleteOneVersion(call)
    const deleteRows = readRows(call, call.table())
    const [columns, upTo] = [oneColumn(call.column()), readTimestamp(call)]
    await deleteRows({ columns, ...(upTo !== undefined && { upTo }) })
  },
}

const deleteVersion: Command = {
  name: 'delete_version',
  usage: 'TABLE, ROW, COLUMN, [TIMESTAMP], [OPTIONS]',
  summary:
    'Deletes one version of a cell: the newest, or the one at TIMESTAMP. Given a family and a ' +
    'TIMESTAMP, it deletes that version of every column in the family.',
  examples: ["delete_version 'people', 'ann', 'info:city', 1700000000000"],
  run: deleteOneVersion,
}

const deleteAll: Command = {
  name: 'deleteall',
  usage: 'TABLE, ROW, [COLUMN], [TIMESTAMP], [OPTIONS]',
  summary:
    'Deletes a row, or a family or column of it: all versions, or those up to TIMESTAMP. ' +
    'ROWPREFIXFILTER in place of the row does so for every row with that prefix.',
  examples: [
    "deleteall 'people', 'ann'",
    "deleteall 'people', 'ann', 'info'",
    "deleteall 'people', 'ann', '', 1700000000000",
    "deleteall 'people', {ROWPREFIXFILTER => 'test-'}",
  ],
  options: PREFIX_OPTIONS,
  async run(call) {
    const deleteRows = readRows(call, call.table())
    const given = beforeOptions(call)
    if (given === null && call.args.left === 0) throw mustBe('A column', 'a string', given)
    const name = given ?? ''
    const columns = name === '' ? undefined : [call.column(name)]
    const upTo = readTimestamp(call)
    await deleteRows({ ...(columns && { columns }), ...(upTo !== undefined && { upTo }) })
  },
}

function truncation(name: string, keepSplits: boolean): Command {
  return {
    name,
    usage: 'TABLE',
    summary: `Removes all rows of a table. It keeps its families${keepSplits ? ' and' : ', not'} its splits.`,
    examples: [`${name} 'people'`],
    async run(call) {
      const { db, out } = call
      const table = call.tableName()
      out.line(`Truncating '${table}' table (it may take a while):`)
      // The store does both in one step, so a crash cannot leave the table disabled.
      if ((await db.describeTable(table, call.abortable)).enabled) out.line('Disabling table...')
      out.line('Truncating table...')
      await db.truncateTable(table, { keepSplits, ...call.abortable })
    },
  }
}

export const DELETE_COMMANDS = [
  deleteCommand,
  deleteVersion,
  deleteAll,
  truncation('truncate', false),
  truncation('truncate_preserve', true),
]
