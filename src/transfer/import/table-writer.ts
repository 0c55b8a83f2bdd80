import type { EncodedMutations } from '../../client/mutation-encoder.js'
import { sendRows } from '../../client/send-mutations.js'
import { Table } from '../../client/table.js'
import { deferred } from '../../model/concurrency.js'
import { feedRun, type SortedRun } from './sorted-run.js'

/**
 * Writes in the background, in order, so that the last record of a key wins. Each call resolves
 * when its write has begun.
 */
export class TableWriter {
  private writing: Promise<void> = Promise.resolve()
  private readonly failure = deferred<never>()
  /** Rejects as soon as a write fails. */
  readonly failed = this.failure.promise

  constructor(
    private readonly table: Table,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.failed.catch(() => {})
  }

  put(mutations: EncodedMutations): Promise<void> {
    const { table, signal } = this
    const call = { durability: undefined, condition: undefined, tag: undefined, signal }
    return this.next(() => sendRows(Table.routerOf(table), mutations, call))
  }

  /** Regions store a run as HFiles, at a third of the cost of the log and the MemStores. */
  load(run: SortedRun, onStored: () => void): Promise<void> {
    return this.next(async () => {
      await this.table.load((rows, sink) => feedRun(run, rows, sink), this.signal)
      onStored()
    })
  }

  finish(): Promise<void> {
    return this.writing
  }

  private async next(write: () => Promise<void>): Promise<void> {
    await this.writing
    this.writing = write()
    this.writing.catch((error: unknown) => this.failure.reject(error))
  }
}
