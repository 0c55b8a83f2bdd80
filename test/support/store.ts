import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import {
  type Database,
  MemoryFileSystem,
  open,
  type OpenOptions,
  type Row,
  type Table,
  type TableOptions,
} from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { FakeClock } from './clock.js'

export const ROOT = '/store'

/** A folder that is removed when the test ends. */
export async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'windrow-'))
  onTestFinished(() => rm(folder, { recursive: true, force: true }))
  return folder
}

/** A store in memory with a frozen clock. It is closed when the test ends, and background errors fail the test. */
export class TestStore {
  fs = new MemoryFileSystem()
  readonly clock = new FakeClock()
  readonly backgroundErrors: Error[] = []
  db!: Database

  private constructor(private readonly options: OpenOptions) {}

  static async open(options: OpenOptions = {}) {
    const store = new TestStore(options)
    await store.start()
    onTestFinished(async () => {
      await store.db.close()
      if (store.backgroundErrors.length > 0) throw store.backgroundErrors[0]
    })
    return store
  }

  /** With one table, named t. */
  static async withTable(table: Partial<TableOptions> = {}, options: OpenOptions = {}) {
    const store = await TestStore.open(options)
    await store.db.createTable('t', { families: { f: {} }, ...table })
    return store
  }

  get table(): Table {
    return this.db.table('t')
  }

  async restart() {
    await this.db.close()
    await this.start()
  }

  /** Starts again on what the process would leave if it were killed now. */
  async crash(remains = this.fs.afterProcessCrash()) {
    const { db } = this
    const errorsBefore = this.backgroundErrors.length
    this.fs = remains
    await db.close().catch(() => {})
    await new Promise(setImmediate)
    this.backgroundErrors.length = errorsBefore
    await this.start()
  }

  /** Runs `check` on table t as it is, and after each thing that must not change an answer. */
  async expectInEveryState(check: (table: Table) => Promise<void>) {
    const steps: Record<string, () => Promise<unknown>> = {
      'as written': async () => {},
      'after a crash': () => this.crash(),
      'after a flush': () => this.table.flush(),
      'after a split': () => this.table.split(),
      'after a major compaction': () => this.table.compact({ major: true }),
      'after a restart': () => this.restart(),
    }
    for (const [state, step] of Object.entries(steps)) {
      await step()
      await check(this.table).catch((error: Error) => {
        error.message = `${state}: ${error.message}`
        throw error
      })
    }
  }

  private async start() {
    const { fs, clock } = this
    const onError = (error: Error) => void this.backgroundErrors.push(error)
    this.db = await open(ROOT, { fs, clock, onError, ...this.options })
  }
}

export function hfilesIn(fs: MemoryFileSystem) {
  return fs.paths().filter(isHFile)
}

export function text(bytes: Uint8Array) {
  return Buffer.from(bytes).toString()
}

/** Each cell as `family:qualifier=value`. */
export function valuesOf(row: Row | undefined) {
  return row?.cells.map((cell) => `${cell.family}:${text(cell.qualifier)}=${text(cell.value)}`)
}

export async function keysOf(scan: AsyncIterable<Row>) {
  const keys: string[] = []
  for await (const row of scan) keys.push(row.keyText)
  return keys
}
