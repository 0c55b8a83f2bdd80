import { type Cell, filters, type GetOptions, type Table } from 'windrow'
import type { Term } from './query.js'
import { type Occurrence, occurrencesIn, PREFIX_LETTERS } from './schema.js'

/** A read costs about as much as this many cells of its result. */
const CELLS_PER_READ = 32
const MAX_VERSIONS_PER_READ = 4096

/** A cursor over the messages that have a term, newest first. It reads versions as it needs them. */
export class Postings {
  private cells: Cell[] = []
  private next = 0
  /** `cells` has all that is left from this id up. */
  private floor: bigint | undefined
  /** For a long prefix, the newest version of each word that starts with it. */
  private heads: Cell[] | undefined
  private versions = CELLS_PER_READ
  private readCost = CELLS_PER_READ
  private seeksSinceRead = 0

  constructor(
    private readonly table: Table,
    private readonly user: string,
    private readonly term: Term,
  ) {}

  /**
   * Moves to the newest message at or below `id`, and returns its id. It returns null if there is
   * none, and undefined if `read(id)` must come first.
   */
  seek(id: bigint): bigint | null | undefined {
    const { cells } = this
    while (this.next < cells.length && cells[this.next]!.timestamp > id) this.next++
    this.seeksSinceRead++
    return cells[this.next]?.timestamp ?? (this.floor === 0n ? null : undefined)
  }

  /** Where the term stands in the message that the cursor is at. */
  occurrences(): Occurrence[] {
    const { cells, next } = this
    let found = occurrencesIn(cells[next]!.value)
    for (let i = next + 1; cells[i]?.timestamp === cells[next]!.timestamp; i++) {
      found = found.concat(occurrencesIn(cells[i]!.value))
    }
    return found
  }

  /** Reads grow while they are put to use, and stay short where a rarer term leaps over them. */
  async read(id: bigint): Promise<void> {
    const worthwhile = this.readCost * Math.max(1, this.seeksSinceRead - 1)
    this.versions = Math.min(worthwhile, 4 * this.versions, MAX_VERSIONS_PER_READ)
    this.next = this.seeksSinceRead = 0
    const { text, isPrefix } = this.term
    if (isPrefix && Array.from(text).length > PREFIX_LETTERS) return this.readWordsWithPrefix(id)
    this.cells = await this.get({
      columns: [{ family: isPrefix ? 'prefix' : 'word', qualifier: text }],
      timeRange: [0n, id + 1n],
      versions: this.versions,
    })
    this.floor = this.cells[this.versions - 1]?.timestamp ?? 0n
  }

  /** The newest version of each word shows how far back to read, and in which few columns. */
  private async readWordsWithPrefix(id: bigint): Promise<void> {
    const { versions } = this
    const heads = (this.heads ??= (
      await this.get({
        columns: ['word'],
        filter: filters.columnPrefix(this.term.text),
        timeRange: [0n, id + 1n],
      })
    ).sort(newestFirst))
    const passed = heads.findLastIndex(({ timestamp }) => timestamp > id)
    let floor = heads[passed + versions]?.timestamp ?? 0n
    const columns = heads
      .filter(({ timestamp }) => timestamp >= floor)
      .map(({ family, qualifier }) => ({ family, qualifier }))
    this.readCost = CELLS_PER_READ + 4 * columns.length
    const cells =
      columns.length > 0 ? await this.get({ columns, timeRange: [floor, id + 1n], versions }) : []
    // A column that gave all the versions asked for may have more, below its last one.
    for (let i = versions - 1; i < cells.length; i++) {
      const { qualifier, timestamp } = cells[i]!
      if (
        timestamp > floor &&
        Buffer.compare(qualifier, cells[i - versions + 1]!.qualifier) === 0
      ) {
        floor = timestamp
      }
    }
    this.cells = cells.filter(({ timestamp }) => timestamp >= floor).sort(newestFirst)
    this.floor = floor
  }

  private async get(options: GetOptions): Promise<Cell[]> {
    return (await this.table.get(this.user, options))?.cells ?? []
  }
}

function newestFirst(a: Cell, b: Cell): number {
  return a.timestamp > b.timestamp ? -1 : a.timestamp < b.timestamp ? 1 : 0
}
