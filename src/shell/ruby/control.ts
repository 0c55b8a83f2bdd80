import type * as Prism from '@ruby/prism'
import { toError } from '../../model/errors.js'
import { assign } from './assignments.js'
import { fromText } from './byte-string.js'
import { matchesCase } from './collections.js'
import { Exit, Jump, unsupported } from './errors.js'
import type { Machine, Rule, Rules } from './evaluator.js'
import { evaluateList } from './expressions.js'
import { sourceOf } from './parser.js'
import type { Scope } from './scope.js'
import { itemsOf } from './sequences.js'
import { hostObject, isTruthy, type Result, type Value } from './values.js'

type Keyword = 'break' | 'next' | 'return'

class Leave extends Jump {
  constructor(
    readonly keyword: Keyword,
    readonly value: Value,
    /** Where the keyword is written, which decides what it leaves. */
    readonly scope: Scope,
  ) {
    super(keyword)
  }
}

/** Runs `body`, and lets the keyword end it with a value if written in a scope that `isOwn`. */
export async function until(
  keyword: Keyword,
  isOwn: (scope: Scope) => boolean,
  body: () => Result,
): Promise<Value> {
  try {
    return await body()
  } catch (error) {
    if (error instanceof Leave && error.keyword === keyword && isOwn(error.scope))
      return error.value
    throw error
  }
}

function leave(keyword: Keyword): Rule<{ arguments_: Prism.ArgumentsNode | null }> {
  return async (node, scope, machine) => {
    const values = await evaluateList(node.arguments_?.arguments_ ?? [], scope, machine)
    throw new Leave(keyword, values.length > 1 ? values : (values[0] ?? null), scope)
  }
}

/** One turn of a loop, or one call of a block. */
export async function turn(
  body: Prism.Node | null,
  scope: Scope,
  machine: Machine,
): Promise<Value> {
  await machine.pause()
  return until(
    'next',
    (from) => from === scope,
    () => machine.evaluate(body, scope),
  )
}

function loopWhile(wanted: boolean): Rule<Prism.WhileNode | Prism.UntilNode> {
  return (node, scope, machine) =>
    until(
      'break',
      (from) => from === scope,
      async () => {
        if (node.isBeginModifier()) await turn(node.statements, scope, machine)
        while (isTruthy(await machine.evaluate(node.predicate, scope)) === wanted) {
          await turn(node.statements, scope, machine)
        }
        return null
      },
    )
}

const rescuing: Rule<Prism.BeginNode> = async (node, scope, machine) => {
  const { rescueClause: rescue } = node
  const narrow = rescue?.exceptions.find(
    ({ location }) => !/^(StandardError|Exception|RuntimeError)$/.test(sourceOf(location)),
  )
  if (narrow || rescue?.subsequent) throw unsupported('Rescuing errors by their class')
  let value: Value
  try {
    value = await machine.evaluate(node.statements, scope)
  } catch (error) {
    if (!rescue || error instanceof Jump) throw error
    const message = fromText(toError(error).message)
    const caught = hostObject('RuntimeError', message, { message: () => message })
    if (rescue.reference) assign(rescue.reference, caught, scope, machine)
    return machine.evaluate(rescue.statements, scope)
  }
  return node.elseClause ? machine.evaluate(node.elseClause, scope) : value
}

export const CONTROL: Rules = {
  ProgramNode: async (node, scope, { evaluate }) => {
    try {
      return await evaluate(node.statements, scope)
    } catch (error) {
      // Outside of methods, `return` ends the script.
      throw error instanceof Leave ? new Exit(undefined) : error
    }
  },
  StatementsNode: async (node, scope, { evaluate }) => {
    let value: Value = null
    for (const statement of node.body) value = await evaluate(statement, scope)
    return value
  },
  AndNode: async (node, scope, { evaluate }) => {
    const left = await evaluate(node.left, scope)
    return isTruthy(left) ? evaluate(node.right, scope) : left
  },
  OrNode: async (node, scope, { evaluate }) => {
    const left = await evaluate(node.left, scope)
    return isTruthy(left) ? left : evaluate(node.right, scope)
  },
  IfNode: async (node, scope, { evaluate }) => {
    const holds = isTruthy(await evaluate(node.predicate, scope))
    return evaluate(holds ? node.statements : node.subsequent, scope)
  },
  UnlessNode: async (node, scope, { evaluate }) => {
    const holds = isTruthy(await evaluate(node.predicate, scope))
    return evaluate(holds ? node.elseClause : node.statements, scope)
  },
  ElseNode: (node, scope, { evaluate }) => evaluate(node.statements, scope),
  CaseNode: async (node, scope, { evaluate }) => {
    const subject = await evaluate(node.predicate, scope)
    for (const branch of node.conditions as Prism.WhenNode[]) {
      for (const condition of branch.conditions) {
        const pattern = await evaluate(condition, scope)
        if (node.predicate ? await matchesCase(pattern, subject) : isTruthy(pattern)) {
          return evaluate(branch.statements, scope)
        }
      }
    }
    return evaluate(node.elseClause, scope)
  },
  WhileNode: loopWhile(true),
  UntilNode: loopWhile(false),
  ForNode: (node, scope, machine) =>
    until(
      'break',
      (from) => from === scope,
      async () => {
        const collection = await machine.evaluate(node.collection, scope)
        for (const item of itemsOf(collection)) {
          assign(node.index, item, scope, machine)
          await turn(node.statements, scope, machine)
        }
        return collection
      },
    ),
  BreakNode: leave('break'),
  NextNode: leave('next'),
  ReturnNode: leave('return'),
  BeginNode: async (node, scope, machine) => {
    try {
      return await rescuing(node, scope, machine)
    } finally {
      await machine.evaluate(node.ensureClause?.statements ?? null, scope)
    }
  },
  RescueModifierNode: async (node, scope, { evaluate }) => {
    try {
      return await evaluate(node.expression, scope)
    } catch (error) {
      if (error instanceof Jump) throw error
      return evaluate(node.rescueExpression, scope)
    }
  },
}
