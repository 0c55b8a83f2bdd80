import type { Database } from '../../client/database.js'
import { show } from '../../model/check.js'
import type { TableDescriptor } from '../../model/descriptors.js'
import { hasCode, invalid } from '../../model/errors.js'
import { checkVersions, type TableOptions } from '../../model/table-options.js'
import { counted } from '../progress.js'
import { listed, type Target } from './columns.js'

const SAMPLED_CELLS = 1000

export async function describeTarget(db: Database, name: string): Promise<Target> {
  const table = await db.describeTable(name).catch((error: unknown) => {
    if (!hasCode(error, 'TABLE_NOT_FOUND')) throw error
  })
  if (!table) return { name, families: undefined, columns: [] }
  const columns = new Set<string>()
  let count = 0
  for await (const { family, qualifier } of db
    .table(name)
    .scan({ filter: 'KeyOnlyFilter()' })
    .cells()) {
    columns.add(`${family}:${Buffer.from(qualifier).toString()}`)
    if (++count === SAMPLED_CELLS) break
  }
  return { name, families: table.families.map((family) => family.name), columns: [...columns] }
}

/** Makes the table if there is none, and says where one that exists will keep less than `schema`. */
export async function prepareTable(
  db: Database,
  { name, families }: Target,
  schema: TableOptions,
  onNote: (note: string) => void,
): Promise<TableDescriptor> {
  if (!families) {
    const names = Object.keys(schema.families)
    if (names.length === 0)
      throw invalid(`There is no table ${name}, and the first lines name no family for it`)
    await db.createTable(name, schema, { ifNotExists: true })
    onNote(
      `Created table ${name}, with ${names.length === 1 ? 'the family' : 'the families'} ${listed(names)}.`,
    )
  }
  const table = await db.describeTable(name)
  for (const family of table.families) {
    const { versions } = schema.families[family.name] ?? {}
    if (versions === undefined || checkVersions('versions', versions) <= family.versions) continue
    onNote(
      `Family ${show(family.name)} keeps only ${counted(family.versions, 'version')} here, fewer than where it was exported.`,
    )
  }
  return table
}
