import { comparators, type FamilyOptions, filters, type ScanOptions } from '../../../src/index.js'
import type { Condition, Filter, GetOptions } from '../../../src/index.js'
import { OPERATORS } from '../../../src/filter/tree.js'
import { bytesOf, textOf } from '../../filter/driver.js'
import { FAMILIES, randomFilter, randomLeaf, times, word } from '../../filter/random-filters.js'
import type { SeededRandom } from '../../support/random.js'
import { readDiffers, writeDiffers } from './data-differences.js'
import { COUNTER, filterDiffers, partDiffers, type Setting, sizeOf } from './filter-differences.js'
import { filterText } from './filter-text.js'
import { Ledger } from './ledger.js'
import type { Column, ColumnName, Creation, Deletion, Read, Step, Write } from './operation.js'

const DAY_SECONDS = 86_400
const SHORTEST_ROW = 2
const QUALIFIERS = ['\0', 'a', 'a\0', 'ab', 'b', '\xff']
const VALUES = ['', 'a', 'b', 'Ab', "a'b", 'b\n', '\0\0\0\0\0\0\0\x01', '\xff'.repeat(8)]
const COUNTS = ['\0\0\0\0\0\0\0\x01', '\xff'.repeat(8), `\x7f${'\xff'.repeat(7)}`]

/** Each table takes the next three. */
const FAMILY_OPTIONS: FamilyOptions[] = [
  { versions: 1 },
  { versions: 3 },
  { versions: 'all' },
  { versions: 2, keepDeletedCells: true },
  { versions: 'all', keepDeletedCells: true },
  { versions: 2, ttlSeconds: DAY_SECONDS },
  { versions: 4, minVersions: 2, ttlSeconds: DAY_SECONDS },
  { versions: 'all', keepDeletedCells: 'ttl', ttlSeconds: DAY_SECONDS },
  { versions: 1, keepDeletedCells: true },
  { versions: 'all', minVersions: 1, keepDeletedCells: 'ttl', ttlSeconds: DAY_SECONDS },
]

function drawUntil<T>(draw: () => T, isFit: (drawn: T) => boolean): T {
  for (;;) {
    const drawn = draw()
    if (isFit(drawn)) return drawn
  }
}

/** Draws operations on one table, and draws again where the stores are known to differ. */
export class Generator {
  readonly ledger: Ledger
  readonly creation: Creation
  readonly rows: string[]
  /** Stamps that the server gave to puts, the latest last. */
  readonly stamps: bigint[] = []
  private readonly qualifiers: string[]
  private readonly anHourAgo = BigInt(Date.now() - 3_600_000)

  constructor(
    private readonly random: SeededRandom,
    name: string,
    tableNumber: number,
  ) {
    this.rows = [...new Set(times(12, () => word(random, SHORTEST_ROW + random.int(2))))].sort()
    this.qualifiers = tableNumber % 2 === 0 ? QUALIFIERS : ['', ...QUALIFIERS]
    const families = Object.fromEntries(
      FAMILIES.map((family, i) => [
        family,
        { ...FAMILY_OPTIONS[(3 * tableNumber + i) % FAMILY_OPTIONS.length], blockSizeBytes: 1024 },
      ]),
    )
    const splits = tableNumber % 3 === 0 ? [] : ['b']
    this.creation = { type: 'create', name, families, splits: splits.map(bytesOf) }
    this.ledger = new Ledger(families, splits)
  }

  write(): Write {
    const { random } = this
    for (;;) {
      const row = random.pick(this.rows)
      const steps = times(random.chance(0.8) ? 1 : 2 + random.int(3), () => this.step(row))
      const condition = random.chance(0.15) ? this.condition(row) : undefined
      const write: Write = { type: 'write', row: bytesOf(row), steps, condition }
      if (!writeDiffers(write, this.ledger)) return write
    }
  }

