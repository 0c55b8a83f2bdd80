import { hasCode } from '../../model/errors.js'
import { SOLE_SERVER, type StoreStatus } from '../../rpc/services.js'
import { oneOf, refused } from '../options.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { regionName, type RegionOfTable } from './region-names.js'

/** A status is wanted most when a server does not answer. */
const FIGURES_WAIT_MS = 3000
const UNAVAILABLE_IN_SUMMARY = 10

function showFigures(figures: Record<string, number>): string {
  return Object.entries(figures)
    .map(([name, figure]) => `${name}=${figure}`)
    .join(', ')
}

function hasMaster({ master, servers }: StoreStatus): boolean {
  return master !== undefined || servers.some(({ address }) => address === SOLE_SERVER)
}

function summarize(store: StoreStatus): string {
  const { servers } = store
  if (!hasMaster(store)) return '0 active masters. Until there is one, the servers are not listed.'
  const regionCount = servers.reduce((sum, server) => sum + server.regionCount, 0)
  const load = (regionCount / Math.max(servers.length, 1)).toFixed(4)
  const masters = '1 active master, 0 backup masters'
  return `${masters}, ${servers.length} servers, 0 dead, ${load} average load`
}

function printUnavailable({ out }: Call, { unavailable }: StoreStatus, limit: number): void {
  if (unavailable.length === 0) return
  out.line(`${unavailable.length} regions unavailable`)
  for (const { table, region, waitingFor } of unavailable.slice(0, limit)) {
    out.line(`    Region ${region} of ${table} is waiting for ${waitingFor}`)
  }
  if (unavailable.length > limit) out.line("    status 'detailed' lists the rest")
}

/** Leaves out, and names, the tables that do not answer in full. */
async function answeringRegions(call: Call, store: StoreStatus): Promise<RegionOfTable[]> {
  const { db, out, session } = call
  const timeout = AbortSignal.timeout(FIGURES_WAIT_MS)
  const briefly = { signal: AbortSignal.any([session.signal, timeout]) }
  const regionsOf = async (table: string): Promise<RegionOfTable[]> => {
    try {
      if (!store.unavailable.some((region) => region.table === table)) {
        return (await db.table(table).regions(briefly)).map((region) => ({ table, region }))
      }
    } catch (error) {
      if (hasCode(error, 'TABLE_DISABLED') || hasCode(error, 'TABLE_NOT_FOUND')) return []
      if (session.signal.aborted || !timeout.aborted) throw error
    }
    out.line(`The regions of ${table} are not listed, since not all of them answer`)
    return []
  }
  return (await Promise.all((await db.listTables(call.abortable)).map(regionsOf))).flat()
}

function printServers({ out, dialect }: Call, store: StoreStatus, regions: RegionOfTable[]): void {
  if (store.master !== undefined) out.line(`active master: ${store.master}`)
  out.line(`${store.servers.length} live servers`)
  for (const { id, address, isDraining, ...figures } of store.servers) {
    const name = address === SOLE_SERVER ? address : `${address} ${id}`
    out.line(`    ${name}${isDraining ? ' (draining)' : ''}\n        ${showFigures(figures)}`)
    for (const { table, region } of regions.filter((entry) => entry.region.server === address)) {
      const { memstoreBytes, fileCount, fileBytes, readCount, writeCount } = region
      const sizes = showFigures({ memstoreBytes, fileCount, fileBytes, readCount, writeCount })
      out.line(`        ${regionName(table, region, dialect)}\n            ${sizes}`)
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
    if (detail === 'SUMMARY' || !hasMaster(store) || call.out.isJson) return
    printServers(call, store, detail === 'DETAILED' ? await answeringRegions(call, store) : [])
  },
}
