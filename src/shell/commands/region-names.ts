import type { RegionInfo } from '../../client/table.js'
import type { Dialect } from '../dialect.js'
import { shown } from '../ruby/arguments.js'
import { fromBytes } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { stringOf, type Value } from '../ruby/values.js'
import type { Call } from './call.js'

export interface RegionOfTable {
  readonly table: string
  readonly region: RegionInfo
}

/** `table,first row,id`. The id alone does for HBase's encoded name. */
export function regionName(table: string, region: RegionInfo, dialect: Dialect): string {
  return `${table},${dialect.showKey(fromBytes(region.startRow))},${region.id}`
}

/** Of the tables that are enabled. */
export async function allRegions({ db, abortable }: Call): Promise<RegionOfTable[]> {
  const all: RegionOfTable[] = []
  for (const table of await db.listTables(abortable)) {
    if (!(await db.describeTable(table, abortable)).enabled) continue
    for (const region of await db.table(table).regions(abortable)) all.push({ table, region })
  }
  return all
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
