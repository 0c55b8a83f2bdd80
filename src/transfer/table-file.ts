import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { checkInteger, checkKeys, checkList, checkString } from '../model/check.js'
import { hasCode, invalid, newerFormat, toError } from '../model/errors.js'
import { MAX_REGIONS_AT_CREATION, UNLIMITED } from '../model/limits.js'
import { newTable, type TableOptions } from '../model/table-options.js'
import type { TableLocation } from '../rpc/services.js'

/*
 * An export carries its table's settings, so that an import can make a table that keeps the same
 * versions. They are the first line of JSON Lines, and TABLE_FILE in a folder of HFiles:
 *
 *   {"windrowExport":1,"table":"pages","settings":{"families":{...},...},"splits":["base64",...]}
 */

/** HBase's bulk load passes over it. */
export const TABLE_FILE = '_table.json'
export const SCHEMA_KEY = 'windrowExport'
const VERSION = 1

/** One line of JSON. */
export function encodeSchema({ table, regions }: TableLocation): string {
  // A copy must be able to take the data, even if the original is read-only.
  const { id: _id, enabled: _enabled, readOnly: _readOnly, name, families, ...settings } = table
  const byName = families.map(({ id: _familyId, name: family, ...kept }) => [family, kept])
  const schema = {
    [SCHEMA_KEY]: VERSION,
    table: name,
    settings: { families: Object.fromEntries(byName) as object, ...settings },
    splits: regions.slice(1).map(({ startRow }) => Buffer.from(startRow).toString('base64')),
  }
  return JSON.stringify(schema, (_, value: unknown) => (value === Infinity ? UNLIMITED : value))
}

/** Takes parsed JSON, and returns what `createTable` takes. */
export function decodeSchema(parsed: unknown): TableOptions {
  const schema = parsed as { [SCHEMA_KEY]?: unknown; settings: TableOptions; splits: unknown[] }
  const version = checkInteger(SCHEMA_KEY, schema?.[SCHEMA_KEY], 1, Number.MAX_SAFE_INTEGER)
  if (version > VERSION) throw newerFormat('The export', version, VERSION)
  checkKeys("an export's schema", schema, [SCHEMA_KEY, 'table', 'settings', 'splits'])
  checkList('splits', schema.splits)
  // For its checks alone.
  newTable('of the export', schema.settings, () => 0)
  const splits = schema.splits.map((key) => Buffer.from(checkString('A split key', key), 'base64'))
  return { ...schema.settings, splits: splits.slice(0, MAX_REGIONS_AT_CREATION - 1) }
}

/** Undefined for a folder of HFiles that is not our export. */
export async function readTableFile(folder: string): Promise<TableOptions | undefined> {
  const path = join(folder, TABLE_FILE)
  try {
    return decodeSchema(JSON.parse(await readFile(path, 'utf8')))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    throw invalid(`Cannot read ${path}: ${toError(error).message}`)
  }
}
