import { comparators, filters } from '../../src/filter/builders.js'
import { type Filter, type Operator, OPERATORS } from '../../src/filter/tree.js'
import type { SeededRandom } from '../support/random.js'
import { bytesOf, type PlainCell } from './driver.js'

/* Few symbols, the extreme bytes among them, so that filters and data meet at their edges. */

export const FAMILIES = ['f', 'fa', 'g']
export const TIMESTAMPS = [2n ** 62n + 1n, 2n ** 62n, 2n ** 32n - 1n, 5n]
const SYMBOLS = ['\0', 'a', 'b', '\xff']
const QUALIFIERS = ['', '\0', 'a', 'a\0', 'aa', 'ab', 'b', '\xff', '\xff\xff']
const VALUES = ['', 'a', 'b', 'Ab', '\0\0\0\0\0\0\0\x01', '\xff'.repeat(8)]

/** What filters are made of. A character stands for a byte. */
export interface Vocabulary {
  qualifiers: readonly string[]
  values: readonly string[]
  timestamps: readonly bigint[]
}

const VOCABULARY: Vocabulary = { qualifiers: QUALIFIERS, values: VALUES, timestamps: TIMESTAMPS }

export function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make)
}

export function word(random: SeededRandom, length: number): string {
  return times(length, () => random.pick(SYMBOLS)).join('')
}

export function randomRows(random: SeededRandom, most = 12): PlainCell[][] {
  const keys = new Set(times(1 + random.int(most), () => word(random, 1 + random.int(3))))
  const rows = [...keys].sort().map((row) =>
    FAMILIES.filter(() => random.chance(0.6)).flatMap((family) =>
      QUALIFIERS.filter(() => random.chance(0.4)).flatMap((qualifier) =>
        TIMESTAMPS.filter(() => random.chance(0.4)).map((timestamp) => {
          return { row, family, qualifier, timestamp, value: random.pick(VALUES) }
        }),
      ),
    ),
  )
  return rows.filter((cells) => cells.length > 0)
}

export function randomLeaf(random: SeededRandom, vocabulary: Vocabulary): Filter {
  const flag = () => random.chance(0.5)
  const key = () => bytesOf(word(random, random.int(3)))
  const qualifier = () => bytesOf(random.pick(vocabulary.qualifiers))
  const value = () => bytesOf(random.pick(vocabulary.values))
  const column = () => [random.pick(FAMILIES), qualifier()] as const
  const test = (bytes: () => Uint8Array) => {
    if (random.chance(0.75)) {
      const ordered = [
        bytes(),
        bytes(),
        comparators.binaryPrefix(bytes()),
        comparators.long(random.int(4) - 2),
      ]
      return [random.pick(OPERATORS), random.pick(ordered)] as const
    }
    const unordered = [
      comparators.substring(random.pick(['', 'A', 'ab'])),
      comparators.regex(random.pick(['^a', 'b$', 'a.', '^$']), { ignoreCase: flag() }),
      comparators.bit(random.pick(['and', 'or', 'xor']), bytes()),
      comparators.null(),
    ]
    return [random.pick<Operator>(['=', '!=']), random.pick(unordered)] as const
  }
  const range = (bytes: () => Uint8Array) => {
    const [start, stop] = [bytes(), bytes()].sort((a, b) => Buffer.compare(a, b))
    return {
      start,
      stop: random.chance(0.8) ? stop : '',
      includeStart: flag(),
      includeStop: flag(),
    }
  }
  const fuzzyKey = (length = 1 + random.int(3)) => ({
    key: bytesOf(word(random, length)),
    mask: times(length, () => random.int(2)).join(''),
  })
  const options = () => ({ filterIfMissing: flag(), latestVersionOnly: flag() })
  return random.pick([
    () => filters.row(...test(key)),
    () => filters.family(...test(() => bytesOf(random.pick(FAMILIES)))),
    () => filters.qualifier(...test(qualifier)),
    () => filters.value(...test(value)),
    () => filters.prefix(key()),
    () => filters.inclusiveStop(key()),
    () => filters.multiRowRange(times(random.int(4), () => range(key))),
    () => filters.fuzzyRow(times(random.int(3), () => fuzzyKey())),
    () => filters.page(random.int(4)),
    () => filters.columnPrefix(qualifier()),
    () => filters.multipleColumnPrefix(times(random.int(4), qualifier)),
    () => filters.columnRange(range(qualifier)),
    () => filters.columnPagination(random.int(4), flag() ? random.int(3) : qualifier()),
    () => filters.firstKeyOnly(),
    () => filters.keyOnly({ lengthAsValue: flag() }),
    () => filters.timestamps(times(random.int(4), () => random.pick(vocabulary.timestamps))),
    () => filters.singleColumnValue(...column(), ...test(value), options()),
    () => filters.singleColumnValueExclude(...column(), ...test(value), options()),
    () => filters.columnValue(...column(), ...test(value)),
    () => {
      const [op, comparator] = test(value)
      const tested = flag() ? { op, comparator } : undefined
      return filters.dependentColumn(...column(), { dropDependentColumn: flag(), test: tested })
    },
  ])()
}

export function randomFilter(
  random: SeededRandom,
  depth = 3,
  leaf = () => randomLeaf(random, VOCABULARY),
): Filter {
  if (depth === 0 || random.chance(0.25)) return leaf()
  const child = () => randomFilter(random, depth - 1, leaf)
  const children = () => times(random.pick([0, 1, 2, 2, 2, 2, 3, 3]), child)
  if (random.chance(0.2)) return random.pick([filters.skip, filters.while])(child())
  return random.pick([filters.and, filters.or])(...children())
}
