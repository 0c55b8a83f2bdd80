import { setTimeout as sleep } from 'node:timers/promises'
import type { Database, Table } from 'windrow'
import type { SeededRandom } from '../support/random.js'
import { grouped, Workload } from './workload.js'

const ROWS = ['1', '3', '5', '9', 'b', 'd']
const MAX_PAUSE_MS = 60

interface Counter {
  readonly row: string
  /** What each acknowledged increment returned. */
  readonly results: Set<bigint>
  highest: bigint
  sent: bigint
}

/** Each call adds one to a counter in each of two families, so a torn row shows too. */
export class Counters extends Workload {
  private readonly counters = ROWS.map((row): Counter => ({
    row,
    results: new Set(),
    highest: 0n,
    sent: 0n,
  }))

  constructor(
    private readonly random: SeededRandom,
    fail: (problem: string) => void,
  ) {
    super('counters', fail)
  }

  async start(clients: readonly Database[]) {
    await clients[0]!.createTable(this.table, {
      families: { a: {}, b: { versions: 1 } },
      splits: ['4', 'a'],
    })
    for (const db of clients) {
      for (const counter of this.counters)
        this.repeat(() => this.add(db.table(this.table), counter))
    }
  }

  progress() {
    const count = this.counters.reduce((sum, { results }) => sum + results.size, 0)
    return `${grouped(count)} increments`
  }

  async verify(db: Database) {
    for (const { row, results, sent } of this.counters) {
      const found = await db.table(this.table).get(row)
      const [a = 0n, b = 0n] = [found?.counter('a:n'), found?.counter('b:n')]
      if (a !== b || a < results.size || a > sent) {
        this.fail(`Counter ${row} is ${a} and ${b}; of ${sent} calls, ${results.size} succeeded`)
      }
    }
    return `${this.progress()} of ${ROWS.length} counters`
  }

  private async add(table: Table, counter: Counter) {
    await sleep(this.random.int(MAX_PAUSE_MS))
    const { row, results, highest } = counter
    counter.sent++
    const outcome = await this.attempt(
      table.mutate(row, [{ increment: 'a:n' }, { increment: 'b:n' }]),
    )
    if (!outcome) return
    const [a, b] = [outcome.result!.counter('a:n')!, outcome.result!.counter('b:n')]
    if (a !== b) throw new Error(`Counter ${row} is torn: ${a} and ${b}`)
    if (a <= highest || results.has(a)) throw new Error(`Counter ${row} lost a call before ${a}`)
    if (a > counter.sent) throw new Error(`Counter ${row} is ${a} after ${counter.sent} calls`)
    results.add(a)
    if (a > counter.highest) counter.highest = a
  }
}
