import { userInfo } from 'node:os'
import { oneOf } from '../options.js'
import type { Command } from './command.js'
import { describeAllRegions, regionName } from './region-names.js'
import { status } from './status.js'

export const TABLE_HELP = `create and get_table return a reference to a table. Every command whose first argument is a
table is a method of it:

  t = get_table 'people'
  t.put 'ann', 'info:city', 'Oslo'
  t.scan LIMIT => 10
  t.describe`

const version: Command = {
  name: 'version',
  usage: '',
  summary: "Shows Windrow's version.",
  examples: ['version'],
  hasNoFooter: true,
  async run({ out, session }) {
    out.result(`Windrow ${session.version}`, session.version)
  },
}

const whoami: Command = {
  name: 'whoami',
  usage: '',
  summary: 'Shows the user that the shell runs as.',
  examples: ['whoami'],
  hasNoFooter: true,
  async run({ out }) {
    const { username } = userInfo()
    out.result(`${username} (auth:SIMPLE)`, username)
  },
}

const tableHelp: Command = {
  name: 'table_help',
  usage: '',
  summary: 'Explains references to tables.',
  examples: ['table_help'],
  hasNoFooter: true,
  async run({ out }) {
    out.result(TABLE_HELP)
  },
}

const processlist: Command = {
  name: 'processlist',
  usage: '[KIND]',
  summary: 'Lists the compactions that are running.',
  examples: ['processlist'],
  async run(call) {
    oneOf('ALL', 'GENERAL', 'HANDLER', 'RPC', 'OPERATION')('KIND', call.args.optional() ?? 'all')
    const busy = (await describeAllRegions(call)).filter(
      ({ region }) => (region.compaction ?? 'none') !== 'none',
    )
    const tasks = busy.map(
      ({ table, region }) =>
        `${region.compaction} compaction of ${regionName(table, region, call.dialect)}`,
    )
    call.list('TASK', tasks)
  },
}

export const GENERAL_COMMANDS = [status, version, whoami, tableHelp, processlist]
