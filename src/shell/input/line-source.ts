import type { ByteString } from '../ruby/byte-string.js'

/** Why a line is wanted, which decides a terminal's prompt. */
export type Purpose = 'statement' | 'continuation' | 'answer'

export interface LineSource {
  readonly isTerminal: boolean
  /** A script file, where reading ahead never waits for a person or a program. */
  readonly isFile?: boolean
  /** One or more lines, without their ends; undefined when there are no more. */
  read(purpose: Purpose, lineNumber: number): Promise<ByteString[] | undefined>
}
