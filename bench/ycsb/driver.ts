import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { createHistogram } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Row, Table } from 'windrow'
import type { Phase, Timing, Workload } from './contender.js'
import { keyOf, popularRecord, Zipfian } from './distributions.js'

/* YCSB's core workloads on Windrow's client, as Driver.java runs them on HBase's. */

const FIELD_BYTES = 100
const COLUMNS = Array.from({ length: 10 }, (_, i) => `f:field${i}`)
const MAX_SCAN_ROWS = 100
const noise = randomBytes(1 << 16)
const values = Array.from({ length: 1 << 15 }, (_, i) => noise.subarray(i, i + FIELD_BYTES))

/** Resolves with how many operations it counts as, or with 0 if there are no more. */
type Operation = () => Promise<number>

/** Each field's value follows from its row, so that every read can be checked. */
function valueOf(key: Uint8Array | string, field: number): Buffer {
  let hash = 1
  for (let i = 0; i < key.length; i++)
    hash = (Math.imul(31, hash) + (typeof key === 'string' ? key.charCodeAt(i) : key[i]!)) | 0
  return values[(hash + 101 * field) & 0x7fff]!
}

function anyField(): number {
  return Math.floor(Math.random() * COLUMNS.length)
}

function check(row: Row | undefined, key: Uint8Array | string): void {
  const field = anyField()
  assert(valueOf(key, field).equals(row!.value(COLUMNS[field]!)!))
}

function mix(share: number, usual: Operation, other: Operation): Operation {
  return () => (Math.random() < share ? usual() : other())
}

export class Driver {
  private begun = 0
  /** Every record below this has been acknowledged. */
  private stored = 0
  private readonly storedEarly = new Set<number>()
  private readonly recency = new Zipfian()

  constructor(private readonly table: Table) {}

  async run({ workload, callers, seconds, rate, records }: Phase): Promise<Timing> {
    const operation = this.operation(workload, records)
    const latencies = createHistogram()
    const gapMs = rate > 0 ? (1000 * callers) / rate : 0
    const start = performance.now()
    let operations = 0
    const keepCalling = async (_: unknown, caller: number): Promise<void> => {
      let now = performance.now()
      for (
        let due = start + (gapMs * caller) / callers;
        now - start < 1000 * seconds;
        due += gapMs
      ) {
        let begun = gapMs > 0 ? due : now
        if (begun > now) {
          await sleep(begun - now)
          begun = performance.now()
        }
        const done = await operation()
        if (done === 0) return
        operations += done
        now = performance.now()
        latencies.record(Math.max(Math.round(1e6 * (now - begun)), 1))
      }
    }
    await Promise.all(Array.from({ length: callers }, keepCalling))
    const latenciesNs = [50, 99, 99.9].map((percent) => latencies.percentile(percent))
    return { operations, seconds: (performance.now() - start) / 1000, latenciesNs }
  }

  private operation(workload: Workload, records: number): Operation {
    const { table, stored } = this
    const popular = (): string => keyOf(popularRecord(stored))
    const recent = (): string => keyOf(this.stored - 1 - this.recency.grow(this.stored - 1).next())
    const read = (): Promise<number> => this.read(popular())
    const update = (): Promise<number> => this.update(popular())
    const insert = (): Promise<number> => this.insert()
    const expecting = (rows: number, count: () => Promise<number>) => async (): Promise<number> => {
      assert.equal(await count(), rows)
      return stored
    }
    const operations: Record<Workload, Operation> = {
      load: async () => (this.begun < records ? this.insert() : 0),
      A: mix(0.5, read, update),
      B: mix(0.95, read, update),
      C: read,
      D: mix(0.95, () => this.read(recent()), insert),
      E: mix(
        0.95,
        () => this.scan(popular(), 1 + Math.floor(Math.random() * MAX_SCAN_ROWS)).then(() => 1),
        insert,
      ),
      F: mix(0.5, read, async () => {
        const key = popular()
        await this.read(key)
        return this.update(key)
      }),
      scan: expecting(stored, () => this.scan(undefined, undefined)),
      filter: expecting(
        0,
        async () =>
          (await table.scan({ filter: "ValueFilter(=, 'binaryprefix:absent')" }).toArray()).length,
      ),
      count: expecting(stored, () => table.count()),
      increment: async () => Math.sign(Number(await table.increment('hot', COLUMNS[0]!))),
    }
    return operations[workload]
  }

  private async read(key: string): Promise<number> {
    check(await this.table.get(key), key)
    return 1
  }

  private async update(key: string): Promise<number> {
    const field = anyField()
    await this.table.put(key, { [COLUMNS[field]!]: valueOf(key, field) })
    return 1
  }

  private async insert(): Promise<number> {
    const record = this.begun++
    const key = keyOf(record)
    const cells: Record<string, Uint8Array> = {}
    for (const [field, column] of COLUMNS.entries()) cells[column] = valueOf(key, field)
    await this.table.put(key, cells)
    this.storedEarly.add(record)
    while (this.storedEarly.delete(this.stored)) this.stored++
    return 1
  }

  private async scan(startRow: string | undefined, limit: number | undefined): Promise<number> {
    let count = 0
    for await (const rows of this.table.scan({ startRow, limit }).batches()) {
      for (const row of rows) check(row, row.key)
      count += rows.length
    }
    return count
  }
}
