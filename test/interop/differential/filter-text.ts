import type { Filter, Test } from '../../../src/filter/tree.js'
import { textOf } from '../../filter/driver.js'

type Place = 'alone in a get' | 'top' | 'in parentheses'

const quoted = (bytes: Uint8Array | string) =>
  `'${(typeof bytes === 'string' ? bytes : textOf(bytes)).replaceAll("'", "''")}'`

function testText({ op, comparator }: Test): string | undefined {
  switch (comparator.type) {
    case 'binary':
    case 'binaryPrefix':
      return `${op}, ${quoted(`${comparator.type.toLowerCase()}:${textOf(comparator.bytes)}`)}`
    case 'substring':
      return `${op}, ${quoted(`substring:${comparator.text}`)}`
    case 'regex':
      return `${op}, ${quoted(`regexstring${comparator.ignoreCase ? 'nocase' : ''}:${comparator.pattern}`)}`
    default:
      return undefined
  }
}

function call(name: string, ...args: (string | number | bigint | boolean | undefined)[]) {
  if (args.includes(undefined)) return undefined
  return `${name[0]!.toUpperCase()}${name.slice(1)}Filter(${args.join(', ')})`
}

/**
 * Only at the top is precedence left to decide: HBase's parser loses an operator at a `)` that
 * closes two kinds of them.
 */
function operand(filter: Filter, parent: Filter, place: Place): string | undefined {
  const bindsTighter =
    'filter' in filter ? 'filters' in parent : filter.type === 'and' && parent.type === 'or'
  const isLeaf = !('filter' in filter || 'filters' in filter)
  if (isLeaf || (bindsTighter && place !== 'in parentheses')) return filterText(filter, 'top')
  const text = filterText(filter, 'in parentheses')
  return text && `(${text})`
}

/** The filter in HBase's language, a character for a byte, or undefined if that cannot say it. */
export function filterText(filter: Filter, place: Place): string | undefined {
  const { type } = filter
  const column = 'family' in filter ? `${quoted(filter.family)}, ${quoted(filter.qualifier)}` : ''
  switch (type) {
    case 'and':
    case 'or': {
      const parts = filter.filters.map((child) => operand(child, filter, place))
      if (parts.length < 2 || parts.includes(undefined)) return undefined
      return parts.join(` ${type.toUpperCase()} `)
    }
    case 'skip':
    case 'while': {
      const inner = operand(filter.filter, filter, place)
      return inner && `${type.toUpperCase()} ${inner}`
    }
    case 'row':
    case 'family':
    case 'qualifier':
    case 'value':
      return call(type, testText(filter))
    case 'prefix':
      return call(type, quoted(filter.prefix))
    case 'inclusiveStop':
      return call(type, quoted(filter.row))
    case 'page':
      return call(type, filter.rows)
    case 'columnPrefix':
      return call(
        filter.prefixes.length === 1 ? type : 'multipleColumnPrefix',
        ...filter.prefixes.map(quoted),
      )
    case 'columnRange': {
      const { start, includeStart, stop, includeStop } = filter.range
      return call(type, quoted(start), includeStart, quoted(stop), includeStop)
    }
    case 'columnPagination':
      if (typeof filter.from !== 'number') return undefined
      // Anywhere else, HBase's ColumnCountGetFilter ends the read at the first column too many.
      if (place === 'alone in a get' && filter.from === 0)
        return call('columnCountGet', filter.limit)
      return call(type, filter.limit, filter.from)
    case 'firstKeyOnly':
      return call(type)
    case 'keyOnly':
      return call(type, filter.lengthAsValue)
    case 'timestamps':
      return call(type, ...filter.timestamps)
    case 'columnValue':
      return call(type, column, testText(filter))
    case 'singleColumnValue':
    case 'singleColumnValueExclude':
      return call(type, column, testText(filter), filter.filterIfMissing, filter.latestVersionOnly)
    case 'dependentColumn': {
      const test = filter.test ? [testText(filter.test)] : []
      return call(type, column, filter.dropDependentColumn, ...test)
    }
    case 'multiRowRange':
    case 'fuzzyRow':
      return undefined
  }
}
