import { FILTER_NAMES } from '../../filter/language.js'
import { toError, WindrowError } from '../../model/errors.js'
import { namespaceOf } from '../../model/names.js'
import { didYouMean } from '../suggest.js'
import type { Call } from './call.js'
import type { Command } from './command.js'

/** The client's names for options, which lead some of its messages. */
const OPTION_NAMES = new Map([
  ['minVersions', 'MIN_VERSIONS'],
  ['newVersionBehavior', 'NEW_VERSION_BEHAVIOR'],
])

function rewordMessage(message: string): string {
  const filter = /^Filter Name (\w+) not supported/.exec(message)?.[1]
  if (filter) return `${message}.${didYouMean(filter, FILTER_NAMES) || ' See show_filters.'}`
  return message.replace(/^\w+/, (word) => OPTION_NAMES.get(word) ?? word)
}

function namesOf(things: readonly { name: string }[]): string[] {
  return things.map(({ name }) => name)
}

async function reword(code: unknown, command: Command, call: Call): Promise<string | undefined> {
  const { db, tables, snapshotName } = call
  const [table] = tables
  if (code === 'SNAPSHOT_NOT_FOUND' && snapshotName !== undefined) {
    const hint = didYouMean(snapshotName, namesOf(await db.listSnapshots(call.abortable)))
    return `Unknown snapshot ${snapshotName}!${hint}`
  }
  if (code === 'NAMESPACE_NOT_FOUND' && (call.namespaceName ?? table) !== undefined) {
    const name = call.namespaceName ?? namespaceOf(tables.at(-1)!)
    return `Unknown namespace ${name}!${didYouMean(name, namesOf(await db.listNamespaces(call.abortable)))}`
  }
  if (table === undefined) return undefined
  if (code === 'TABLE_EXISTS') return `Table already exists: ${tables.at(-1)}!`
  if (code === 'TABLE_DISABLED') return `Table ${table} is disabled!`
  if (code === 'TABLE_ENABLED') return `Table ${table} should be disabled!`
  if (code === 'TABLE_NOT_FOUND') {
    if (table === 'hbase:meta') return 'Windrow has no hbase:meta; list_regions shows the regions'
    const message = command.noSuchTable?.(table) ?? `Unknown table ${table}!`
    return message + didYouMean(table, await db.listTables(call.abortable))
  }
  if (code !== 'UNKNOWN_FAMILY') return undefined
  const known = namesOf((await db.describeTable(table, call.abortable)).families)
  const family = call.families.find((name) => !known.includes(name))
  if (family === undefined) return undefined
  return (
    `Column family ${family} does not exist in table ${table}, which has: ${known.join(', ')}.` +
    didYouMean(family, known)
  )
}

/** Puts the store's errors in HBase's words, and suggests the name that was probably meant. */
export async function explain(error: unknown, command: Command, call: Call): Promise<string> {
  const { message } = toError(error)
  if (!(error instanceof WindrowError)) return message
  return (await reword(error.code, command, call).catch(() => undefined)) ?? rewordMessage(message)
}
