import type { Database } from '../../client/database.js'
import { parametersOf } from '../commands/command.js'
import { COMMANDS, GROUPS } from '../commands/registry.js'
import { safeText } from '../output/escape.js'

const LOOKUP_MS = 1000
const COMMAND_NAMES = [...COMMANDS.keys(), 'help', 'exit'].sort()
const TABLE_METHODS = COMMAND_NAMES.filter((name) => COMMANDS.get(name)?.usage.startsWith('TABLE'))
const TOKEN = /(['"])((?:\\.|(?!\1)[^\\])*)(\1?)|\w+|\S/g

/** What has been typed of the last command on a line. */
interface Context {
  command: string | undefined
  /** Which of its arguments is being typed. */
  argument: number
  firstString: string | undefined
  /** The option whose value is being typed. */
  option: string | undefined
  stem: string
  quote: string | undefined
}

function contextOf(line: string): Context {
  const fresh = { argument: 0, firstString: undefined, option: undefined }
  const context: Context = { ...fresh, command: undefined, stem: '', quote: undefined }
  let depth = 0
  for (const { 0: token, 1: quote, 2: text, 3: closing, index } of line.matchAll(TOKEN)) {
    if (quote && !closing) return { ...context, quote, stem: text! }
    if (quote) context.firstString ??= text
    else if (/^\w/.test(token) && index + token.length === line.length) context.stem = token
    else if (COMMAND_NAMES.includes(token) || token === ';') {
      const argument = line[index - 1] === '.' ? 1 : 0
      Object.assign(context, fresh, { command: token === ';' ? undefined : token, argument })
      depth = 0
    } else if (/^[A-Z_]+$/.test(token)) context.option = token
    else if (token === '{' || token === '[') depth++
    else if (token === '}' || token === ']') depth--
    else if (token === ',' && depth === 0) context.argument++
  }
  return context
}

/** The names that fit inside the quotes being typed, each with what should follow it. */
async function quotedCandidates(db: Database, context: Context): Promise<string[]> {
  const closed = (names: string[]): string[] => names.map((name) => name + (context.quote ?? ''))
  if (context.command === 'help') return closed([...COMMAND_NAMES, ...GROUPS.keys()])
  const command = COMMANDS.get(context.command ?? '')
  const parameters = command ? parametersOf(command) : []
  const kind = context.option ?? (parameters[context.argument] ?? parameters.at(-1))?.name ?? ''
  // Keys are not read meanwhile, Ctrl-C among them.
  const briefly = { signal: AbortSignal.timeout(LOOKUP_MS) }
  if (kind.startsWith('TABLE')) return closed(await db.listTables(briefly))
  if (kind === 'NAMESPACE')
    return closed((await db.listNamespaces(briefly)).map(({ name }) => name))
  if (kind === 'SNAPSHOT') return closed((await db.listSnapshots(briefly)).map(({ name }) => name))
  if (!/^(COLUMNS?|FAMILY|NAME)$/.test(kind) || context.firstString === undefined) return []
  const families = (await db.describeTable(context.firstString, briefly)).families.map(
    ({ name }) => name,
  )
  return kind.startsWith('COLUMN') ? families.map((name) => `${name}:`) : closed(families)
}

async function candidates(db: Database, line: string, context: Context): Promise<string[]> {
  if (context.quote) return quotedCandidates(db, context)
  if (line.endsWith(`.${context.stem}`)) return TABLE_METHODS
  if (context.command === undefined) return COMMAND_NAMES
  if (context.argument === 0) {
    const names = await quotedCandidates(db, { ...context, quote: "'" })
    return names.map((name) => `'${name}`)
  }
  return (COMMANDS.get(context.command)?.options ?? []).map((key) => `${key} => `)
}

/** Completes commands, tables, families, namespaces, snapshots and the keys of options. */
export async function complete(db: Database, line: string): Promise<[string[], string]> {
  const context = contextOf(line)
  // A table that is misspelt has no families to offer.
  const all = await candidates(db, line, context).catch(() => [])
  const matches = all.filter((name) => name.startsWith(context.stem) && safeText(name) === name)
  return [[...new Set(matches)], context.stem]
}
