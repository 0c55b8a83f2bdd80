import type { EncodedMutations } from '../../client/mutation-encoder.js'
import type { Router } from '../../client/router.js'
import { sendRows, type WriteCall } from '../../client/send-mutations.js'
import { Table } from '../../client/table.js'

/** Sends one batch while the next is parsed. They apply in order, so the last record of a key wins. */
export class TableWriter {
  private readonly router: Router
  private readonly call: WriteCall
  private sending: Promise<void> = Promise.resolve()

  constructor(
    private readonly table: Table,
    signal: AbortSignal | undefined,
  ) {
    this.router = Table.routerOf(table)
    // An embedded store dies only with the import, so a flush at the end does the work of the log.
    const durability = this.router.dispatcher.isRemote ? undefined : 'SKIP_WAL'
    this.call = { durability, condition: undefined, tag: undefined, signal }
  }

  async write(mutations: EncodedMutations): Promise<void> {
    await this.sending
    this.sending = sendRows(this.router, mutations, this.call)
    this.sending.catch(() => {})
  }

  /** Resolves once all is durable. */
  async finish(): Promise<void> {
    await this.sending
    if (this.call.durability === 'SKIP_WAL') await this.table.flush()
  }
}
