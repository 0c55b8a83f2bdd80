import assert from 'node:assert/strict'
import type {
  Cell,
  Deletion,
  FamilyOptions,
  GetOptions,
  Mutation,
  Row,
  Table,
} from '../../src/index.js'
import type { SeededRandom } from '../support/random.js'
import { describeCell, FAR_FUTURE, type Model, type Place, type Selection } from './model.js'

const ROW_STEMS = ['a', 'ab', 'b\0', 'm', 'org.example.www/a/long/shared/prefix/', '\xff']
const QUALIFIERS = ['', 'a', 'a\0', 'b', 'count', '\xff\xff']

export const bytes = (latin1: string) => Buffer.from(latin1, 'latin1')
export const latin1 = (data: Uint8Array) => Buffer.from(data).toString('latin1')

export function randomLayout(random: SeededRandom): FamilyOptions {
  return {
    blockSizeBytes: random.pick([1024, 1024, 4096, 16_384]),
    compression: random.pick(['none', 'none', 'lz4', 'snappy', 'gz'] as const),
    bloomFilter: random.chance(0.7),
    blockCache: random.chance(0.8),
  }
}

export function randomFamily(random: SeededRandom): FamilyOptions {
  const family = { ...randomLayout(random), newVersionBehavior: random.chance(0.65) }
  const versions = random.pick([1, 2, 3, 5, 'all'] as const)
  const retention = random.pick<FamilyOptions>([
    {},
    {},
    { ttlSeconds: 30 },
    { ttlSeconds: 10, minVersions: versions === 1 ? 1 : random.pick([1, 2]) },
    { keepDeletedCells: true },
    { keepDeletedCells: true, ttlSeconds: 30 },
  ])
  return { ...family, versions, ...retention }
}

function describeFound(row: Uint8Array, { family, qualifier, timestamp, value }: Cell) {
  const texts = { row: latin1(row), qualifier: latin1(qualifier), value: latin1(value) }
  return describeCell({ ...texts, family, timestamp })
}

const linesOf = (row: Row | undefined) =>
  row?.cells.map((cell) => describeFound(row.key, cell)) ?? []

/** Makes random calls on a table and on its model, and expects the same answers. */
export class Workload {
  private readonly rowsPerStem: number
  private readonly extraQualifiers: number
  private readonly deleteShare: number
  private readonly maxPadding: number
  private serial = 0

  constructor(
    private readonly random: SeededRandom,
    public model: Model,
    private readonly table: () => Table,
    private readonly now: () => bigint,
  ) {
    this.rowsPerStem = random.pick([0, 1, 1, 3, 20])
    this.extraQualifiers = random.pick([0, 0, 30])
    this.deleteShare = random.pick([0.03, 0.15, 0.3])
    this.maxPadding = random.pick([0, 40, 600])
  }

  row() {
    if (this.rowsPerStem === 0) return this.random.pick(['a', 'm'])
    return (
      this.random.pick(ROW_STEMS) +
      '\0xy\xff0123456789abcdef'.slice(0, this.random.int(this.rowsPerStem))
    )
  }

  async write() {
    const { random, model } = this
    if (random.chance(0.1)) return this.putMany()
    const row = this.row()
    const guard = random.chance(0.15) ? this.place(row) : undefined
    if (guard) {
      const exists = random.chance(0.5)
      const holds = (model.newest(guard) !== undefined) === exists
      const steps = holds ? this.steps(row, [], model.timestampsUnder(guard)) : [{ delete: {} }]
      if (steps.length === 0) return
      const condition = { column: columnOf(guard), exists }
      return assert.deepEqual(
        await this.table().checkAndMutate(bytes(row), condition, steps),
        holds,
      )
    }
    const results: string[] = []
    const steps = this.steps(row, results)
    if (steps.length === 0) return
    const written = await this.table().mutate(bytes(row), steps)
    assert.deepEqual(written?.cells.map((cell) => latin1(cell.value)) ?? [], results)
  }

  async expectGet() {
    const row = this.row()
    const selection = this.selection()
    const expected = this.model.read(row, selection)
    const options = optionsOf(selection)
    assert.deepEqual(linesOf(await this.table().get(bytes(row), options)), expected)
    assert.deepEqual(await this.table().exists(bytes(row), options), expected.length > 0)
  }

  async expectScan() {
    const { random, model } = this
    const maybe = <T>(share: number, make: () => T) => (random.chance(share) ? make() : undefined)
    const selection = this.selection()
    const reversed = random.chance(0.4)
    const [start, stop] = [maybe(0.5, () => this.row()), maybe(0.4, () => this.row())]
    const prefix = maybe(0.2, () => random.pick(ROW_STEMS))
    const limit = maybe(0.3, () => random.int(5))
    const [includeStartRow, includeStopRow] = [random.chance(0.7), random.chance(0.3)]
    const precedes = (a: string | undefined, b: string | undefined, orEqual: boolean) =>
      a === undefined || b === undefined || (a === b ? orEqual : a < b !== reversed)
    const expected = (reversed ? model.rowKeys().reverse() : model.rowKeys())
      .filter((row) => precedes(start, row, includeStartRow) && precedes(row, stop, includeStopRow))
      .filter((row) => row.startsWith(prefix ?? ''))
      .map((row) => model.read(row, selection))
      .filter((lines) => lines.length > 0)
      .slice(0, limit)

    const [startRow, stopRow, prefixBytes] = [start, stop, prefix].map((key) => bytes(key ?? ''))
    const bounds = { startRow, stopRow, includeStartRow, includeStopRow, prefix: prefixBytes }
    const options = { ...optionsOf(selection), ...bounds, reversed, limit }
    assert.deepEqual((await this.table().scan(options).toArray()).map(linesOf), expected)
    assert.deepEqual(await this.table().count(options), expected.length)
  }

