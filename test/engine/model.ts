import type { FamilyOptions } from '../../src/index.js'

/*
 * What a table should hold, kept in the plainest way: a list of versions for each column, changed
 * at once by each write. Keys and values are latin1 strings, which sort as their bytes do.
 */

export interface Version {
  timestamp: bigint
  value: string
  ttlMs?: number | undefined
  /** The earliest time of a delete that covers it. Only KEEP_DELETED_CELLS keeps such a version. */
  deletedAt?: bigint
}

export interface Place {
  row: string
  family: string
  qualifier: string
}

export interface Removal {
  row: string
  family: string
  /** Undefined is the whole family. */
  qualifier?: string | undefined
  upTo?: bigint | undefined
  version?: bigint | 'latest' | undefined
}

export interface Selection {
  columns?: { family: string; qualifier?: string }[] | undefined
  versions?: number | undefined
  timeRange?: [bigint, bigint] | undefined
}

interface Column extends Place {
  versions: Version[]
  lastStamp: bigint
}

/** Timestamps from here on are the future, which the clock of a test never reaches. */
export const FAR_FUTURE = 2n ** 62n

const ascending = (a: string | bigint, b: string | bigint) => (a < b ? -1 : a > b ? 1 : 0)

export class Model {
  private rows = new Map<string, Map<string, Column>>()
  /** A put behind one of these is hidden until some compaction, so no answer can be expected. */
  private classicDeletes: (Removal & { time: bigint })[] = []

  constructor(
    readonly families: Record<string, FamilyOptions>,
    private readonly now: () => bigint,
  ) {}

  copy() {
    const copy = new Model(this.families, this.now)
    copy.rows = structuredClone(this.rows)
    copy.classicDeletes = [...this.classicDeletes]
    return copy
  }

  /** Whether the rules fix what follows from this put. */
  isSettled(place: Place, timestamp = this.now()) {
    const isBehindDelete = this.classicDeletes.some(
      ({ row, family, qualifier = place.qualifier, version, time }) =>
        row === place.row &&
        family === place.family &&
        qualifier === place.qualifier &&
        (version === undefined ? timestamp <= time : timestamp === time),
    )
    // Once deleted it would outlive its marker, and count as a version until some compaction.
    const { keepDeletedCells, ttlSeconds } = this.families[place.family]!
    if (keepDeletedCells && ttlSeconds && timestamp >= FAR_FUTURE) return false
    return !isBehindDelete && !this.column(place).versions.some((each) => this.hasRunOut(each))
  }

  put(place: Place, value: string, timestamp?: bigint, ttlMs?: number, lifted?: bigint) {
    const column = this.column(place)
    if (timestamp === undefined) {
      const keepsSeveral = this.limitOf(place.family) > 1
      timestamp =
        keepsSeveral && column.lastStamp >= this.now() ? column.lastStamp + 1n : this.now()
      column.lastStamp = timestamp
      timestamp = lifted ?? timestamp
    }
    column.versions = column.versions.filter((each) => each.timestamp !== timestamp)
    column.versions.push({ timestamp, value, ttlMs })
    column.versions.sort((a, b) => ascending(b.timestamp, a.timestamp))
  }

  /** The timestamp of an increment or append, if the server's time would not make it the newest. */
  timestampOfUpdate(place: Place) {
    const newest = this.newest(place)
    return newest && newest.timestamp >= FAR_FUTURE ? newest.timestamp + 1n : undefined
  }

  /** What undated puts are dated with, under a condition that a future-dated cell meets. */
  timestampsUnder(guard: Place) {
    const { timestamp = 0n } = this.newest(guard) ?? {}
    return ({ family, qualifier }: Place) => {
      const isClassic = this.families[family]!.newVersionBehavior === false
      const isLifted = isClassic || (family === guard.family && qualifier === guard.qualifier)
      return isLifted && timestamp >= FAR_FUTURE ? timestamp : undefined
    }
  }

  newest(place: Place): Version | undefined {
    return this.visible(this.column(place), {})[0]
  }

  delete(removal: Removal) {
    const { row, family, qualifier, upTo } = removal
    const isClassic = this.families[family]!.newVersionBehavior === false
    const version =
      removal.version === 'latest'
        ? this.newest({ row, family, qualifier: qualifier! })?.timestamp
        : removal.version
    if (removal.version === 'latest' && version === undefined) return
    const time = version ?? upTo ?? this.now()
    const reach = upTo ?? (isClassic ? FAR_FUTURE - 1n : 2n ** 63n)
    for (const column of this.columnsOf(row)) {
      if (column.family !== family || column.qualifier !== (qualifier ?? column.qualifier)) continue
      for (const each of column.versions) {
        const isCovered =
          version === undefined ? each.timestamp <= reach : each.timestamp === version
        if (isCovered && time < (each.deletedAt ?? 2n ** 63n)) each.deletedAt = time
      }
    }
    if (isClassic) this.classicDeletes.push({ ...removal, time })
  }

  rowKeys() {
    return [...this.rows.keys()].sort()
  }

  /** One line for each cell. */
  read(row: string, selection: Selection) {
    return this.columnsOf(row)
      .filter(
        (column) =>
          selection.columns?.some(
            ({ family, qualifier = column.qualifier }) =>
              family === column.family && qualifier === column.qualifier,
          ) ?? true,
      )
      .sort((a, b) => ascending(a.family, b.family) || ascending(a.qualifier, b.qualifier))
      .flatMap((column) =>
        this.visible(column, selection).map((each) => describeCell({ ...column, ...each })),
      )
  }

  private visible(column: Column, { versions = 1, timeRange }: Selection) {
    const [min, max] = timeRange ?? [0n, 2n ** 63n]
    return column.versions
      .filter((each) => !this.hasRunOut(each) && (each.deletedAt ?? max) >= max)
      .filter((each) => each.timestamp >= min && each.timestamp < max)
      .slice(0, versions)
  }

  private hasRunOut({ timestamp, ttlMs }: Version) {
    return ttlMs !== undefined && timestamp + BigInt(ttlMs) < this.now()
  }

  private limitOf(family: string) {
    const { versions = 3 } = this.families[family]!
    return versions === 'all' ? Infinity : versions
  }

  private columnsOf(row: string) {
    return Array.from(this.rows.get(row)?.values() ?? [], (column) => this.retain(column))
  }

  private column(place: Place) {
    const columns = this.rows.get(place.row) ?? new Map<string, Column>()
    this.rows.set(place.row, columns)
    const name = `${place.family}:${place.qualifier}`
    if (!columns.has(name)) columns.set(name, { ...place, versions: [], lastStamp: 0n })
    return this.retain(columns.get(name)!)
  }

  /** Drops, for good, what the family does not keep. */
  private retain(column: Column) {
    const { minVersions = 0, ttlSeconds, keepDeletedCells } = this.families[column.family]!
    const oldest = ttlSeconds === undefined ? 0n : this.now() - BigInt(ttlSeconds * 1000)
    let liveRank = 0
    column.versions = column.versions
      .filter((each) => keepDeletedCells || each.deletedAt === undefined)
      .filter((each, index) => {
        const rank = each.deletedAt === undefined ? ++liveRank : index + 1
        return (
          rank <= minVersions || (rank <= this.limitOf(column.family) && each.timestamp >= oldest)
        )
      })
    return column
  }
}

export function describeCell(cell: Place & Version) {
  const { row, family, qualifier, timestamp, value } = cell
  return `${JSON.stringify([row, family, qualifier])} @${timestamp} ${JSON.stringify(value)}`
}
