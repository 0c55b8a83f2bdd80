import type { Database } from '../client/database.js'
import type { Dialect } from './dialect.js'
import type { Printer } from './output/printer.js'

/** What commands work with. */
export interface Session {
  readonly db: Database
  readonly dialect: Dialect
  readonly out: Printer
  /** Windrow's version. */
  readonly version: string
  /** Aborted when the statement that is running should stop. */
  readonly signal: AbortSignal
  /** Whether a command that fails lets the rest of its statement run, as in HBase's shell. */
  readonly goesOnWithinStatement: boolean
  confirm(question: string): Promise<boolean>
  /** Prints the error, and makes the run count as failed. */
  report(error: unknown): Promise<void>
}