  async expectEverything() {
    const { model } = this
    const lines: string[] = []
    for await (const cell of this.table().scan({ versions: 'all' }).cells()) {
      lines.push(describeFound(cell.row, cell))
    }
    assert.deepEqual(
      lines,
      model.rowKeys().flatMap((row) => model.read(row, { versions: Infinity })),
    )
  }

  /** It gives every timestamp, since a merge between two of its shares would move the server's on. */
  private async putMany() {
    const puts = Array.from({ length: 1 + this.random.int(30) }, () => this.row()).flatMap((row) =>
      this.put(this.place(row), this.now()).map(({ put, ...options }) => ({
        row: bytes(row),
        cells: put,
        ...options,
      })),
    )
    await this.table().putMany(puts)
  }

  private steps(row: string, results: string[], lift?: (place: Place) => bigint | undefined) {
    const { random } = this
    return Array.from({ length: random.pick([1, 1, 1, 2, 6]) }).flatMap((): Mutation[] => {
      if (random.chance(this.deleteShare)) return [{ delete: this.deletion(row) }]
      if (random.chance(0.15)) return this.update(this.place(row), results)
      const place = this.place(row)
      return this.put(place, undefined, lift?.(place))
    })
  }

  private put(place: Place, otherwise?: bigint, lifted?: bigint) {
    const { random, model } = this
    const timestamp = random.chance(0.5) ? this.timestamp() : otherwise
    const ttlMs = random.chance(0.04) ? random.pick([500, 5000, 60_000]) : undefined
    const isBornExpired = ttlMs !== undefined && timestamp !== undefined && random.chance(0.8)
    if (isBornExpired || !model.isSettled(place, timestamp ?? lifted)) return []
    const value = `v${this.serial++}${'.'.repeat(random.int(this.maxPadding + 1))}`
    model.put(place, value, timestamp, ttlMs, lifted)
    return [{ put: [{ ...columnOf(place), value }], timestamp, ttlMs }]
  }

  private update(place: Place, results: string[]): Mutation[] {
    const { model } = this
    const timestamp = model.timestampOfUpdate(place)
    if (!model.isSettled(place, timestamp)) return []
    const current = model.newest(place)?.value
    const isCounter = place.qualifier === 'count' && (current?.length ?? 8) === 8
    const sum = Buffer.alloc(8)
    if (isCounter) sum.writeBigInt64BE((current ? bytes(current).readBigInt64BE() : 0n) + 3n)
    const value = isCounter ? latin1(sum) : `${current ?? ''}+`
    model.put(place, value, timestamp)
    results.push(value)
    const column = columnOf(place)
    return [isCounter ? { increment: column, by: 3 } : { append: column, value: '+' }]
  }

  private deletion(row: string): Deletion {
    const { random, model } = this
    const place = this.place(row)
    const scope = random.pick(['column', 'column', 'column', 'family', 'row'])
    const stored = model.newest(place)?.timestamp
    const timestamp =
      stored !== undefined && stored < this.now() && random.chance(0.5) ? stored : this.timestamp()
    const extent = random.pick<{ upTo?: bigint; version?: bigint | 'latest' }>([
      {},
      { upTo: timestamp >= FAR_FUTURE && random.chance(0.9) ? 5n : timestamp },
      { version: timestamp },
      { version: scope === 'column' ? 'latest' : timestamp },
    ])
    const qualifier = scope === 'column' ? place.qualifier : undefined
    for (const family of scope === 'row' ? Object.keys(model.families) : [place.family]) {
      model.delete({ row, family, qualifier, ...extent })
    }
    if (scope === 'row') return extent
    return { columns: [scope === 'column' ? columnOf(place) : place.family], ...extent }
  }

  private place(row: string): Place {
    const { random } = this
    const qualifier =
      this.extraQualifiers > 0 && random.chance(0.6)
        ? `q${random.int(this.extraQualifiers)}`
        : random.pick(QUALIFIERS)
    return { row, family: random.pick(Object.keys(this.model.families)), qualifier }
  }

  /** Few enough to collide: tiny ones, whole seconds of the recent past, and the far future. */
  private timestamp() {
    const { random } = this
    if (random.chance(0.08)) return FAR_FUTURE + BigInt(random.int(3))
    if (random.chance(0.4)) return BigInt(random.int(14))
    return (this.now() / 1000n - BigInt(1 + random.int(20))) * 1000n
  }

  private selection(): Selection {
    const { random } = this
    const columns = Array.from({ length: 1 + random.int(3) }, () => {
      const { family, qualifier } = this.place('')
      return random.chance(0.25) ? { family } : { family, qualifier }
    })
    const [a, b] = [
      random.chance(0.5) ? 0n : this.timestamp(),
      this.timestamp() + BigInt(random.int(2)),
    ]
    return {
      columns: random.chance(0.5) ? columns : undefined,
      versions: random.pick([undefined, 2, Infinity]),
      timeRange: random.chance(0.4) ? (a < b ? [a, b] : [b, a]) : undefined,
    }
  }
}

function columnOf({ family, qualifier }: Omit<Place, 'row'>) {
  return { family, qualifier: bytes(qualifier) }
}

function optionsOf({ columns, versions, timeRange }: Selection): GetOptions {
  const named = columns?.map(({ family, qualifier }) =>
    qualifier === undefined ? family : columnOf({ family, qualifier }),
  )
  return { columns: named, versions, timeRange }
}