  read(): Read {
    const { random } = this
    for (;;) {
      const isGet = random.chance(0.35)
      const row = random.chance(0.95) ? random.pick(this.rows) : word(random, 2)
      const options: ScanOptions = { ...this.selection(), ...(isGet ? {} : this.bounds()) }
      const rows = isGet ? [row] : this.rowsWithin(options)
      const asked = (options.columns ?? FAMILIES) as Column[]
      const columns = asked.filter((column) => !readDiffers(column, options, rows, this.ledger))
      if (columns.length === 0) continue
      const read = { ...options, ...(columns.length < asked.length && { columns }) }
      if (random.chance(0.7)) read.filter = this.filter(this.setting(read, rows, !isGet))
      const isBrief = random.chance(0.1)
      if (isGet) return { type: isBrief ? 'exists' : 'get', row: bytesOf(row), options: read }
      return { type: isBrief ? 'count' : 'scan', options: read }
    }
  }

  /** Expired where there is a TTL, recent, a server's own, or far ahead. */
  private timestamp(chanceOfFuture = 0.1): bigint {
    const { random, stamps } = this
    const offset = BigInt(random.int(6))
    if (random.chance(chanceOfFuture)) return 2n ** 62n + offset
    if (stamps.length > 0 && random.chance(0.4)) return random.pick(stamps.slice(-100))
    return random.chance(0.3) ? offset : this.anHourAgo + offset
  }

  private column(qualifiers = [...this.qualifiers, COUNTER]): ColumnName {
    return { family: this.random.pick(FAMILIES), qualifier: bytesOf(this.random.pick(qualifiers)) }
  }

  private value({ qualifier }: ColumnName) {
    return bytesOf(this.random.pick(textOf(qualifier) === COUNTER ? COUNTS : VALUES))
  }

  private step(row: string): Step {
    const { random } = this
    const kind = random()
    if (kind < 0.25) return { delete: this.deletion(row) }
    if (kind < 0.32)
      return { append: this.column(this.qualifiers), value: bytesOf(word(random, 1)) }
    if (kind < 0.42) {
      // Most of the other columns are not 8 bytes wide, which both stores must refuse.
      const increment = this.column(random.chance(0.9) ? [COUNTER] : this.qualifiers)
      return { increment, by: random.pick([1n, 1n, -3n, 0n, 2n ** 63n - 1n]) }
    }
    const timestamp = random.chance(0.5) ? this.timestamp() : undefined
    const put = times(1 + random.int(3), () => this.column()).map((column) => ({
      ...column,
      value: this.value(column),
      timestamp,
    }))
    return { put }
  }

  private deletion(row: string): Deletion {
    const { random } = this
    const column = this.column()
    // A marker far ahead hides every put until a major compaction, so there are few.
    const upTo = random.chance(0.6) ? { upTo: this.timestamp(0.02) } : {}
    const stored = this.ledger.history(row, column.family).puts.get(textOf(column.qualifier))
    const version = stored && random.chance(0.8) ? random.pick(stored) : this.timestamp()
    const kind = random()
    if (kind < 0.05) return upTo
    if (kind < 0.15) return { columns: [column.family], ...upTo }
    if (kind < 0.3) return { columns: [column.family], version }
    if (kind < 0.55) return { columns: times(1 + random.int(2), () => this.column()), ...upTo }
    return { columns: [column], version: kind < 0.8 ? version : 'latest' }
  }

  private condition(row: string): Condition {
    const { random } = this
    if (random.chance(0.4)) return { filter: this.filter(this.setting({}, [row], false)) }
    // HBase's client cannot tell an empty value from a missing one. A counter is never empty.
    if (random.chance(0.3)) return { column: this.column([COUNTER]), exists: random.chance(0.5) }
    const value = bytesOf(random.pick(VALUES.filter((text) => text !== '')))
    return { column: this.column(), op: random.pick(OPERATORS), value }
  }

  private selection(): GetOptions {
    const { random } = this
    const [min, max] = [this.timestamp(), this.timestamp()].sort((a, b) => (a < b ? -1 : 1))
    const time = random.pick<GetOptions>([
      { timestamp: min },
      { timeRange: [min!, max!] },
      { timeRange: [0n, max!] },
      { timeRange: [min!, 2n ** 63n - 1n] },
    ])
    const columns = FAMILIES.filter(() => random.chance(0.6)).flatMap((family): Column[] =>
      random.chance(0.4)
        ? [family]
        : times(1 + random.int(4), () => ({ ...this.column(), family })),
    )
    return {
      ...(columns.length > 0 && random.chance(0.3) && { columns }),
      ...(random.chance(0.6) && { versions: random.pick([1, 2, 3, 'all', 'all'] as const) }),
      ...(random.chance(0.25) && time),
    }
  }

