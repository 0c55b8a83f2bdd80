import { setImmediate } from 'node:timers/promises'
import type { Node } from '@ruby/prism'
import { didYouMean } from '../suggest.js'
import { toText } from './byte-string.js'
import { ASSIGNMENTS } from './assignments.js'
import { CALLS } from './calls.js'
import { CONTROL } from './control.js'
import { ScriptError, unsupported } from './errors.js'
import type { Evaluator, Machine, Rule, World } from './evaluator.js'
import { EXPRESSIONS } from './expressions.js'
import { checkHeap, tooDeep } from './limits.js'
import { describeNode } from './literals.js'
import { positionOf } from './parser.js'
import { Scope } from './scope.js'
import type { Method, Result, Value } from './values.js'

const RULES = new Map(Object.entries({ ...EXPRESSIONS, ...ASSIGNMENTS, ...CONTROL, ...CALLS }))
const SLICE_MS = 20
const MAX_NESTING = 1000

/** Runs Prism's trees by walking them. Nothing is ever evaluated as JavaScript. */
export class Interpreter implements Machine {
  readonly top = new Scope()
  readonly globals = new Map<string, Value>()
  readonly definitions = new Map<string, Method<null>>()
  callDepth = 0
  /** Of `evaluate` on JavaScript's stack, which a long chain such as `1 + 1 + ...` could overflow. */
  private nesting = 0
  private sliceStart = performance.now()

  constructor(readonly world: World) {}

  async run(program: Node): Promise<Value> {
    // The heap is not checked here, or no statement could let go of what fills it.
    await this.giveWay()
    return this.evaluate(program, this.top)
  }

  readonly evaluate: Evaluator = (node, scope) => {
    if (!node) return null
    let result: Result
    try {
      if (++this.nesting > MAX_NESTING) throw tooDeep()
      const rule = RULES.get(node.constructor.name) as Rule<Node> | undefined
      if (!rule) throw unsupported(describeNode(node))
      result = rule(node, scope, this)
    } catch (error) {
      throw located(error, node)
    } finally {
      this.nesting--
    }
    if (!(result instanceof Promise)) return result
    return result.catch((error: unknown) => {
      throw located(error, node)
    })
  }

  async pause(): Promise<void> {
    if (await this.giveWay()) checkHeap()
  }

  constant(name: string): Value {
    const own = this.globals.get(name)
    const value = own === undefined ? this.world.constants.get(name) : own
    if (value !== undefined) return value
    const known = [...this.world.constants.keys(), ...this.globals.keys()]
    throw new ScriptError(`Unknown constant ${toText(name)}.${didYouMean(name, known)}`)
  }

  /** Whether it was time to. */
  private async giveWay(): Promise<boolean> {
    const isDue = performance.now() - this.sliceStart > SLICE_MS
    if (isDue) {
      await setImmediate()
      this.sliceStart = performance.now()
    }
    this.world.signal.throwIfAborted()
    return isDue
  }
}

function located(error: unknown, node: Node): unknown {
  if (error instanceof ScriptError) error.position ??= positionOf(node.location)
  return error
}
