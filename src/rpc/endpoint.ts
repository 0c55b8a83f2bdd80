import { bytesOf, spanOf } from '../model/bytes.js'
import {
  checkBoolean,
  checkChoice,
  checkList,
  checkRecord,
  checkString,
  show,
} from '../model/check.js'
import {
  type ErrorReport,
  hasCode,
  invalid,
  reportError,
  StateError,
  toError,
  UnavailableError,
  unavailable,
} from '../model/errors.js'
import type { MutationResult, ScanBatch } from '../region/read-spec.js'
import { type Access, forbidden, type Right } from './access.js'
import { MASTER_RULES } from './master-rules.js'
import { CONTROL_METHODS } from './proxies.js'
import { checkReadSpec, checkScanRequest } from './read-check.js'
import type {
  CompactionRequest,
  Directions,
  MasterService,
  MemberService,
  RegionService,
} from './services.js'
import { checkRegionId, checkRowKey, optional } from './value-check.js'
import { checkLoadedCells, checkOperations, checkWriteSpec } from './write-check.js'

/** An error may quote what it was given, which may be large. */
const MAX_MESSAGE_LENGTH = 4096

/** What one process offers. Each is asked for at each call, since a process changes its role. */
export interface Services {
  regions(): (RegionService & { tableOf(regionId: number): string }) | undefined
  /** A process that is not the active master may still offer some of it. */
  master(): Promise<Partial<MasterService>>
  member(serverId: string): MemberService | undefined
  directions(): Promise<Directions>
}

/** Turns calls from a socket into calls on this process's services, for those who have the right. */
export class Endpoint {
  constructor(private readonly services: Services) {}

  /** Answers at once if it can. */
  call(access: Access, method: unknown, args: unknown[]): unknown {
    const regionId = args[0] as number
    switch (method) {
      case 'get': {
        const regions = this.regions(access, 'read', regionId)
        const cells = regions.get(regionId, spanOf(checkRowKey(args[1])), checkReadSpec(args[2]))
        return cells instanceof Promise ? cells.then(bytesOf) : bytesOf(cells)
      }
      case 'mutate': {
        const regions = this.regions(access, 'write', regionId)
        const spec = checkWriteSpec(args[2], args[3], args[4])
        return regions
          .mutate(regionId, checkOperations(args[1], spec.condition !== undefined), spec)
          .then(packResult, asDoubt)
      }
      case 'scan':
        return this.regions(access, 'read', regionId)
          .scan(regionId, checkScanRequest(args[1]))
          .then(packBatch)
      case 'regionStatus':
        return this.regions(access, 'read', regionId).regionStatus(regionId)
      case 'flush':
        return this.regions(access, 'admin', regionId).flush(regionId)
      case 'compact':
        return this.regions(access, 'admin', regionId).compact(regionId, checkCompaction(args[1]))
      case 'startLoad':
        return this.regions(access, 'write', regionId).startLoad(regionId)
      case 'addToLoad':
        return this.regions(access, 'write', regionId).addToLoad(
          regionId,
          checkString('A load', args[1]),
          checkLoadedCells(args[2]),
        )
      case 'endLoad':
        return this.regions(access, 'write', regionId)
          .endLoad(regionId, checkString('A load', args[1]), checkBoolean('shouldApply', args[2]))
          .catch(asDoubt)
      case 'directions':
        return this.services.directions()
      case 'adopt':
      case 'heartbeat':
      case 'obey':
        return this.callMember(access, method, args)
      default:
        if (typeof method !== 'string' || !Object.hasOwn(MASTER_RULES, method))
          throw invalid(`There is no method ${show(method)}`)
        return this.callMaster(access, method as keyof MasterService, args)
    }
  }

  private regions(access: Access, right: Right, regionId: unknown): RegionService {
    const id = checkRegionId(regionId)
    const regions = this.services.regions()
    if (!regions) throw new StateError('REGION_MOVED', `Region ${id} is not on this server`)
    if (access.isPeer) return regions
    const table = regions.tableOf(id)
    // Not even its name is told to those who may not read it.
    if (!access.allows('read', table)) throw forbidden(`the right to ${right} region ${id}`)
    if (right !== 'read') access.check(right, table)
    return regions
  }

  private callMember(
    access: Access,
    method: keyof MemberService,
    [serverId, masterId, order, args]: unknown[],
  ): Promise<unknown> {
    if (!access.isPeer) throw forbidden("the servers' secret")
    const member = this.services.member(checkString('A server id', serverId))
    if (!member) throw new StateError('SERVER_GONE', `Server ${show(serverId)} is no longer here`)
    const master = checkString('A master id', masterId)
    if (method !== 'obey') return member[method](master)
    checkList('args', args)
    return member.obey(master, checkChoice('An order', order, CONTROL_METHODS), args as unknown[])
  }

  private async callMaster(
    access: Access,
    method: keyof MasterService,
    args: unknown[],
  ): Promise<unknown> {
    const offered = await this.services.master()
    if (!offered[method]) throw unavailable('There is no active master at this address')
    const master = offered as MasterService
    await MASTER_RULES[method](access, args, master)
    switch (method) {
      case 'listTables':
        return (await master.listTables()).filter(({ name }) => access.allows('read', name))
      case 'listSnapshots':
        return (await master.listSnapshots()).filter(({ table }) => access.allows('read', table))
      case 'listNamespaces':
        return (await master.listNamespaces()).filter(({ name }) => access.reaches(name))
      default:
        return (master[method] as (...args: unknown[]) => Promise<unknown>)(...args).catch(asDoubt)
    }
  }
}

/** A process that is stopped or replaced in mid-change cannot tell whether the change counted. */
function asDoubt(error: unknown): never {
  if (!hasCode(error, 'LOCKED') && !hasCode(error, 'CLOSED')) throw error
  throw new UnavailableError('OUTCOME_UNKNOWN', toError(error).message)
}

/** To a remote caller, a process that is closing or has lost a region is one that may come back. */
export function reportToCaller(error: unknown): ErrorReport {
  const isLeaving = hasCode(error, 'CLOSED') || hasCode(error, 'LOCKED')
  const report = reportError(
    isLeaving ? unavailable('The server is stopping or has been replaced') : error,
  )
  return { ...report, message: report.message.slice(0, MAX_MESSAGE_LENGTH) }
}

function checkCompaction(value: unknown): CompactionRequest {
  checkRecord('A compaction', value)
  const { major, family } = value as CompactionRequest
  return {
    major: checkBoolean('major', major),
    family: optional(family, (each) => checkString('family', each)),
  }
}

/** The cells that it returns, if any; else whether it applied. */
function packResult({ applied, cells }: MutationResult): Uint8Array | boolean {
  return cells ? bytesOf(cells) : applied
}

function packBatch({ cells, rowEnds, rowCount, next }: ScanBatch): unknown[] {
  return [bytesOf(cells), rowEnds, rowCount, next]
}
