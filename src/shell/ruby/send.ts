import { didYouMean } from '../suggest.js'
import type { Arguments } from './arguments.js'
import { toText } from './byte-string.js'
import { ARRAY_METHODS, HASH_METHODS, RANGE_METHODS, SEQUENCE_METHODS } from './collections.js'
import { ScriptError } from './errors.js'
import { INTEGER_METHODS, NUMERIC_METHODS } from './numbers.js'
import { isSequence } from './sequences.js'
import { STRING_METHODS } from './strings.js'
import {
  className,
  compare,
  equal,
  HostObject,
  inspect,
  isTruthy,
  type Method,
  type Methods,
  methods,
  RubyHash,
  RubyRange,
  stringOf,
  type Value,
} from './values.js'

const OBJECT_METHODS = methods<Value>({
  '==': (self, args) => equal(self, args.any()),
  '!=': (self, args) => !equal(self, args.any()),
  '!': (self) => !isTruthy(self),
  '<': (self, args) => compare(self, args.any()) < 0,
  '<=': (self, args) => compare(self, args.any()) <= 0,
  '>': (self, args) => compare(self, args.any()) > 0,
  '>=': (self, args) => compare(self, args.any()) >= 0,
  '<=>': (self, args) => BigInt(compare(self, args.any())),
  'nil?': (self) => self === null,
  'to_s toString': stringOf,
  inspect: (self) => inspect(self),
  class: className,
  'freeze dup': (self) => self,
})

const NIL_METHODS = methods<null>({ to_i: () => 0n, to_a: () => [] })

/** From the most particular. Each table is only ever called with the kind of value it is for. */
function tablesFor(value: Value): Methods<never>[] {
  if (value === null) return [NIL_METHODS, OBJECT_METHODS]
  if (typeof value === 'string') return [STRING_METHODS, OBJECT_METHODS]
  if (typeof value === 'bigint') return [NUMERIC_METHODS, INTEGER_METHODS, OBJECT_METHODS]
  if (typeof value === 'number') return [NUMERIC_METHODS, OBJECT_METHODS]
  if (Array.isArray(value)) return [ARRAY_METHODS, SEQUENCE_METHODS, OBJECT_METHODS]
  if (value instanceof RubyHash) return [HASH_METHODS, SEQUENCE_METHODS, OBJECT_METHODS]
  if (value instanceof RubyRange) return [RANGE_METHODS, SEQUENCE_METHODS, OBJECT_METHODS]
  return isSequence(value) ? [SEQUENCE_METHODS, OBJECT_METHODS] : [OBJECT_METHODS]
}

function methodOf(receiver: Value, name: string): Method<never> {
  const own = receiver instanceof HostObject ? receiver.method(name) : undefined
  if (own) return own
  const tables = tablesFor(receiver)
  for (const table of tables) {
    const method = table.get(name)
    if (method) return method
  }
  const known = tables.flatMap((table) => [...table.keys()])
  throw new ScriptError(
    `The method ${toText(name)} of ${className(receiver)} is not supported in this shell.` +
      didYouMean(name, known),
  )
}

/** Calls the method that `args` names. */
export async function send(receiver: Value, args: Arguments): Promise<Value> {
  const result = await methodOf(receiver, args.name)(receiver as never, args)
  args.end()
  return result
}
