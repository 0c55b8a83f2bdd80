import { SOLE_SERVER, type StoreStatus } from '../../rpc/services.js'
import { oneOf, refused } from '../options.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { describeAllRegions, type DescribedRegion, regionName } from './region-names.js'

const UNAVAILABLE_IN_SUMMARY = 10

function showFigures(figures: Record<string, number | undefined>): string {
  return Object.entries(figures)
    .map(([name, figure]) => `${name}=${figure}`)
    .join(', ')
}

function hasMaster({ master, servers }: StoreStatus): boolean {
  return master !== undefined || servers.some(({ address }) => address === SOLE_SERVER)
}

function summarize(store: StoreStatus): string {
  const { servers, standbys } = store
  const backups = `${standbys.length} backup masters`
  if (!hasMaster(store)) return `0 active masters, ${backups}. Only a master can list the servers.`
  const regionCount = servers.reduce((sum, server) => sum + server.regionCount, 0)
  const load = (regionCount / Math.max(servers.length, 1)).toFixed(4)
  return `1 active master, ${backups}, ${servers.length} servers, ${store.dead.length} dead, ${load} average load`
}

function printUnavailable({ out }: Call, { unavailable }: StoreStatus, limit: number): void {
  if (unavailable.length === 0) return
  out.line(`${unavailable.length} regions unavailable`)
  for (const { table, region, waitingFor } of unavailable.slice(0, limit)) {
    out.line(`    Region ${region} of ${table} is waiting for ${waitingFor}`)
  }
  if (unavailable.length > limit) out.line("    status 'detailed' lists the rest")
}

function showRegionFigures(region: DescribedRegion): string {
  if (region.fileCount === undefined) return 'no figures, since not all of the table answers'
  const { memstoreBytes, fileCount, fileBytes, readCount, writeCount } = region
  return showFigures({ memstoreBytes, fileCount, fileBytes, readCount, writeCount })
}

async function printServers(call: Call, store: StoreStatus, withRegions: boolean): Promise<void> {
  const { out, dialect } = call
  const regions = withRegions ? await describeAllRegions(call) : []
  out.line(`${store.servers.length} live servers`)
  for (const { id, address, isDraining, ...figures } of store.servers) {
    const name = address === SOLE_SERVER ? address : `${address} ${id}`
    out.line(`    ${name}${isDraining ? ' (draining)' : ''}\n        ${showFigures(figures)}`)
    for (const { table, region } of regions.filter((entry) => entry.region.server === address)) {
      out.line(
        `        ${regionName(table, region, dialect)}\n            ${showRegionFigures(region)}`,
      )
    }
  }
}

export const status: Command = {
  name: 'status',
  usage: '[DETAIL]',
  summary:
    'Shows the masters, the servers and their load, and what any unavailable region is waiting ' +
    "for. DETAIL is 'summary', 'simple' or 'detailed'.",
  examples: ['status', "status 'detailed'"],
  hasNoFooter: true,
  async run(call) {
    const given = call.args.optional() ?? 'summary'
    if (given === 'replication') throw refused("status 'replication'", 'Windrow does not replicate')
    const detail = oneOf('SUMMARY', 'SIMPLE', 'DETAILED')('DETAIL', given)
    const store = await call.db.status(call.abortable)
    call.out.result(summarize(store), store)
    printUnavailable(call, store, detail === 'DETAILED' ? Infinity : UNAVAILABLE_IN_SUMMARY)
    if (detail === 'SUMMARY' || call.out.isJson) return
    if (store.master !== undefined) call.out.line(`active master: ${store.master}`)
    for (const url of store.standbys) call.out.line(`backup master: ${url}`)
    if (hasMaster(store)) await printServers(call, store, detail === 'DETAILED')
  },
}
