import { hasCode } from '../../model/errors.js'
import type { RegionLocation, RegionStatus } from '../../rpc/services.js'
import type { Dialect } from '../dialect.js'
import { shown } from '../ruby/arguments.js'
import { fromBytes } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { stringOf, type Value } from '../ruby/values.js'
import type { Call } from './call.js'

/** Regions are looked at most when a server does not answer. */
const FIGURES_WAIT_MS = 3000

export interface RegionOfTable {
  readonly table: string
  readonly region: RegionLocation
}

/** `table,first row,id`. The id alone does for HBase's encoded name. */
export function regionName(table: string, region: RegionLocation, dialect: Dialect): string {
  return `${table},${dialect.showKey(fromBytes(region.startRow))},${region.id}`
}

/** Of the tables that are enabled. It asks no region server. */
export async function allRegions({ db, abortable }: Call): Promise<RegionOfTable[]> {
  const all: RegionOfTable[] = []
  for (const name of await db.listTables(abortable)) {
    const { table, regions } = await db.locate(name, abortable)
    if (table.enabled) for (const region of regions) all.push({ table: name, region })
  }
  return all
}

export type DescribedRegion = RegionLocation & Partial<RegionStatus>

/** With their figures, if all of them answer soon. */
export async function describeRegions(
  call: Call,
  name: string,
): Promise<readonly DescribedRegion[]> {
  const { db, session } = call
  const { table, regions } = await db.locate(name, call.abortable)
  if (table.enabled && regions.some(({ server }) => server === undefined)) return regions
  const timeout = AbortSignal.timeout(FIGURES_WAIT_MS)
  const signal = AbortSignal.any([session.signal, timeout])
  return db
    .table(name)
    .regions({ signal })
    .catch((error: unknown) => {
      if (timeout.aborted) return regions
      throw error
    })
}

/** Of the tables that are enabled. */
export async function describeAllRegions(
  call: Call,
): Promise<{ table: string; region: DescribedRegion }[]> {
  const describe = async (table: string): Promise<RegionOfTable[]> => {
    const regions = await describeRegions(call, table).catch((error: unknown) => {
      if (hasCode(error, 'TABLE_DISABLED') || hasCode(error, 'TABLE_NOT_FOUND')) return []
      throw error
    })
    return regions.map((region) => ({ table, region }))
  }
  return (await Promise.all((await call.db.listTables(call.abortable)).map(describe))).flat()
}

export function looksLikeRegion(value: Value): boolean {
  return /(^|,)\d+$/.test(stringOf(value))
}

export function findRegion(regions: readonly RegionOfTable[], value: Value): RegionOfTable {
  const name = stringOf(value)
  const id = name.slice(name.lastIndexOf(',') + 1)
  const found = regions.find(({ region }) => String(region.id) === id)
  if (!found) throw new ScriptError(`Unknown region ${shown(value)}; list_regions shows them`)
  return found
}
