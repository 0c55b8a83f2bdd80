import type * as Prism from '@ruby/prism'
import type { ScriptError } from './errors.js'
import type { Scope } from './scope.js'
import type { Method, Methods, Result, Value } from './values.js'

/** What a script can reach. */
export interface World {
  readonly functions: Methods<null>
  readonly constants: ReadonlyMap<string, Value>
  /** Aborted when the statement that is running should stop. */
  readonly signal: AbortSignal
  unknownFunction(name: string): ScriptError
}

/** A missing node is nil. */
export type Evaluator = (node: Prism.Node | null, scope: Scope) => Result

/** The interpreter, as its rules see it. */
export interface Machine {
  readonly world: World
  readonly evaluate: Evaluator
  /** The script's constants, `$globals` and `@variables`. */
  readonly globals: Map<string, Value>
  /** The script's methods. */
  readonly definitions: Map<string, Method<null>>
  callDepth: number
  constant(name: string): Value
  /** Every loop passes here, so that the store's own work and Ctrl-C get their turn. */
  pause(): Promise<void>
}

export type Rule<N> = (node: N, scope: Scope, machine: Machine) => Result

/** How to evaluate nodes, by the names of their classes. */
export type Rules = {
  readonly [Name in keyof typeof Prism]?: (typeof Prism)[Name] extends new (
    ...args: never
  ) => infer N
    ? Rule<N>
    : never
}
