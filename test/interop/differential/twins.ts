import {
  type Database,
  InputError,
  MemoryFileSystem,
  open,
  type Row,
  type Table,
} from '../../../src/index.js'
import { textOf } from '../../filter/driver.js'
import { FakeClock } from '../../support/clock.js'
import { type Conversation, type JavaOptions, startJava } from '../hbase.js'
import {
  type CellFields,
  type Creation,
  type HBaseOutcome,
  type Operation,
  type Outcome,
  toJson,
  type Write,
} from './operation.js'

function cellsOf(row: Row | undefined): CellFields[] {
  return (row?.cells ?? []).map(({ family, qualifier, timestamp, value }) => [
    textOf(row!.key),
    family,
    textOf(qualifier),
    String(timestamp),
    textOf(value),
  ])
}

/** The time that HBase's server gave a write, if any cell took it. */
export function stampOf({ stored, during }: HBaseOutcome): number | undefined {
  const [first, last] = during!
  return stored!.map((cell) => Number(cell[3])).find((time) => time >= first && time <= last)
}

/**
 * HBase and Windrow, each with the table last created. HBase writes first, and Windrow's clock is set
 * to the stamp that HBase gave, so that timestamps can be compared like everything else.
 */
export class Twins {
  private readonly clock = new FakeClock()
  private readonly fs = new MemoryFileSystem()
  private readonly backgroundErrors: Error[] = []
  private db!: Database
  private tableName = ''

  private constructor(private readonly java: Conversation) {
    this.clock.wallMs = Date.now()
    this.clock.sleepMovesWall = false
  }

  static async start(server: JavaOptions['server'], settings?: JavaOptions['settings']) {
    const twins = new Twins(await startJava('Operations.java', [], { server, settings }))
    await twins.openWindrow()
    return twins
  }

  get table(): Table {
    return this.db.table(this.tableName)
  }

  async both(operation: Operation) {
    this.java.send(toJson(operation))
    const meanwhile = operation.type === 'write' ? undefined : await this.windrow(operation)
    const hbase = JSON.parse(await this.java.receive()) as HBaseOutcome
    if (hbase.during) this.clock.wallMs = stampOf(hbase) ?? hbase.during[1]
    return { hbase, windrow: meanwhile ?? (await this.windrow(operation)) }
  }

  private async windrow(operation: Operation): Promise<Outcome> {
    try {
      return { answer: (await this.perform(operation)) ?? undefined }
    } catch (error) {
      if (error instanceof InputError) return { error: error.message }
      throw new Error(`Windrow failed at ${toJson(operation)}`, { cause: error })
    }
  }

  async restartWindrow() {
    await this.db.close()
    await this.openWindrow()
  }

  async close() {
    await Promise.all([this.java.close(), this.db.close()])
    if (this.backgroundErrors.length > 0) throw this.backgroundErrors[0]
  }

  private async openWindrow() {
    const onError = (error: Error) => void this.backgroundErrors.push(error)
    this.db = await open('/store', { fs: this.fs, clock: this.clock, onError })
  }

  private async perform(operation: Operation) {
    switch (operation.type) {
      case 'create':
        return this.create(operation)
      case 'write':
        return this.write(operation)
      case 'get':
        return cellsOf(await this.table.get(operation.row, operation.options))
      case 'exists':
        return this.table.exists(operation.row, operation.options)
      case 'scan':
        return (await this.table.scan(operation.options).toArray()).flatMap(cellsOf)
      case 'count':
        return this.table.count(operation.options)
      case 'flush':
        return this.table.flush()
      case 'compact':
        return this.table.compact({ major: operation.major })
      case 'split':
        return this.table.split(operation.row)
    }
  }

  private async create({ name, families, splits }: Creation) {
    const classic = Object.entries(families).map(([family, options]) => [
      family,
      { newVersionBehavior: false, ...options },
    ])
    await this.db.createTable(name, {
      families: Object.fromEntries(classic),
      ...(splits.length > 0 && { splits }),
    })
    this.tableName = name
  }

  private async write({ row, steps, condition }: Write) {
    const { table } = this
    if (condition) return table.checkAndMutate(row, condition, steps)
    const only = steps.length === 1 ? steps[0]! : {}
    if ('put' in only) await table.put(row, only.put, { ttlMs: only.ttlMs })
    else if ('delete' in only) await table.delete(row, only.delete)
    else return cellsOf(await table.mutate(row, steps))
    return []
  }
}
