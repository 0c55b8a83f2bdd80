import type * as Prism from '@ruby/prism'
import { Arguments } from './arguments.js'
import { assign } from './assignments.js'
import { turn, until } from './control.js'
import { ScriptError, unsupported } from './errors.js'
import type { Machine, Rules } from './evaluator.js'
import { evaluateList, isNode } from './expressions.js'
import { MAX_DEPTH, tooDeep } from './limits.js'
import { positionOf } from './parser.js'
import { Scope } from './scope.js'
import { send } from './send.js'
import { type Block, type Method, RubySymbol, type Value } from './values.js'

async function bind(
  parameters: Prism.ParametersNode,
  values: readonly Value[],
  scope: Scope,
  machine: Machine,
): Promise<void> {
  const { requireds, optionals, rest, posts, keywords, keywordRest, block } = parameters
  if (posts.length > 0 || keywords.length > 0 || keywordRest || block) {
    throw unsupported('A keyword, block or trailing parameter')
  }
  let at = 0
  for (const parameter of requireds) assign(parameter, values[at++] ?? null, scope, machine)
  for (const { name, value } of optionals as Prism.OptionalParameterNode[]) {
    scope.set(name, at < values.length ? values[at++]! : await machine.evaluate(value, scope))
  }
  if (rest && isNode(rest, 'RestParameterNode') && rest.name) scope.set(rest.name, values.slice(at))
}

function declared(scope: Scope, locals: readonly string[]): Scope {
  for (const name of locals) scope.variables.set(name, null)
  return scope
}

/** Such a block takes an array apart. */
function takesSeveral({ requireds, optionals, rest }: Prism.ParametersNode): boolean {
  const named = requireds.length + optionals.length
  return named > 1 || (named === 1 && rest !== null)
}

async function blockOf(node: Prism.Node, outer: Scope, machine: Machine): Promise<Block> {
  if (!isNode(node, 'BlockNode')) {
    const symbol = await machine.evaluate((node as Prism.BlockArgumentNode).expression, outer)
    if (!(symbol instanceof RubySymbol)) throw unsupported('& before anything but a symbol')
    return async (receiver = null, ...values) => {
      await machine.pause()
      return send(receiver, new Arguments(symbol.name, values))
    }
  }
  if (node.parameters && !isNode(node.parameters, 'BlockParametersNode')) {
    throw unsupported('A block parameter without a name')
  }
  const parameters = (node.parameters as Prism.BlockParametersNode | null)?.parameters
  return async (...values) => {
    const scope = declared(new Scope(outer), node.locals)
    if (parameters) {
      const [first] = values
      const spreads = takesSeveral(parameters) && values.length === 1 && Array.isArray(first)
      await bind(parameters, spreads ? first : values, scope, machine)
    }
    return turn(node.body, scope, machine)
  }
}

function define({ name, parameters, locals, body }: Prism.DefNode, machine: Machine): Method<null> {
  const least = parameters?.requireds.length ?? 0
  const most = parameters?.rest ? Infinity : least + (parameters?.optionals.length ?? 0)
  return async (_, args) => {
    const values = args.rest()
    if (values.length < least || values.length > most) {
      throw new ScriptError(`Wrong number of arguments for ${name}: ${values.length}, not ${least}`)
    }
    if (machine.callDepth >= MAX_DEPTH) throw tooDeep()
    machine.callDepth++
    try {
      await machine.pause()
      const scope = declared(new Scope(undefined, args.block), locals)
      if (parameters) await bind(parameters, values, scope, machine)
      return await until(
        'return',
        (from) => from.outermost === scope,
        () => machine.evaluate(body, scope),
      )
    } finally {
      machine.callDepth--
    }
  }
}

function functionNamed(name: string, { definitions, world }: Machine): Method<null> {
  const method = definitions.get(name) ?? world.functions.get(name)
  if (!method) throw world.unknownFunction(name)
  return method
}

export const CALLS: Rules = {
  CallNode: async (node, scope, machine) => {
    const method = node.receiver ? undefined : functionNamed(node.name, machine)
    const receiver = node.receiver && (await machine.evaluate(node.receiver, scope))
    if (receiver === null && node.isSafeNavigation()) return null
    const values = await evaluateList(node.arguments_?.arguments_ ?? [], scope, machine)
    const block = node.block ? await blockOf(node.block, scope, machine) : undefined
    const args = new Arguments(node.name, values, block)
    const call = async (): Promise<Value> => (method ? method(null, args) : send(receiver, args))
    try {
      const result = await (block ? until('break', (from) => from.parent === scope, call) : call())
      args.end()
      return result
    } catch (error) {
      if (error instanceof ScriptError) {
        error.position ??= positionOf(node.messageLoc ?? node.location)
      }
      throw error
    }
  },
  DefNode: (node, _, machine) => {
    if (node.receiver) throw unsupported('Defining a method on an object')
    machine.definitions.set(node.name, define(node, machine))
    return new RubySymbol(node.name)
  },
  YieldNode: async (node, scope, machine) => {
    if (!scope.block) throw new ScriptError('There is no block to yield to')
    return scope.block(...(await evaluateList(node.arguments_?.arguments_ ?? [], scope, machine)))
  },
}
