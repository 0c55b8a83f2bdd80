import { NO_BYTES } from '../model/bytes.js'
import {
  checkBigInt,
  checkBoolean,
  checkBytes,
  checkChoice,
  checkInteger,
  checkKeys,
  checkList,
  checkString,
  isRecord,
  show,
} from '../model/check.js'
import { invalid } from '../model/errors.js'
import { MAX_TIMESTAMP } from '../model/limits.js'
import { checkFamilyName } from '../model/names.js'
import {
  Allowance,
  checkDepth,
  MAX_FILTER_BYTES,
  MAX_FILTERS,
  MAX_LIST_ITEMS,
  MAX_REGEX_SIZE,
} from './limits.js'
import { compileRegex, REGEX_SIZE_UNIT } from './regex.js'
import {
  BITWISE_OPERATORS,
  type Bounds,
  type Comparator,
  type Filter,
  type FuzzyKey,
  type NamedColumn,
  OPERATORS,
  type Test,
} from './tree.js'

type Fields = Record<string, unknown>

const MAX_LONG = 2n ** 63n - 1n
const ORDERED_COMPARATORS = ['binary', 'binaryPrefix', 'long']
const DIGIT_ZERO = 0x30

function flag(fields: Fields, name: string, otherwise: boolean): boolean {
  return fields[name] === undefined ? otherwise : checkBoolean(name, fields[name])
}

function count(what: string, value: unknown): number {
  return checkInteger(what, value, 0, Number.MAX_SAFE_INTEGER)
}

function fieldsOf(what: string, value: unknown): Fields {
  if (isRecord(value)) return value
  throw invalid(`${show(value)} is not ${what}`)
}

/** Reads an object. What is read from it has every field that it may have. */
function read<T extends object>(what: string, value: unknown, copy: (fields: Fields) => T): T {
  const result = copy(fieldsOf(what, value))
  checkKeys(what, value, Object.keys(result))
  return result
}

/**
 * Copies one filter tree from whatever a caller passed, within the limits. It fills in defaults,
 * and takes a string for bytes and bytes for a binary comparator.
 */
export class Checker {
  private readonly filters = new Allowance(MAX_FILTERS, 'filters in it')
  private readonly items = new Allowance(MAX_LIST_ITEMS, 'ranges, prefixes and timestamps')
  private readonly size = new Allowance(MAX_FILTER_BYTES, 'bytes')
  private readonly regexSize = new Allowance(MAX_REGEX_SIZE, REGEX_SIZE_UNIT)

  filter(value: unknown, depth = 0): Filter {
    checkDepth(depth)
    this.filters.spend(1)
    return read('a filter', value, (fields) => this.copyFilter(fields, depth))
  }

  comparator(value: unknown): Comparator {
    if (typeof value === 'string' || value instanceof Uint8Array) {
      return { type: 'binary', bytes: this.bytes('A comparator', value) }
    }
    const what = 'a string, a Uint8Array or a comparator'
    return read(what, value, (fields) => this.copyComparator(fields))
  }

  private copyFilter(fields: Fields, depth: number): Filter {
    const type = fields.type as Filter['type']
    switch (type) {
      case 'and':
      case 'or':
        return {
          type,
          filters: this.list('filters', fields.filters, (child) => this.filter(child, depth + 1)),
        }
      case 'skip':
      case 'while':
        return { type, filter: this.filter(fields.filter, depth + 1) }
      case 'row':
      case 'family':
      case 'qualifier':
      case 'value':
        return { type, ...this.test(fields) }
      case 'prefix':
        return { type, prefix: this.bytes('A row prefix', fields.prefix) }
      case 'inclusiveStop':
        return { type, row: this.bytes('A stop row', fields.row) }
      case 'multiRowRange':
        return { type, ranges: this.list('ranges', fields.ranges, (item) => this.rowRange(item)) }
      case 'fuzzyRow':
        return { type, keys: this.list('keys', fields.keys, (item) => this.fuzzyKey(item)) }
      case 'page':
        return { type, rows: count('The size of a page', fields.rows) }
      case 'columnPrefix':
        return {
          type,
          prefixes: this.list('prefixes', fields.prefixes, (item) =>
            this.bytes('A column prefix', item),
          ),
        }
      case 'columnRange':
        return { type, range: this.bounds(fields.range) }
      case 'columnPagination':
        return {
          type,
          limit: count('The number of columns', fields.limit),
          from:
            typeof fields.from === 'number'
              ? count('The offset of a page of columns', fields.from)
              : this.bytes('The first qualifier of a page of columns', fields.from),
        }
      case 'firstKeyOnly':
        return { type }
      case 'keyOnly':
        return { type, lengthAsValue: flag(fields, 'lengthAsValue', false) }
      case 'timestamps':
        return {
          type,
          timestamps: this.list('timestamps', fields.timestamps, (item) =>
            checkBigInt('A timestamp', item, 0n, MAX_TIMESTAMP),
          ),
        }
      case 'columnValue':
        return { type, ...this.column(fields), ...this.test(fields) }
      case 'singleColumnValue':
      case 'singleColumnValueExclude':
        return {
          type,
          ...this.column(fields),
          ...this.test(fields),
          filterIfMissing: flag(fields, 'filterIfMissing', false),
          latestVersionOnly: flag(fields, 'latestVersionOnly', true),
        }
      case 'dependentColumn':
        return {
          type,
          ...this.column(fields),
          dropDependentColumn: flag(fields, 'dropDependentColumn', false),
          test:
            fields.test === undefined
              ? undefined
              : read('a test', fields.test, (test) => this.test(test)),
        }
      default:
        throw invalid(`Unknown type of filter ${show(type satisfies never)}`)
    }
  }

