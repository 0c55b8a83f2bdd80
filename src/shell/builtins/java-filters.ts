import { FILTER_NAMES } from '../../filter/language.js'
import { type Arguments, mustBe } from '../ruby/arguments.js'
import type { ByteString } from '../ruby/byte-string.js'
import { flatten } from '../ruby/collections.js'
import { joinWithin } from '../ruby/limits.js'
import { HostObject, hostObject, RubyObject, stringOf, type Value } from '../ruby/values.js'

/* Scripts build filters as Java objects too. Each becomes its text in the filter language. */

const OPERATORS = {
  LESS: '<',
  LESS_OR_EQUAL: '<=',
  EQUAL: '=',
  NOT_EQUAL: '!=',
  GREATER_OR_EQUAL: '>=',
  GREATER: '>',
}
const COMPARATORS = {
  BinaryComparator: 'binary',
  BinaryPrefixComparator: 'binaryprefix',
  SubstringComparator: 'substring',
  RegexStringComparator: 'regexstring',
}

/** A filter, or an operator or comparator of one. */
export class JavaFilter extends RubyObject {
  constructor(
    readonly className: string,
    readonly text: ByteString,
  ) {
    super()
  }

  inspect(): ByteString {
    return this.text
  }
}

function quoted(bytes: ByteString): ByteString {
  return `'${bytes.replaceAll("'", "''")}'`
}

function argumentText(value: Value, previous: Value | undefined): ByteString {
  if (typeof value !== 'string') return stringOf(value)
  const isOperand = previous instanceof JavaFilter && previous.className === 'CompareOperator'
  return quoted(isOperand ? `binary:${value}` : value)
}

function javaClass(name: string, construct: (args: Arguments) => ByteString): [string, Value] {
  return [
    name,
    hostObject('Class', name, { new: (_, args) => new JavaFilter(name, construct(args)) }),
  ]
}

function operatorNamed(name: string): Value {
  if (!Object.hasOwn(OPERATORS, name)) {
    throw mustBe('An operator', `one of ${Object.keys(OPERATORS).join(', ')}`, name)
  }
  return new JavaFilter('CompareOperator', OPERATORS[name as keyof typeof OPERATORS])
}

const compareOperator = new HostObject('Class', 'CompareOperator', (name) => {
  if (name === 'valueOf') return (_, args) => operatorNamed(args.string())
  return /^[A-Z]/.test(name) ? () => operatorNamed(name) : undefined
})

export const FILTER_CLASSES: [string, Value][] = [
  ['CompareOperator', compareOperator],
  ['CompareFilter', hostObject('Class', 'CompareFilter', { CompareOp: () => compareOperator })],
  ...Object.entries(COMPARATORS).map(([name, kind]) =>
    javaClass(name, (args) => quoted(`${kind}:${args.string()}`)),
  ),
  ...FILTER_NAMES.map((name) =>
    javaClass(name, (args) => {
      const values = flatten(args.rest())
      return `${name}(${joinWithin(values.keys(), (i) => argumentText(values[i]!, values[i - 1]), ', ')})`
    }),
  ),
]
