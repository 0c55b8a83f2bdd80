import type * as Prism from '@ruby/prism'
import { Arguments } from './arguments.js'
import { unsupported } from './errors.js'
import type { Machine, Rule, Rules } from './evaluator.js'
import { evaluateList, isNode } from './expressions.js'
import { describeNode } from './literals.js'
import type { Scope } from './scope.js'
import { send } from './send.js'
import { isTruthy, type Value } from './values.js'

interface Write {
  readonly name: string
  readonly value: Prism.Node
}

function isLocal(name: string): boolean {
  return !/^[A-Z$@]/.test(name)
}

function read(name: string, scope: Scope, machine: Machine): Value {
  return isLocal(name) ? scope.get(name) : (machine.globals.get(name) ?? null)
}

function write(name: string, value: Value, scope: Scope, machine: Machine): Value {
  if (isLocal(name)) scope.set(name, value)
  else machine.globals.set(name, value)
  return value
}

/** Assigns to a variable or parameter, or takes an array apart for several. */
export function assign(target: Prism.Node, value: Value, scope: Scope, machine: Machine): void {
  if (isNode(target, 'MultiTargetNode') || isNode(target, 'MultiWriteNode')) {
    if (target.rest) throw unsupported('* on the left of an assignment')
    const values = Array.isArray(value) ? value : [value]
    target.lefts.forEach((left, i) => assign(left, values[i] ?? null, scope, machine))
  } else if (/(Variable|Constant)Target|RequiredParameter/.test(target.constructor.name)) {
    write((target as Prism.LocalVariableTargetNode).name, value, scope, machine)
  } else {
    throw unsupported(describeNode(target))
  }
}

const plain: Rule<Write> = async (node, scope, machine) =>
  write(node.name, await machine.evaluate(node.value, scope), scope, machine)

const withOperator: Rule<Write & { binaryOperator: string }> = async (node, scope, machine) => {
  const current = read(node.name, scope, machine)
  const args = new Arguments(node.binaryOperator, [await machine.evaluate(node.value, scope)])
  return write(node.name, await send(current, args), scope, machine)
}

const unlessSet: Rule<Write> = (node, scope, machine) => {
  const current = read(node.name, scope, machine)
  return isTruthy(current) ? current : plain(node, scope, machine)
}

const indexed: Rule<Prism.IndexOperatorWriteNode | Prism.IndexOrWriteNode> = async (
  node,
  scope,
  machine,
) => {
  const receiver = await machine.evaluate(node.receiver, scope)
  const index = await evaluateList(node.arguments_?.arguments_ ?? [], scope, machine)
  const current = await send(receiver, new Arguments('[]', index))
  if (!('binaryOperator' in node) && isTruthy(current)) return current
  let value = await machine.evaluate(node.value, scope)
  if ('binaryOperator' in node) {
    value = await send(current, new Arguments(node.binaryOperator, [value]))
  }
  return send(receiver, new Arguments('[]=', [...index, value]))
}

export const ASSIGNMENTS: Rules = {
  LocalVariableWriteNode: plain,
  GlobalVariableWriteNode: plain,
  InstanceVariableWriteNode: plain,
  ConstantWriteNode: plain,
  LocalVariableOperatorWriteNode: withOperator,
  GlobalVariableOperatorWriteNode: withOperator,
  InstanceVariableOperatorWriteNode: withOperator,
  LocalVariableOrWriteNode: unlessSet,
  GlobalVariableOrWriteNode: unlessSet,
  InstanceVariableOrWriteNode: unlessSet,
  IndexOperatorWriteNode: indexed,
  IndexOrWriteNode: indexed,
  MultiWriteNode: async (node, scope, machine) => {
    const value = await machine.evaluate(node.value, scope)
    assign(node, value, scope, machine)
    return value
  },
}
