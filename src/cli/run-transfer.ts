import { constants } from 'node:os'
import type { Database } from '../client/database.js'
import { safeLine } from '../shell/output/escape.js'
import { type OnProgress, ProgressBar } from '../transfer/progress.js'
import { openStore, type StoreFlags } from './store-flags.js'

export interface Transfer {
  readonly db: Database
  /** Aborted by Ctrl-C and the like. */
  readonly signal: AbortSignal
  readonly onProgress: OnProgress
  /** Prints a line on standard error, above the progress bar. */
  readonly say: (line: string) => void
}

/** Resolves with the exit status, once the store is closed and all that was said is out. */
export async function runTransfer(
  flags: StoreFlags,
  ifInterrupted: string,
  work: (transfer: Transfer) => Promise<number>,
): Promise<number> {
  const db = await openStore(flags)
  const bar = new ProgressBar(process.stderr)
  const say = (line: string): void => bar.print(safeLine(line))
  const interruption = new AbortController()
  let status = 0
  // A second signal of the same kind ends the process at once.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(name, () => {
      status = 128 + constants.signals[name]
      interruption.abort()
    })
  }
  try {
    return await work({ db, signal: interruption.signal, onProgress: bar.update, say })
  } catch (error) {
    if (!interruption.signal.aborted) throw error
    say(ifInterrupted)
    return status
  } finally {
    bar.stop()
    await db.close()
    for (const stream of [process.stdout, process.stderr]) {
      if (stream.writableLength > 0 && !interruption.signal.aborted) {
        await new Promise((resolve) => stream.write('', resolve))
      }
    }
  }
}
