import { setTimeout as sleep } from 'node:timers/promises'
import type { Database, Table } from 'windrow'
import type { SeededRandom } from '../support/random.js'
import { grouped, Workload } from './workload.js'

const CHAINS = 8
const BATCH_ROWS = 250
const KEY_COUNT = 2 ** 32
const KEYS_PER_CHAIN = KEY_COUNT / CHAINS
const SCANNED_KEYS = KEY_COUNT / 64
const LINK = 'f:previous'
/** What a chain's first row points to. `keyAt` never returns it. */
const END = 0

/**
 * Each chain has a range of keys, so that one dead server does not hold them all up. An odd
 * multiplier scatters its rows over that range, and never puts one on another.
 */
function keyAt(chain: number, position: number) {
  if (position < 0) return END
  return chain * KEYS_PER_CHAIN + (Math.imul(position + 1, 0x9e3779b1) & (KEYS_PER_CHAIN - 1))
}

export const hex = (key: number) => key.toString(16).padStart(8, '0')

function indexIn(sorted: readonly number[], key: number) {
  let low = 0
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1
    if (sorted[middle]! < key) low = middle + 1
    else high = middle
  }
  return sorted[low] === key ? low : -1
}

/**
 * Chains of rows, each row naming the one written before it. A lost write leaves a hole, and a
 * doubled one a second version. Meanwhile, slow scans must find all that was written before them.
 */
export class LinkedList extends Workload {
  /** Acknowledged rows, by chain. */
  private readonly lengths = Array.from({ length: CHAINS }, () => 0)
  private scanCount = 0

  constructor(
    private readonly random: SeededRandom,
    private readonly minRows: number,
    private readonly rowsPerSecond: number,
    fail: (problem: string) => void,
  ) {
    super('list', fail)
  }

  private get rowCount() {
    return this.lengths.reduce((sum, length) => sum + length)
  }

  async start(clients: readonly Database[]) {
    await clients[0]!.createTable(this.table, {
      families: { f: {} },
      splits: ['5', 'b'],
      flushSizeBytes: 2 ** 21,
    })
    const startMs = performance.now()
    const isDone = () => this.isStopping && this.rowCount >= this.minRows
    for (let chain = 0; chain < CHAINS; chain++) {
      const table = clients[chain % clients.length]!.table(this.table)
      this.repeat(async () => {
        const dueMs = startMs + (1000 * CHAINS * this.lengths[chain]!) / this.rowsPerSecond
        if (!this.isStopping) await sleep(Math.max(dueMs - performance.now(), 0))
        await this.extend(table, chain)
      }, isDone)
    }
    this.repeat(() => this.scanSlowly(clients[0]!.table(this.table)))
  }

  progress() {
    return `${grouped(this.rowCount)} rows`
  }

  async verify(db: Database) {
    const keys: number[] = []
    const links: number[] = []
    const doubled: number[] = []
    for await (const row of db.table(this.table).scan({ versions: 'all' })) {
      const key = parseInt(row.keyText, 16)
      if (key <= (keys.at(-1) ?? END)) throw new Error(`The scan went back to row ${hex(key)}`)
      if (row.cells.length > 1) doubled.push(key)
      keys.push(key)
      links.push(parseInt(row.text(LINK)!, 16))
    }
    const heads = this.lengths.map((length, chain) => keyAt(chain, length - 1))
    const holes = [...heads, ...links].filter((key) => key !== END && indexIn(keys, key) < 0)
    this.expectNone('are linked to but missing', holes)
    this.expectNone('were written twice', doubled)
    for (const [chain, head] of heads.entries()) {
      let length = 0
      for (let at = indexIn(keys, head); at >= 0 && length <= keys.length; length++) {
        at = indexIn(keys, links[at]!)
      }
      if (length !== this.lengths[chain]) {
        this.fail(`Chain ${chain} ends after ${length} of its ${this.lengths[chain]} rows`)
      }
    }
    if (keys.length !== this.rowCount) {
      this.fail(`The list has ${keys.length} rows, and ${this.rowCount} were written`)
    }
    return `${grouped(keys.length)} linked rows, and ${this.scanCount} scans among the faults`
  }

  private async extend(table: Table, chain: number) {
    const first = this.lengths[chain]!
    const puts = Array.from({ length: BATCH_ROWS }, (_, i) => ({
      row: hex(keyAt(chain, first + i)),
      cells: { [LINK]: hex(keyAt(chain, first + i - 1)) },
    }))
    await this.timed(table.putMany(puts))
    this.lengths[chain] = first + BATCH_ROWS
  }

  private async scanSlowly(table: Table) {
    await sleep(500)
    const low = this.random.int(KEY_COUNT - SCANNED_KEYS)
    const high = low + SCANNED_KEYS
    const unseen = new Set<number>()
    for (const [chain, length] of this.lengths.entries()) {
      for (let position = 0; position < length; position++) {
        const key = keyAt(chain, position)
        if (key > low && key < high) unseen.add(key)
      }
    }
    const reversed = this.random.chance(0.3)
    const [start, stop] = reversed ? [high, low] : [low, high]
    const bounds = { startRow: hex(start), includeStartRow: false, stopRow: hex(stop), reversed }
    const pauseEvery = Math.ceil(unseen.size / 10) + 100
    let last = start
    let count = 0
    for await (const row of table.scan(bounds)) {
      const key = parseInt(row.keyText, 16)
      if (reversed ? key >= last : key <= last) {
        throw new Error(`A scan returned ${hex(key)} after ${hex(last)}`)
      }
      unseen.delete((last = key))
      if (++count % pauseEvery === 0) await sleep(200)
    }
    this.expectNone(`were left out of the scan ${JSON.stringify(bounds)}`, [...unseen])
    this.scanCount++
  }

  private expectNone(what: string, keys: readonly number[]) {
    if (keys.length === 0) return
    this.fail(`${keys.length} rows of the list ${what}: ${keys.slice(0, 5).map(hex).join(' ')}`)
  }
}
