import { hasCode, WindrowError } from '../../model/errors.js'
import { Arguments } from '../ruby/arguments.js'
import { Jump, ScriptError } from '../ruby/errors.js'
import type { Method, Value } from '../ruby/values.js'
import type { Session } from '../session.js'
import { Call, TableReference } from './call.js'
import { type Command, parametersOf } from './command.js'
import { explain } from './explain.js'
import { printHelp } from './help.js'
import { COMMANDS } from './registry.js'

export class CommandError extends ScriptError {
  constructor(
    message: string,
    readonly command: string,
    readonly code: string | undefined,
  ) {
    super(message)
  }
}

function checkArgumentCount(command: Command): (given: number) => void {
  const parameters = parametersOf(command)
  const least = parameters.filter(({ isOptional }) => !isOptional).length
  const most = parameters.some(({ repeats }) => repeats) ? Infinity : parameters.length
  return (given) => {
    if (given >= least && given <= most) return
    const usage = `${command.name} ${command.usage}`.trim()
    throw new ScriptError(`Wrong number of arguments (${given}). Usage: ${usage}`)
  }
}

/** Makes the commands into functions for scripts, which time them and word their errors. */
export function commandFunctions(session: Session): Map<string, Method<null>> {
  const { out, dialect } = session
  const functions = new Map<string, Method<null>>()

  const referenceTo = (table: string): TableReference => {
    const reference: TableReference = new TableReference(table, (name) => {
      if (name === 'name') return () => Buffer.from(table).toString('latin1')
      if (name === 'close') return () => null
      if (name === 'help') return (_, args) => printHelp(out, args.optional() ?? 'table_help')
      if (!COMMANDS.get(name)?.usage.startsWith('TABLE')) return undefined
      return (_, args) =>
        functions.get(name)!(null, new Arguments(name, [reference, ...args.rest()]))
    })
    return reference
  }

  for (const [name, command] of COMMANDS) {
    const checkCount = checkArgumentCount(command)
    functions.set(name, async (_, args): Promise<Value> => {
      const start = performance.now()
      const seconds = (): string => ((performance.now() - start) / 1000).toFixed(4)
      const call = new Call(session, args, referenceTo)
      const { signal } = session
      signal.throwIfAborted()
      try {
        checkCount(args.left)
        const value = await command.run(call)
        if (!dialect.printsLikeHBase2 && !command.hasNoFooter) {
          out.line(`${call.rowCount} row(s) in ${seconds()} seconds`)
        }
        return value ?? null
      } catch (error) {
        if (signal.aborted && hasCode(error, 'OUTCOME_UNKNOWN')) {
          out.line(`\nThe last ${name} may or may not take effect`)
        }
        signal.throwIfAborted()
        if (error instanceof Jump) throw error
        const code = error instanceof WindrowError ? String(error.code) : undefined
        const failure = new CommandError(await explain(error, command, call), command.name, code)
        if (!session.goesOnWithinStatement) throw failure
        await session.report(failure)
        args.rest()
        return null
      } finally {
        if (dialect.printsLikeHBase2) out.line(`Took ${seconds()} seconds`)
        await out.keepUp()
      }
    })
  }
  return functions
}