  private bounds(): ScanOptions {
    const { random } = this
    const reversed = random.chance(0.3)
    const limit = random.chance(0.2) ? 1 + random.int(6) : undefined
    // In reverse, HBase's client takes a prefix's ends the wrong way round.
    if (!reversed && random.chance(0.15)) return { prefix: bytesOf(word(random, 1)), limit }
    const key = () =>
      random.chance(0.6) ? random.pick(this.rows) : word(random, 1 + random.int(2))
    const keys = [key(), key()].sort()
    const [start, stop] = reversed ? keys.toReversed() : keys
    return {
      reversed,
      limit,
      ...(random.chance(0.6) && { startRow: bytesOf(start!), includeStartRow: random.chance(0.7) }),
      ...(random.chance(0.6) && {
        stopRow: bytesOf(stop!),
        includeStopRow: random.chance(0.3),
      }),
    }
  }

  /** With both bounds included, which errs on the safe side. */
  private rowsWithin(options: ScanOptions, keys = this.rows) {
    const bounds = [options.startRow, options.stopRow].map((row) => row && textOf(row as Buffer))
    const [low, high] = options.reversed ? bounds.toReversed() : bounds
    return keys.filter((row) => (!low || row >= low) && (!high || row <= high))
  }

  private setting(options: ScanOptions, rows: string[], isScan: boolean): Setting {
    const histories = (row: string) => FAMILIES.map((family) => this.ledger.history(row, family))
    const isShown = (row: string) =>
      histories(row).some((history) =>
        [...history.puts.keys()].some((qualifier) =>
          history.undeleted(qualifier).some((timestamp) => !history.hasExpired(timestamp)),
        ),
      )
    const isNarrowed = options.columns || options.timeRange || options.timestamp !== undefined
    const crossesRegions = isScan && this.rowsWithin(options, this.ledger.splits).length > 0
    // Given qualifiers, HBase shows the filter the key at which it starts in each region.
    const showsStart = isScan && options.columns?.some((column) => typeof column !== 'string')
    const shortestStart = Math.min(options.startRow?.length ?? 0, crossesRegions ? 1 : Infinity)
    return {
      isScan,
      crossesRegions,
      shortestKey: Math.min(SHORTEST_ROW, showsStart ? shortestStart : Infinity),
      reversed: options.reversed ?? false,
      hasHiddenRows: Boolean(isNarrowed) || !rows.every(isShown),
      hasVersionsOfEmptyQualifier: rows
        .flatMap(histories)
        .some((history) => (history.puts.get('')?.length ?? 0) > 1),
    }
  }

  private tree(setting: Setting): Filter {
    const { random } = this
    const timestamps = times(4, () => this.timestamp())
    const vocabulary = { qualifiers: ['', ...QUALIFIERS, COUNTER], values: VALUES, timestamps }
    const anyLeaf = () =>
      random.chance(0.05) ? this.counterTest() : randomLeaf(random, vocabulary)
    const leaf = () => drawUntil(anyLeaf, (filter) => !partDiffers(filter, setting))
    // The rules refuse large trees most often, so the size is settled first.
    const leastSize = random.pick([1, 1, 2, 3, 3, 3, 4, 5, 6])
    return drawUntil(
      () => randomFilter(random, Math.min(leastSize - 1, 3), leaf),
      (filter) => sizeOf(filter) >= leastSize && !filterDiffers(filter, setting),
    )
  }

  private filter(setting: Setting): Filter | Uint8Array {
    const tree = this.tree(setting)
    const place = setting.isScan ? 'top' : 'alone in a get'
    const text = this.random.chance(0.6) ? filterText(tree, place) : undefined
    return text === undefined ? tree : bytesOf(text)
  }

  private counterTest(): Filter {
    const { random } = this
    const test = random.pick([filters.columnValue, filters.singleColumnValue])
    const long = comparators.long(random.int(5) - 2)
    return test(random.pick(FAMILIES), COUNTER, random.pick(OPERATORS), long)
  }
}
