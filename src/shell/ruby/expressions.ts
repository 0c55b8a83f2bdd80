import type * as Prism from '@ruby/prism'
import { Arguments } from './arguments.js'
import { unsupported } from './errors.js'
import type { Machine, Rule, Rules } from './evaluator.js'
import { checkItemCount, joinWithin } from './limits.js'
import { bytesOf, integerLiteral, stringLiteral } from './literals.js'
import type { Scope } from './scope.js'
import { send } from './send.js'
import { isSequence, itemsOf } from './sequences.js'
import { RubyHash, RubyRange, RubyRegexp, RubySymbol, stringOf, type Value } from './values.js'

type NodeOf<Class> = Class extends { prototype: infer Node extends Prism.Node } ? Node : never

export function isNode<Name extends keyof typeof Prism>(
  node: Prism.Node,
  name: Name,
): node is NodeOf<(typeof Prism)[Name]> {
  return node.constructor.name === name
}

/** Evaluates the items of an array or the arguments of a call, and spreads `*splats`. */
export async function evaluateList(
  nodes: readonly Prism.Node[],
  scope: Scope,
  { evaluate }: Machine,
): Promise<Value[]> {
  const values: Value[] = []
  for (const node of nodes) {
    if (!isNode(node, 'SplatNode')) {
      const value = evaluate(node, scope)
      values.push(value instanceof Promise ? await value : value)
      continue
    }
    const spread = (await evaluate(node.expression, scope)) ?? []
    for (const item of isSequence(spread) ? itemsOf(spread) : [spread]) {
      checkItemCount(values.push(item))
    }
  }
  return values
}

const hash: Rule<{ elements: Prism.Node[] }> = async (node, scope, { evaluate }) => {
  const result = new RubyHash()
  for (const pair of node.elements) {
    if (!isNode(pair, 'AssocNode')) throw unsupported('** in a hash')
    result.set(await evaluate(pair.key, scope), await evaluate(pair.value, scope))
  }
  return result
}

const global: Rule<{ name: string }> = (node, _, { globals }) => globals.get(node.name) ?? null

export const EXPRESSIONS: Rules = {
  NilNode: () => null,
  TrueNode: () => true,
  FalseNode: () => false,
  IntegerNode: integerLiteral,
  FloatNode: (node) => node.value,
  StringNode: stringLiteral,
  SymbolNode: (node) => new RubySymbol(bytesOf(node.unescaped)),
  RegularExpressionNode: (node) => {
    if (node.isExtended()) throw unsupported('The x flag of a regular expression')
    const flags = (node.isIgnoreCase() ? '(?i)' : '') + (node.isMultiLine() ? '(?s)' : '')
    return new RubyRegexp(flags + bytesOf(node.unescaped))
  },
  InterpolatedStringNode: async (node, scope, machine) =>
    joinWithin(await evaluateList(node.parts, scope, machine), stringOf),
  EmbeddedStatementsNode: (node, scope, { evaluate }) => evaluate(node.statements, scope),
  EmbeddedVariableNode: (node, scope, { evaluate }) => evaluate(node.variable, scope),
  ParenthesesNode: (node, scope, { evaluate }) => evaluate(node.body, scope),
  ArrayNode: (node, scope, machine) => evaluateList(node.elements, scope, machine),
  HashNode: hash,
  KeywordHashNode: hash,
  RangeNode: async (node, scope, { evaluate }) => {
    const first = await evaluate(node.left, scope)
    return new RubyRange(first, await evaluate(node.right, scope), node.isExcludeEnd())
  },
  LocalVariableReadNode: (node, scope) => scope.get(node.name),
  GlobalVariableReadNode: global,
  InstanceVariableReadNode: global,
  ConstantReadNode: (node, _, machine) => machine.constant(node.name),
  ConstantPathNode: async (node, scope, machine) => {
    if (!node.parent) return machine.constant(node.name!)
    return send(await machine.evaluate(node.parent, scope), new Arguments(node.name!, []))
  },
}
