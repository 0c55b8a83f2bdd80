import { userInfo } from 'node:os'
import { oneOf, refused } from '../options.js'
import type { Command } from './command.js'
import { allRegions, regionName } from './region-names.js'

export const TABLE_HELP = `create and get_table return a reference to a table. Every command whose first argument is a
table is a method of it:

  t = get_table 'people'
  t.put 'ann', 'info:city', 'Oslo'
  t.scan LIMIT => 10
  t.describe`

const status: Command = {
  name: 'status',
  usage: '[DETAIL]',
  summary: "Shows the servers and their load. DETAIL is 'summary', 'simple' or 'detailed'.",
  examples: ['status', "status 'detailed'"],
  hasNoFooter: true,
  async run({ args, db, out, dialect }) {
    const given = args.optional() ?? 'summary'
    if (given === 'replication') throw refused("status 'replication'", 'Windrow does not replicate')
    const detail = oneOf('SUMMARY', 'SIMPLE', 'DETAILED')('DETAIL', given)
    const store = await db.status()
    const { servers } = store
    const regionCount = servers.reduce((sum, server) => sum + server.regionCount, 0)
    const load = (regionCount / servers.length).toFixed(4)
    const masters = '1 active master, 0 backup masters'
    out.result(`${masters}, ${servers.length} servers, 0 dead, ${load} average load`, store)
    if (detail === 'SUMMARY') return
    const regions = detail === 'DETAILED' ? await allRegions(db) : []
    out.line(`${servers.length} live servers`)
    for (const { id: _id, address, isDraining: _isDraining, ...figures } of servers) {
      out.line(`    ${address}\n        ${showFigures(figures)}`)
      for (const { table, region } of regions.filter((entry) => entry.region.server === address)) {
        const { memstoreBytes, fileCount, fileBytes, readCount, writeCount } = region
        const sizes = showFigures({ memstoreBytes, fileCount, fileBytes, readCount, writeCount })
        out.line(`        ${regionName(table, region, dialect)}\n            ${sizes}`)
      }
    }
  },
}

function showFigures(figures: Record<string, number>): string {
  return Object.entries(figures)
    .map(([name, figure]) => `${name}=${figure}`)
    .join(', ')
}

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
    const busy = (await allRegions(call.db)).filter(({ region }) => region.compaction !== 'none')
    const tasks = busy.map(
      ({ table, region }) =>
        `${region.compaction} compaction of ${regionName(table, region, call.dialect)}`,
    )
    call.list('TASK', tasks)
  },
}

export const GENERAL_COMMANDS = [status, version, whoami, tableHelp, processlist]
