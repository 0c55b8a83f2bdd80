import { JAVA_CLASSES } from './builtins/java.js'
import { kernelFunctions, RUBY_CLASSES } from './builtins/kernel.js'
import { explainAbsence } from './commands/absent.js'
import { printHelp } from './commands/help.js'
import { COMMANDS } from './commands/registry.js'
import { commandFunctions } from './commands/runner.js'
import { REFUSED_OPTIONS } from './options.js'
import { toText } from './ruby/byte-string.js'
import { ScriptError } from './ruby/errors.js'
import type { World } from './ruby/evaluator.js'
import type { Value } from './ruby/values.js'
import type { Session } from './session.js'
import { didYouMean } from './suggest.js'

const OPTION_KEYS = [...COMMANDS.values()].flatMap(({ options }) => options ?? [])

/** The key of an option is a constant that holds its own name. */
const CONSTANTS = new Map<string, Value>([
  ...[...OPTION_KEYS, ...REFUSED_OPTIONS.keys(), 'NONE', 'FOREVER'].map(
    (key) => [key, key] as const,
  ),
  ['STARTKEY', 'STARTROW'],
  ['ENDKEY', 'STOPROW'],
  ...RUBY_CLASSES,
  ...JAVA_CLASSES,
])

/** All the names that a script starts with. */
export function createWorld(session: Session): World {
  const functions = new Map([...commandFunctions(session), ...kernelFunctions(session)])
  functions.set('help', (_, args) => printHelp(session.out, args.optional()))
  return {
    functions,
    constants: CONSTANTS,
    get signal() {
      return session.signal
    },
    unknownFunction(name) {
      const hint = didYouMean(name, functions.keys()) || ' If it is a name, put it in quotes.'
      return new ScriptError(
        explainAbsence(name) ?? `Unknown command or variable ${toText(name)}.${hint}`,
      )
    },
  }
}
