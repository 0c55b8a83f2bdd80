import { checkRecord } from '../../model/check.js'
import { checkTableName } from '../../model/names.js'
import type { FamilySchemas, KeySchema, TableDefinition, TableSchema } from './types.js'

/** Names a table and its types. `Database.ensure` checks the schema, and applies it to a store. */
export function defineTable<const K extends KeySchema, F extends FamilySchemas>(
  name: string,
  schema: TableSchema<K, F & { readonly key?: never }> & { readonly families: F },
): TableDefinition<K, F> {
  checkRecord('A schema', schema)
  const { key, families, splits = [], ...settings } = schema
  return { name: checkTableName(name), key, families, splits, settings }
}
