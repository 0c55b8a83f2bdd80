import { toError } from '../../model/errors.js'
import { toText } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { stringOf } from '../ruby/values.js'
import type { Call } from './call.js'
import type { Command } from './command.js'
import { dropDisabled, matchingTables } from './tables.js'

function forAllTables(
  verb: string,
  done: string,
  act: (call: Call, table: string) => Promise<void>,
): Command {
  return {
    name: `${verb.toLowerCase()}_all`,
    usage: 'PATTERN',
    summary: `${verb}s the tables that match, once you answer y. In a script, y is the next line.`,
    examples: [`${verb.toLowerCase()}_all 'test_.*'`],
    async run(call) {
      const { out, session } = call
      const pattern = toText(stringOf(call.args.peek()!))
      const names = await matchingTables(call)
      if (names.length === 0) return out.line(`No tables matched the regex ${pattern}`)
      for (const name of names) out.result(name)
      if (!(await session.confirm(`${verb} the above ${names.length} tables (y/n)?`))) return
      const failures: string[] = []
      for (const name of names) {
        await act(call, name).catch((error: unknown) => {
          if (session.signal.aborted) throw error
          failures.push(toError(error).message)
        })
      }
      out.line(`${names.length - failures.length} tables successfully ${done}`)
      if (failures.length > 0) {
        throw new ScriptError(`${failures.length} tables not ${done}: ${failures.join(' ')}`)
      }
    },
  }
}

export const ALL_TABLES_COMMANDS = [
  forAllTables('Enable', 'enabled', (call, name) => call.db.enableTable(name, call.abortable)),
  forAllTables('Disable', 'disabled', (call, name) => call.db.disableTable(name, call.abortable)),
  forAllTables('Drop', 'dropped', dropDisabled),
]
