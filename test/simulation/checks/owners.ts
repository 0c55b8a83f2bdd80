import { spanOf } from '../../../src/model/bytes.js'
import { Cell } from '../../../src/model/cell.js'
import type { RegionAssignment } from '../../../src/rpc/services.js'
import type { CallObserver } from '../world/network.js'
import type { Process } from '../world/process.js'
import { type Scheduler, Violation } from '../world/scheduler.js'

/** A region's stay on a server. Later ones have higher numbers. */
interface Tenure {
  readonly number: number
  readonly tableId: number
  readonly name: string
}

function firstRowOf(operations: Uint8Array) {
  const { slab, start } = spanOf(operations)
  return new Cell().pointAt(slab, start).row()
}

/** Once a row's new owner has answered for it, no earlier owner may answer a call that comes later. */
export function watchOwners(scheduler: Scheduler): CallObserver {
  const tenures = new Map<Process, Map<number, Tenure>>()
  const latestByRow = new Map<string, Tenure>()
  let count = 0
  return (server, method, args) => {
    if (method === 'obey' && args[2] === 'openRegions') {
      const own = tenures.get(server) ?? new Map<number, Tenure>()
      tenures.set(server, own)
      for (const { table, region } of (args[3] as [RegionAssignment[]])[0]) {
        const name = `region ${region.id} on ${server.host}`
        own.set(region.id, { number: ++count, tableId: table.id, name })
      }
    }
    if (method !== 'get' && method !== 'mutate') return undefined
    const [regionId, bytes] = args as [number, Uint8Array]
    const tenure = tenures.get(server)?.get(regionId)
    if (!tenure) return undefined
    const row = Buffer.from(method === 'get' ? bytes : firstRowOf(bytes)).toString()
    const key = `${tenure.tableId}/${row}`
    const rival = latestByRow.get(key) ?? tenure
    return (error) => {
      if (error) return
      if (rival.number > tenure.number) {
        const detail = `${tenure.name} answered a ${method} of ${row} after ${rival.name}`
        scheduler.fail(new Violation('two owners', detail))
      }
      if (tenure.number > (latestByRow.get(key)?.number ?? 0)) latestByRow.set(key, tenure)
    }
  }
}
