import { bytesOf, spanOf } from '../model/bytes.js'
import { hasCode, toError } from '../model/errors.js'
import { LATEST_OF_EVERYTHING, type MutationResult, type ScanBatch } from '../region/read-spec.js'
import type { Channel } from './channel.js'
import type {
  Heartbeat,
  MemberService,
  RegionService,
  RegionStatus,
  ServerControlService,
} from './services.js'

/* The calling ends of the services. endpoint.ts has the other ends. */

export const CONTROL_METHODS = [
  'openRegions',
  'releaseRegion',
  'flush',
  'dropRegions',
  'captureRegion',
  'freezeRegion',
  'thawRegions',
  'failHeldWrites',
  'middleRow',
  'filesInUse',
  'serverStatus',
] as const satisfies readonly (keyof ServerControlService)[]

const APPLIED: MutationResult = { applied: true, cells: undefined }

function unpackResult(result: unknown): MutationResult {
  if (result === true) return APPLIED
  return {
    applied: result !== false,
    cells: result === false ? undefined : spanOf(result as Uint8Array),
  }
}

function unpackBatch(batch: unknown): ScanBatch {
  const [cells, rowEnds, rowCount, next] = batch as [
    Uint8Array,
    number[],
    number,
    ScanBatch['next'],
  ]
  return { cells: spanOf(cells), rowEnds, rowCount, next }
}

export function regionProxy(channel: Channel, timeoutMs: number): RegionService {
  return {
    get(regionId, row, spec) {
      const args = [regionId, bytesOf(row), spec === LATEST_OF_EVERYTHING ? null : spec]
      return (channel.call('get', args, timeoutMs) as Promise<Uint8Array>).then(spanOf)
    },
    mutate(regionId, operations, { tag, durability, condition }) {
      const packedTag = tag && [tag.caller, tag.call, tag.ageMs, tag.partOf]
      const args = [regionId, bytesOf(operations), packedTag, durability, condition]
      return channel.call('mutate', args, timeoutMs).then(unpackResult)
    },
    scan: (...args) => channel.call('scan', args, timeoutMs).then(unpackBatch),
    regionStatus: (...args) =>
      channel.call('regionStatus', args, timeoutMs) as Promise<RegionStatus>,
    flush: (...args) => channel.call('flush', args) as Promise<void>,
    compact: (...args) => channel.call('compact', args) as Promise<void>,
    startLoad: (...args) => channel.call('startLoad', args, timeoutMs) as Promise<string>,
    addToLoad: (regionId, loadId, cells) =>
      channel.call('addToLoad', [regionId, loadId, bytesOf(cells)], timeoutMs) as Promise<void>,
    endLoad: (...args) => channel.call('endLoad', args) as Promise<void>,
  }
}

export function memberProxy(channel: Channel, serverId: string): MemberService {
  return {
    adopt: (masterId) => channel.call('adopt', [serverId, masterId]) as Promise<number[]>,
    heartbeat: (masterId) => channel.call('heartbeat', [serverId, masterId]) as Promise<Heartbeat>,
    obey: (...args) => channel.call('obey', [serverId, ...args]),
  }
}

/** An object whose methods all go through `call`. */
export function proxyOf<Service>(
  methods: readonly (keyof Service)[],
  call: (method: keyof Service, args: unknown[]) => Promise<unknown>,
): Service {
  return Object.fromEntries(
    methods.map((method) => [method, (...args: unknown[]) => call(method, args)]),
  ) as Service
}

/** Whether the server is known to have ended: nothing listens at its address, or another does. */
export function isGone(error: unknown): boolean {
  return hasCode(error, 'SERVER_GONE') || hasCode(toError(error).cause, 'ECONNREFUSED')
}
