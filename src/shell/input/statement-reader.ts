import { setTimeout as sleep } from 'node:timers/promises'
import type { ProgramNode } from '@ruby/prism'
import type { ByteString } from '../ruby/byte-string.js'
import { ScriptError } from '../ruby/errors.js'
import { MAX_STATEMENT_BYTES } from '../ruby/limits.js'
import type { Parsed, Parser } from '../ruby/parser.js'
import type { LineSource, Purpose } from './line-source.js'
import { UTF8_BOM } from './stream-lines.js'

/** Up to here, a statement is parsed again for each line that it gains. */
const SHORT_STATEMENT_LINES = 16
const LOOK_AHEAD_FACTOR = 4
const LOOK_AHEAD_IDLE_MS = 50
const LEADING_DOT = /^\s*&?\.[a-z_]/i
const ANSWER = /^\s*(?:(y|yes)|n|no)\s*$/i

/** Where the statement ends is unknown, so going on could run the inside of a block on its own. */
export class UnreadableStatement extends ScriptError {}

/** Cuts lines into statements, each as soon as its last line is there. */
export class StatementReader {
  private lines: ByteString[] = []
  private head = 0
  /** Of `lines[head]`. */
  private lineNumber = 1
  private reading: Promise<boolean> | undefined

  constructor(
    private readonly source: LineSource,
    private readonly parser: Parser,
    private readonly variables: ReadonlyMap<string, unknown>,
  ) {}

  /** Whether anything worth running has been read and not run. */
  get hasUnrunLines(): boolean {
    return this.lines.slice(this.head).some((line) => !/^\s*(#|$|exit\b|quit\b)/.test(line))
  }

  /** Undefined at the end of the input. */
  async next(): Promise<ProgramNode | undefined> {
    if (this.available === 0 && !(await this.readMore('statement'))) return undefined
    let count = 1
    try {
      let parsed: Parsed
      for (;;) {
        parsed = this.parse(count)
        if (!parsed.isOpen) {
          if (this.available === count && this.source.isFile) await this.readMore('continuation')
          if (!LEADING_DOT.test(this.lines[this.head + count] ?? '')) break
        }
        if (this.available === count && !(await this.readMore('continuation'))) break
        count = count < SHORT_STATEMENT_LINES ? count + 1 : await this.leap(count)
      }
      if (parsed.error) throw count > 1 ? this.unreadable(parsed.error) : parsed.error
      return parsed.program
    } finally {
      this.consume(count)
    }
  }

  /** Undefined if the next line is not an answer. A script keeps that line. */
  async answer(): Promise<boolean | undefined> {
    if (this.available === 0 && !(await this.readMore('answer'))) return undefined
    const match = ANSWER.exec(this.lines[this.head]!)
    if (!match && !this.source.isTerminal) return undefined
    this.consume(1)
    return match?.[1] !== undefined
  }

  discard(): void {
    this.consume(this.available)
  }

  private get available(): number {
    return this.lines.length - this.head
  }

  private consume(count: number): void {
    this.head += count
    this.lineNumber += count
  }

  private readMore(purpose: Purpose): Promise<boolean> {
    return (this.reading ??= this.source
      .read(purpose, this.lineNumber + this.available)
      .then((lines) => {
        if (this.head > 0) [this.lines, this.head] = [this.lines.slice(this.head), 0]
        for (const line of lines ?? []) this.lines.push(line)
        return lines !== undefined
      })
      .finally(() => (this.reading = undefined)))
  }

  private parse(count: number): Parsed {
    const { lines, head, lineNumber } = this
    const text = count === 1 ? lines[head]! : lines.slice(head, head + count).join('\n')
    try {
      if (text.length > MAX_STATEMENT_BYTES) {
        throw new ScriptError(`A statement may hold at most ${MAX_STATEMENT_BYTES} bytes`)
      }
      return this.parser.parse(`${text.replace(UTF8_BOM, '')}\n`, lineNumber, this.variables)
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error
      throw this.unreadable(error)
    }
  }

  private unreadable({ message, position }: ScriptError): UnreadableStatement {
    const line = this.lineNumber
    const outcome = this.source.isTerminal ? '' : `. Nothing from line ${line} on was run`
    return new UnreadableStatement(message + outcome, position ?? { line, column: 1 })
  }

  /**
   * How many lines to try after `count` were too few. Parsing several times as many shows where a
   * long statement ends, so that reading it takes linear time.
   */
  private async leap(count: number): Promise<number> {
    const wanted = LOOK_AHEAD_FACTOR * count
    while (this.available < wanted && !this.source.isTerminal) {
      const idle = sleep(LOOK_AHEAD_IDLE_MS, false, { ref: false })
      if (!(await Promise.race([this.readMore('continuation'), idle]))) break
    }
    for (let ahead = Math.min(this.available, wanted); ahead > count + 1;) {
      try {
        const { program, isOpen } = this.parse(ahead)
        const { body } = program.statements
        const last = body.findLast(({ location }) => location.startLine() < this.lineNumber + count)
        if (!last || (isOpen && last === body.at(-1))) return ahead
        const end = last.location.endLine() - this.lineNumber + 1
        return Math.max(count + 1, Math.min(end, ahead))
      } catch (error) {
        if (!(error instanceof UnreadableStatement)) throw error
        ahead = (count + ahead) >> 1
      }
    }
    return count + 1
  }
}