  private copyComparator(fields: Fields): Comparator {
    const type = fields.type as Comparator['type']
    switch (type) {
      case 'binary':
      case 'binaryPrefix':
        return { type, bytes: this.bytes("A comparator's bytes", fields.bytes) }
      case 'long':
        return { type, value: checkBigInt('A long', fields.value, -MAX_LONG - 1n, MAX_LONG) }
      case 'substring':
        return { type, text: this.text('A substring', fields.text) }
      case 'regex': {
        const pattern = this.text('A regular expression', fields.pattern)
        const ignoreCase = flag(fields, 'ignoreCase', false)
        this.regexSize.spend(compileRegex(pattern, ignoreCase).size)
        return { type, pattern, ignoreCase }
      }
      case 'bit':
        return {
          type,
          bitwise: checkChoice('A bitwise operator', fields.bitwise, BITWISE_OPERATORS),
          bytes: this.bytes("A comparator's bytes", fields.bytes),
        }
      case 'null':
        return { type }
      default:
        throw invalid(`Unknown type of comparator ${show(type satisfies never)}`)
    }
  }

  private test(fields: Fields): Test {
    const op = checkChoice('An operator', fields.op, OPERATORS)
    const comparator = this.comparator(fields.comparator)
    if (op !== '=' && op !== '!=' && !ORDERED_COMPARATORS.includes(comparator.type)) {
      throw invalid(`A ${comparator.type} comparator can only be used with = and !=, not ${op}`)
    }
    return { op, comparator }
  }

  private column(fields: Fields): NamedColumn {
    return {
      family: checkFamilyName(fields.family),
      qualifier: this.bytes('A qualifier', fields.qualifier),
    }
  }

  private bounds(value: unknown): Bounds {
    return read('a range', value, (fields) => ({
      start: fields.start === undefined ? NO_BYTES : this.bytes('start', fields.start),
      includeStart: flag(fields, 'includeStart', true),
      stop: fields.stop === undefined ? NO_BYTES : this.bytes('stop', fields.stop),
      includeStop: flag(fields, 'includeStop', false),
    }))
  }

  private rowRange(value: unknown): Bounds {
    const range = this.bounds(value)
    if (range.stop.length > 0 && Buffer.compare(range.start, range.stop) > 0) {
      const [start, stop] = [range.start, range.stop].map((row) =>
        show(Buffer.from(row).toString()),
      )
      throw invalid(`A range of rows starts at ${start}, above its stop ${stop}`)
    }
    return range
  }

  private fuzzyKey(value: unknown): FuzzyKey {
    // Each runs as a filter of its own.
    this.filters.spend(1)
    return read('a fuzzy key', value, (fields) => {
      const key = this.bytes('A fuzzy key', fields.key)
      const mask = this.bytes('A mask', fields.mask)
      if (mask.length !== key.length) {
        throw invalid(`A fuzzy key of ${key.length} bytes has a mask of ${mask.length}`)
      }
      if (mask.some((byte) => byte > 1 && (byte & ~1) !== DIGIT_ZERO)) {
        throw invalid(`A mask holds only 0 (fixed) and 1 (any), not ${show(fields.mask)}`)
      }
      return { key, mask: mask.map((byte) => byte & 1) }
    })
  }

  private list<T>(what: string, value: unknown, copy: (item: unknown) => T): T[] {
    checkList(what, value)
    const items = value as unknown[]
    if (what !== 'filters') this.items.spend(items.length)
    const copies: T[] = []
    // Unlike map, this visits holes.
    for (const item of items) copies.push(copy(item))
    return copies
  }

  private bytes(what: string, value: unknown): Uint8Array {
    const bytes = checkBytes(what, value)
    this.size.spend(bytes.length)
    return bytes
  }

  private text(what: string, value: unknown): string {
    const text = checkString(what, value)
    this.size.spend(text.length)
    return text
  }
}
