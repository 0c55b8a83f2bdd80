import type { Database } from '../../src/client/database.js'
import type { Row } from '../../src/client/row.js'
import type { Table } from '../../src/client/table.js'
import { BatchError } from '../../src/model/errors.js'
import { KIB } from '../../src/model/limits.js'
import { checkClientError } from './checks/errors.js'
import { COUNTER, History, LOG, LOG_LENGTH, PUT_FAMILY, type Write } from './checks/history.js'
import { type Scheduler, Violation } from './world/scheduler.js'

export const TABLE = 't'
const ALL_VERSIONS = { versions: 'all' } as const

/** What applications do to one table. Each answer is checked against the history as it comes. */
export class Workload {
  readonly history = new History()
  readonly rows: string[]
  acknowledgedCount = 0

  constructor(
    private readonly scheduler: Scheduler,
    rowCount: number,
    private readonly valueBytes: number,
  ) {
    this.rows = Array.from({ length: rowCount }, (_, i) => `r${String(i).padStart(2, '0')}`)
  }

  /** Tries until it has succeeded. */
  async createTable(db: Database, splits: string[]) {
    const families = {
      a: { versions: 1, blockSizeBytes: KIB },
      [PUT_FAMILY]: { versions: 3, blockSizeBytes: KIB },
    }
    const create = () => db.createTable(TABLE, { families, splits }, { ifNotExists: true })
    while (!(await create().catch((error: unknown) => checkClientError('createTable', error))))
      await this.scheduler.sleep(100)
  }

  /** One call, which may fail as calls among faults do. */
  async act(db: Database, isReader = false) {
    const { random } = this.scheduler
    const reads = ['get', 'get', 'get', 'getMany', 'scan'] as const
    const writes = ['append', 'append', 'appendIf', 'increment', 'putMany', 'delete'] as const
    const name = random.pick(isReader || random.chance(0.35) ? reads : writes)
    const table = db.table(TABLE)
    const call =
      name === 'getMany' || name === 'putMany'
        ? this[name](table, this.someRows())
        : this[name](table, random.pick(this.rows))
    await call.catch((error: unknown) => {
      const errors = error instanceof BatchError ? error.failures.map((f) => f.error) : [error]
      for (const each of errors) checkClientError(name, each)
    })
  }

  async get(table: Table, row: string) {
    const from = this.history.now()
    const found = await table.get(row, ALL_VERSIONS)
    this.history.checkRow(row, found, { from, to: this.history.now() })
  }

  async getMany(table: Table, rows: string[]) {
    const from = this.history.now()
    const found = await table.getMany(rows, ALL_VERSIONS)
    const when = { from, to: this.history.now() }
    for (const [i, row] of rows.entries()) this.history.checkRow(row, found[i], when)
  }

  async scan(table: Table, startRow: string) {
    const { scheduler, history } = this
    const reversed = scheduler.random.chance(0.3)
    const pauseMs = scheduler.random.pick([0, 0, 100])
    const from = history.now()
    const found: Row[] = []
    for await (const rows of table.scan({ ...ALL_VERSIONS, startRow, reversed }).batches()) {
      found.push(...rows)
      await scheduler.sleep(pauseMs)
    }
    const range = this.rows.filter((row) => (reversed ? row <= startRow : row >= startRow))
    this.checkScan(reversed ? found.reverse() : found, range, from, history.now())
  }

  /** A table that was copied between those moments, or else the table as it is. */
  async checkWhole(table: Table, from = this.history.now(), to = Infinity) {
    const found = await table.scan(ALL_VERSIONS).toArray()
    this.checkScan(found, this.rows, from, Math.min(to, this.history.now()))
  }

  async append(table: Table, row: string) {
    const write = this.history.begin('append', row)
    this.history.checkAppend(write, await this.send(write, table.mutate(row, appendOf(write))))
  }

  async appendIf(table: Table, row: string) {
    const { history } = this
    const log = history.longestLog(row)
    const condition = log ? { column: LOG, value: log } : { column: LOG, exists: false }
    const write = history.begin('append', row)
    if (await this.send(write, table.checkAndMutate(row, condition, appendOf(write))))
      history.checkAppendAfter(write, log)
    else history.refuse(write)
  }

  async increment(table: Table, row: string) {
    const write = this.history.begin('increment', row)
    const value = await this.send(write, table.increment(row, COUNTER))
    this.history.checkIncrement(write, Number(value))
  }

  async putMany(table: Table, rows: string[]) {
    const { history } = this
    const writes = rows.map((row) => history.begin('put', row))
    const value = 'x'.repeat(this.valueBytes)
    const puts = writes.map(({ row, id }) => ({ row, cells: { [`${PUT_FAMILY}:${id}`]: value } }))
    const error = await table.putMany(puts).catch((thrown: unknown) => thrown)
    for (const write of writes) {
      const own =
        error instanceof BatchError
          ? error.failures.find(({ row }) => Buffer.from(row).toString() === write.row)?.error
          : error
      if (own) history.fail(write, own)
      else history.acknowledge(write)
    }
    if (error) throw error
    this.acknowledgedCount++
  }

  async delete(table: Table, row: string) {
    const { history } = this
    const [put] = history.putsIn(row)
    if (!put) return
    put.doomedAt = Math.min(put.doomedAt, history.now())
    await table.delete(row, { columns: [`${PUT_FAMILY}:${put.id}`] })
    put.goneAt = Math.min(put.goneAt, history.now())
  }

  private async send<T>(write: Write, call: Promise<T>) {
    const name = `${write.kind} ${write.id} in ${write.row}`
    this.scheduler.note('client', `begins ${name}`)
    try {
      const result = await call
      this.scheduler.note('client', `has done ${name}`)
      this.acknowledgedCount++
      return result
    } catch (error) {
      this.scheduler.note('client', `gives up ${name}: ${String(error)}`)
      this.history.fail(write, error)
      throw error
    }
  }

  /** A row that is left out is checked as an empty one, which is how a gap shows. */
  private checkScan(found: Row[], range: string[], from: number, to: number) {
    const byKey = new Map(found.map((row) => [row.keyText, row]))
    const keys = found.map((row) => row.keyText).join()
    if (keys !== range.filter((key) => byKey.has(key)).join())
      throw new Violation('wrong result', `a scan of ${range.join()} returned ${keys}`)
    for (const key of range) this.history.checkRow(key, byKey.get(key), { from, to })
  }

  private someRows() {
    return [...new Set(Array.from({ length: 4 }, () => this.scheduler.random.pick(this.rows)))]
  }
}

function appendOf({ id }: Write) {
  return [{ append: LOG, value: `${id},` }, { increment: LOG_LENGTH }]
}
