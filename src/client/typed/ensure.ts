import { hasCode } from '../../model/errors.js'
// oxlint-disable-next-line no-restricted-imports -- the client's own file, not the layer above
import type { Database } from '../database.js'
import type { Dispatcher } from '../dispatcher.js'
import type { CallOptions } from '../options.js'
import { Router } from '../router.js'
import { Layout } from './layout.js'
import { SchemaChanges } from './schema-changes.js'
import { TypedTable } from './typed-table.js'
import type { TableDefinition } from './types.js'

/** Takes one step toward the schema, and returns whether it is in place. */
async function step(db: Database, layout: Layout, options: CallOptions): Promise<boolean> {
  const stored = await db.describeTable(layout.name, options).catch((error: unknown) => {
    if (!hasCode(error, 'TABLE_NOT_FOUND')) throw error
  })
  if (!stored) {
    await db.createTable(layout.name, SchemaChanges.toCreate(layout), {
      ...options,
      ifNotExists: true,
    })
    return false
  }
  const changes = new SchemaChanges(layout, stored)
  const next = changes.next()
  if (!next) {
    for (const change of changes.passedOver)
      process.emitWarning(`In table ${layout.name}, ensure did not change ${change}`)
    return true
  }
  try {
    await db.alterTable(layout.name, { ...next, ifStill: stored }, options)
  } catch (error) {
    if (hasCode(error, 'FORBIDDEN') && !changes.areNeeded) return true
    // The next step looks again, and an alteration that lands late finds the table changed.
    const mayGoOn = hasCode(error, 'TABLE_CHANGED') || hasCode(error, 'OUTCOME_UNKNOWN')
    if (!mayGoOn || options.signal?.aborted) throw error
  }
  return false
}

export async function ensure<D extends TableDefinition>(
  db: Database,
  dispatcher: Dispatcher,
  definition: D,
  options: CallOptions,
): Promise<TypedTable<D>> {
  const layout = new Layout(definition)
  // A step fails only because another caller's has succeeded, and those only ever add.
  while (!(await step(db, layout, options)));
  return new TypedTable(layout, db.table(layout.name), new Router(dispatcher, layout.name))
}
