import { FILTER_NAMES } from '../../filter/language.js'
import { asBoolean } from '../options.js'
import { type Arguments, mustBe } from '../ruby/arguments.js'
import type { ByteString } from '../ruby/byte-string.js'
import { flatten } from '../ruby/collections.js'
import { joinWithin } from '../ruby/limits.js'
import { HostObject, hostObject, type Method, stringOf, type Value } from '../ruby/values.js'

/* Scripts build filters as Java objects too. Each becomes its text in the filter language. */

const COMPARE_OPERATORS = {
  LESS: '<',
  LESS_OR_EQUAL: '<=',
  EQUAL: '=',
  NOT_EQUAL: '!=',
  GREATER_OR_EQUAL: '>=',
  GREATER: '>',
}
const LIST_OPERATORS = { MUST_PASS_ALL: 'AND', MUST_PASS_ONE: 'OR' }
const COMPARATORS = {
  BinaryComparator: 'binary',
  BinaryPrefixComparator: 'binaryprefix',
  SubstringComparator: 'substring',
  RegexStringComparator: 'regexstring',
}

/** A filter, or an operator or comparator of one. Its methods may change its text. */
export class JavaFilter extends HostObject {
  constructor(
    className: string,
    private readonly text: () => ByteString,
    setters: Record<string, Method<null>> = {},
  ) {
    super(className, className, (name) =>
      Object.hasOwn(setters, name) ? setters[name] : undefined,
    )
  }

  override inspect(): ByteString {
    return this.text()
  }
}

function isA(className: string, value: Value | undefined): value is JavaFilter {
  return value instanceof JavaFilter && value.className === className
}

function quoted(bytes: ByteString): ByteString {
  return `'${bytes.replaceAll("'", "''")}'`
}

/** Plain bytes after an operator are compared as binary. */
function argumentTexts(args: Arguments): ByteString[] {
  return flatten(args.rest()).map((value, i, values) => {
    if (typeof value !== 'string') return stringOf(value)
    return quoted(isA('CompareOperator', values[i - 1]) ? `binary:${value}` : value)
  })
}

function newFilter(name: string, args: Arguments): JavaFilter {
  const texts = argumentTexts(args)
  const text = (): ByteString => `${name}(${joinWithin(texts, String, ', ')})`
  if (!name.startsWith('SingleColumnValue')) return new JavaFilter(name, text)
  if (texts.length === 4) texts.push('false', 'true')
  const setter =
    (index: number): Method<null> =>
    (_, flag) => {
      texts[index] = String(asBoolean(`The argument of ${flag.name}`, flag.any()))
      return null
    }
  return new JavaFilter(name, text, {
    setFilterIfMissing: setter(4),
    setLatestVersionOnly: setter(5),
  })
}

/** A list holds its filters, not copies of them: one may be changed after it was added. */
function newList(args: Arguments): JavaFilter {
  const operator = isA('Operator', args.peek()) ? stringOf(args.any()) : 'AND'
  const filters: Value[] = []
  const add = (added: Arguments): null => {
    for (const filter of flatten(added.rest())) {
      if (!(filter instanceof JavaFilter))
        throw mustBe('An item of a FilterList', 'a filter', filter)
      // A nested list is copied, so that none can come to hold itself.
      filters.push(filter.className === 'FilterList' ? stringOf(filter) : filter)
    }
    return null
  }
  add(args)
  const text = (): ByteString => `(${joinWithin(filters, stringOf, ` ${operator} `)})`
  return new JavaFilter('FilterList', text, { addFilter: (_, added) => add(added) })
}

function javaEnum(className: string, members: Record<string, ByteString>): HostObject {
  const member = (name: string): JavaFilter => {
    if (Object.hasOwn(members, name)) return new JavaFilter(className, () => members[name]!)
    throw mustBe('An operator', `one of ${Object.keys(members).join(', ')}`, name)
  }
  return new HostObject('Class', className, (name) => {
    if (name === 'valueOf') return (_, args) => member(args.string())
    return /^[A-Z]/.test(name) ? () => member(name) : undefined
  })
}

function javaClass(name: string, methods: Record<string, Method<null>>): [string, Value] {
  return [name, hostObject('Class', name, methods)]
}

const compareOperator = javaEnum('CompareOperator', COMPARE_OPERATORS)

export const FILTER_CLASSES: [string, Value][] = [
  ['CompareOperator', compareOperator],
  javaClass('CompareFilter', { CompareOp: () => compareOperator }),
  javaClass('FilterList', {
    new: (_, args) => newList(args),
    Operator: () => javaEnum('Operator', LIST_OPERATORS),
  }),
  ...Object.entries(COMPARATORS).map(([name, kind]) =>
    javaClass(name, {
      new: (_, args) => {
        const text = quoted(`${kind}:${args.string()}`)
        return new JavaFilter(name, () => text)
      },
    }),
  ),
  ...FILTER_NAMES.map((name) => javaClass(name, { new: (_, args) => newFilter(name, args) })),
]
