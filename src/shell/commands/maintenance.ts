import type { Table } from '../../client/table.js'
import { unknownFamily } from '../../model/table-options.js'
import { oneOf } from '../options.js'
import { flatten } from '../ruby/collections.js'
import { ScriptError } from '../ruby/errors.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { allRegions, findRegion, looksLikeRegion } from './region-names.js'

/** A table, or one region of it. A table whose name is a number comes before the region. */
async function target(call: Call): Promise<[table: Table, region: number | undefined]> {
  const value = call.args.any()
  const isTable =
    !looksLikeRegion(value) ||
    (typeof value === 'string' && (await call.db.listTables(call.abortable)).includes(value))
  if (isTable) return [call.db.table(call.tableName(value)), undefined]
  const { table, region } = findRegion(await allRegions(call), value)
  return [call.db.table(call.tableName(Buffer.from(table).toString('latin1'))), region.id]
}

async function familyOf(call: Call, table: Table): Promise<string | undefined> {
  const value = call.args.optional() ?? null
  if (value === null) return undefined
  const family = call.family(value)
  const descriptor = await call.db.describeTable(table.name, call.abortable)
  if (descriptor.families.some(({ name }) => name === family)) return family
  throw unknownFamily(descriptor, family)
}

const flush: Command = {
  name: 'flush',
  usage: 'TABLE_OR_REGION, [FAMILY]',
  summary: 'Writes what is in memory to HFiles, and waits. All families are flushed together.',
  examples: ["flush 'people'"],
  async run(call) {
    const [table, region] = await target(call)
    await familyOf(call, table)
    await table.flush({ region, ...call.abortable })
  },
}

function compaction(name: string, major: boolean, summary: string): Command {
  return {
    name,
    usage: 'TABLE_OR_REGION, [FAMILY], [KIND]',
    summary,
    examples: [`${name} 'people'`, `${name} 'people', 'info'`],
    async run(call) {
      const [table, region] = await target(call)
      const family = await familyOf(call, table)
      oneOf('NORMAL', 'MOB')('KIND', call.args.optional() ?? 'NORMAL')
      await table.compact({ major, family, region, ...call.abortable })
    },
  }
}

const split: Command = {
  name: 'split',
  usage: 'TABLE_OR_REGION, [ROW]',
  summary: 'Starts a new region at ROW, or else halves each region, and waits.',
  examples: ["split 'people', 'm'", "split 'people'"],
  async run(call) {
    const [table, region] = await target(call)
    await table.split(call.args.left > 0 ? call.row() : undefined, { region, ...call.abortable })
  },
}

const mergeRegion: Command = {
  name: 'merge_region',
  usage: 'REGION...',
  summary: 'Joins adjacent regions, given by their names or ids, and waits.',
  examples: ["merge_region '12', '13'", "merge_region ['people,,12', 'people,m,13']"],
  async run(call) {
    const { args, db } = call
    // HBase's last argument forces a merge of regions that are not adjacent.
    const names = flatten(args.rest()).filter((value) => typeof value !== 'boolean')
    if (names.length < 2) throw new ScriptError('Must pass at least 2 regions to merge')
    const all = await allRegions(call)
    const regions = names.map((name) => findRegion(all, name))
    await db.table(regions[0]!.table).merge(
      regions.map(({ region }) => region.id),
      call.abortable,
    )
  },
}

const compactionState: Command = {
  name: 'compaction_state',
  usage: 'TABLE',
  summary: 'Shows whether a table is being compacted: NONE, MINOR, MAJOR or MAJOR_AND_MINOR.',
  examples: ["compaction_state 'people'"],
  async run(call) {
    const regions = await call.table().regions(call.abortable)
    const running = ['major', 'minor'].filter((kind) => regions.some((r) => r.compaction === kind))
    const state = running.join('_and_').toUpperCase() || 'NONE'
    call.out.result(state)
    return state
  },
}

export const MAINTENANCE_COMMANDS = [
  flush,
  compaction('compact', false, 'Merges HFiles, and waits.'),
  compaction(
    'major_compact',
    true,
    'Rewrites all HFiles, which frees what is deleted or expired, and waits.',
  ),
  split,
  mergeRegion,
  compactionState,
]
