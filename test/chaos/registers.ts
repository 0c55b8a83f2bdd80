import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database, Table } from 'windrow'
import type { SeededRandom } from '../support/random.js'
import { type Call, type Checker, toLines, withStaleRead } from './porcupine.js'
import { grouped, Workload } from './workload.js'

const PREFIXES = ['1', '3', '5', '9', 'b', 'd']
const KINDS = ['get', 'get', 'get', 'get', 'put', 'put', 'swap', 'swap', 'swap', 'delete'] as const
/** The checker's memory grows with the square of a row's history, so callers move on to a new row. */
const CALLS_PER_ROW = 2000
const MAX_PAUSE_MS = 50
const COLUMN = 'f:v'
const WITNESS = 0

const microseconds = () => Math.round(performance.now() * 1000)

/** Rows that several clients get, put, compare-and-set and delete. No value is written twice. */
export class Registers extends Workload {
  private readonly history: Call[] = []
  private readonly slots = PREFIXES.map((prefix) => ({ prefix, calls: 0, lastSeen: '' }))
  private readonly glances: Promise<unknown>[] = []
  private valueCount = 0

  constructor(
    private readonly random: SeededRandom,
    private readonly witness: Database,
    private readonly check: Checker,
    private readonly folder: string,
    fail: (problem: string) => void,
  ) {
    super('registers', fail)
  }

  async start(clients: readonly Database[]) {
    await clients[0]!.createTable(this.table, {
      families: { f: {} },
      splits: ['4', 'a'],
    })
    for (const [i, db] of clients.entries()) {
      for (const slot of this.slots) this.repeat(() => this.turn(db.table(this.table), i + 1, slot))
    }
  }

  /**
   * Reads the rows through a client that is idle otherwise. It still believes in a server that the
   * busy ones have left, so it is the one to be given a stale answer.
   */
  glance() {
    for (const slot of this.slots) {
      const read = this.get(this.witness.table(this.table), WITNESS, rowOf(slot))
      this.glances.push(read.catch((error: Error) => this.fail(`${this.table}: ${error.stack}`)))
    }
  }

  override async stop() {
    await Promise.all([super.stop(), ...this.glances])
  }

  progress() {
    return `${grouped(this.history.length)} calls`
  }

  async verify(db: Database) {
    const { history, folder } = this
    const rows = new Set(history.map(({ row }) => row))
    for (const row of rows) await this.get(db.table(this.table), WITNESS, row)
    await writeFile(join(folder, 'history.jsonl'), toLines(history))
    const { calls, illegal, undecided } = await this.check(history)
    for (const row of illegal) this.fail(`Not linearizable: see ${join(folder, row)}.html`)
    for (const row of undecided) this.fail(`Porcupine ran out of time on row ${row}`)
    if ((await this.check(withStaleRead(history))).illegal.length === 0) {
      this.fail('Porcupine did not reject a history that was given a stale read')
    }
    return `${grouped(calls)} calls on ${rows.size} rows by Porcupine, and a doctored history`
  }

  private async turn(table: Table, caller: number, slot: Slot) {
    await sleep(this.random.int(MAX_PAUSE_MS))
    slot.calls++
    const row = rowOf(slot)
    const kind = this.random.pick(KINDS)
    if (kind === 'get') return void (slot.lastSeen = await this.get(table, caller, row))

    const value = kind === 'delete' ? '' : String(++this.valueCount)
    const expected = slot.lastSeen
    const cells = { [COLUMN]: value }
    const condition = expected ? { value: expected } : { exists: false }
    const write = {
      put: () => table.put(row, cells),
      delete: () => table.delete(row),
      swap: () => table.checkAndMutate(row, { column: COLUMN, ...condition }, [{ put: cells }]),
    }[kind]
    const start = microseconds()
    const outcome = await this.attempt<unknown>(write())
    const end = outcome ? microseconds() : Number.MAX_SAFE_INTEGER
    const applied = outcome !== undefined && outcome.result !== false
    this.history.push({
      row,
      caller,
      kind,
      value,
      expected,
      applied,
      unknown: !outcome,
      start,
      end,
    })
    if (applied) slot.lastSeen = value
  }

  private async get(table: Table, caller: number, row: string) {
    const start = microseconds()
    const value = (await this.timed(table.get(row)))?.text(COLUMN) ?? ''
    this.history.push({ row, caller, kind: 'get', value, start, end: microseconds() })
    return value
  }
}

interface Slot {
  readonly prefix: string
  calls: number
  lastSeen: string
}

function rowOf({ prefix, calls }: Slot) {
  return `${prefix}-${Math.floor(calls / CALLS_PER_ROW)}`
}
