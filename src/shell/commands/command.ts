import type { Value } from '../ruby/values.js'
import type { Call } from './call.js'

export interface Command {
  readonly name: string
  /**
   * Such as `TABLE, [ROW], [COLUMN...]`. Help prints it, completion follows it, and the number of
   * arguments is checked against it before the command runs.
   */
  readonly usage: string
  readonly summary: string
  readonly examples: readonly string[]
  /** The keys of its hash of options. */
  readonly options?: readonly string[]
  /** The textbook's shell gives it no footer. */
  readonly hasNoFooter?: boolean
  /** HBase words this differently from command to command. */
  readonly noSuchTable?: (name: string) => string
  run(call: Call): Promise<Value | void>
}

export interface Parameter {
  readonly name: string
  readonly isOptional: boolean
  readonly repeats: boolean
}

export function parametersOf({ usage }: Command): Parameter[] {
  return (usage.match(/[^, ]+/g) ?? []).map((word) => ({
    name: /\w+/.exec(word)![0],
    isOptional: word.startsWith('['),
    repeats: word.includes('...'),
  }))
}
