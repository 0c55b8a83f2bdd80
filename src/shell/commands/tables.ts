import { FILTER_NAMES } from '../../filter/language.js'
import { DEFAULT_NAMESPACE } from '../../model/names.js'
import { fromText } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { doesNotExist } from './schema.js'

/** The pattern may spell out the default namespace. */
export async function matchingTables(call: Call): Promise<string[]> {
  const given = call.args.peek()
  const namesDefault = typeof given === 'string' && given.startsWith(`${DEFAULT_NAMESPACE}:`)
  const matches = await call.pattern()
  return (await call.db.listTables(call.abortable)).filter((name) =>
    matches(namesDefault && !name.includes(':') ? `${DEFAULT_NAMESPACE}:${name}` : name),
  )
}

/** The shell asks for two steps, so that one slip cannot drop a table. */
export async function dropDisabled(call: Call, name: string): Promise<void> {
  const { db } = call
  if ((await db.describeTable(name, call.abortable)).enabled) {
    throw new ScriptError(`Table ${name} is enabled. Disable it first.`)
  }
  await db.dropTable(name, call.abortable)
}

const list: Command = {
  name: 'list',
  usage: '[PATTERN]',
  summary: 'Lists and returns the tables, or those whose whole names match a regular expression.',
  examples: ['list', "list 'peo.*'"],
  async run(call) {
    const names = await matchingTables(call)
    call.list('TABLE', names)
    return names.map(fromText)
  },
}

const exists: Command = {
  name: 'exists',
  usage: 'TABLE',
  summary: 'Says whether a table exists.',
  examples: ["exists 'people'"],
  async run(call) {
    const name = call.tableName()
    const found = await call.db.tableExists(name, call.abortable)
    call.out.result(`Table ${name} ${found ? 'does exist' : 'does not exist'}`, found)
    return found
  },
}

function stateTest(state: 'enabled' | 'disabled'): Command {
  return {
    name: `is_${state}`,
    usage: 'TABLE',
    summary: `Says whether a table is ${state}.`,
    examples: [`is_${state} 'people'`],
    async run(call) {
      const { enabled } = await call.db.describeTable(call.tableName(), call.abortable)
      const holds = enabled === (state === 'enabled')
      call.out.result(String(holds), holds)
      return holds
    },
  }
}

function listByState(state: 'enabled' | 'disabled'): Command {
  return {
    name: `list_${state}_tables`,
    usage: '',
    summary: `Lists and returns the tables that are ${state}.`,
    examples: [`list_${state}_tables`],
    async run(call) {
      const names: string[] = []
      for (const name of await call.db.listTables(call.abortable)) {
        if ((await call.db.describeTable(name, call.abortable)).enabled === (state === 'enabled'))
          names.push(name)
      }
      call.list('TABLE', names)
      return names.map(fromText)
    },
  }
}

function action(
  name: string,
  summary: string,
  act: (call: Call, table: string) => Promise<void>,
): Command {
  return {
    name,
    usage: 'TABLE',
    summary,
    examples: [`${name} 'people'`],
    noSuchTable: doesNotExist,
    run: (call) => act(call, call.tableName()),
  }
}

const getTable: Command = {
  name: 'get_table',
  usage: 'TABLE',
  summary: 'Returns a reference to a table. See table_help.',
  examples: ["t = get_table 'people'"],
  async run(call) {
    const name = call.tableName()
    if (!call.dialect.printsLikeHBase2) await call.db.describeTable(name, call.abortable)
    return call.referenceTo(name)
  },
}

const showFilters: Command = {
  name: 'show_filters',
  usage: '',
  summary: 'Lists the filters that FILTER takes.',
  examples: ['show_filters'],
  hasNoFooter: true,
  async run({ out }) {
    for (const name of FILTER_NAMES) out.result(name)
  },
}

export const TABLE_COMMANDS = [
  list,
  listByState('enabled'),
  listByState('disabled'),
  exists,
  stateTest('enabled'),
  stateTest('disabled'),
  action('enable', 'Lets a table be read and written again.', (call, name) =>
    call.db.enableTable(name, call.abortable),
  ),
  action('disable', 'Stops reads and writes. The data stays.', (call, name) =>
    call.db.disableTable(name, call.abortable),
  ),
  action('drop', 'Removes a disabled table with its data. Its snapshots stay.', dropDisabled),
  getTable,
  showFilters,
]
