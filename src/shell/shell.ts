import { setMaxListeners } from 'node:events'
import { constants } from 'node:os'
import type { Database } from '../client/database.js'
import { hasCode, toError } from '../model/errors.js'
import { CommandError } from './commands/runner.js'
import type { Dialect } from './dialect.js'
import type { LineSource } from './input/line-source.js'
import { StatementReader, UnreadableStatement } from './input/statement-reader.js'
import { readable, safeJson, safeText } from './output/escape.js'
import { type OutputStream, Printer } from './output/printer.js'
import { Exit, Interrupt, ScriptError } from './ruby/errors.js'
import { Interpreter } from './ruby/interpreter.js'
import type { Parser } from './ruby/parser.js'
import { inspect } from './ruby/values.js'
import type { Session } from './session.js'
import { createWorld } from './world.js'

export interface ShellOptions {
  readonly db: Database
  readonly parser: Parser
  readonly input: LineSource
  /** Where y or n comes from, if the input does not go on with one. */
  readonly answers?: LineSource | undefined
  readonly stdout: OutputStream
  readonly stderr: OutputStream
  readonly dialect: Dialect
  readonly json: boolean
  readonly stopsAtFirstError: boolean
  readonly version: string
}

const MAX_MESSAGE_LENGTH = 2000

export function statusFor(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal]
}

function startStatement(): AbortController {
  const controller = new AbortController()
  // A command may call many regions at once.
  setMaxListeners(0, controller.signal)
  return controller
}

/** Reads statements, runs them and prints their values, until the input ends or it is stopped. */
export class Shell implements Session {
  readonly db: Database
  readonly dialect: Dialect
  readonly version: string
  readonly out: Printer
  readonly goesOnWithinStatement: boolean
  private readonly interpreter: Interpreter
  private readonly reader: StatementReader
  private readonly answers: StatementReader | undefined
  private statement = startStatement()
  private hasFailed = false
  private stopStatus: number | undefined
  private onStop: (() => void) | undefined

  constructor(private readonly options: ShellOptions) {
    const { dialect, input, answers, parser, stdout } = options
    this.db = options.db
    this.dialect = dialect
    this.version = options.version
    this.out = new Printer(stdout, options.json, dialect.printsLikeHBase2)
    this.goesOnWithinStatement = dialect.printsLikeHBase2 && !options.stopsAtFirstError
    this.interpreter = new Interpreter(createWorld(this))
    this.reader = new StatementReader(input, parser, this.interpreter.top.variables)
    this.answers = answers && new StatementReader(answers, parser, new Map())
    stdout.on('error', (error) => this.outputFailed(error))
  }

  get signal(): AbortSignal {
    return this.statement.signal
  }

  /** Resolves with the exit status. */
  async run(): Promise<number> {
    const status = await this.runStatements()
    if (this.stopStatus === undefined) await this.unlessStopped(this.out.flush())
    return this.stopStatus ?? status ?? this.status
  }

  /** Ends the statement that is running. */
  interrupt(): void {
    this.statement.abort(new Interrupt())
  }

  /** Ends the run, without waiting for a reader or a writer that is stuck. */
  stop(status: number): void {
    this.stopStatus ??= status
    this.interrupt()
    this.onStop?.()
  }

  async confirm(question: string): Promise<boolean> {
    this.out.line(`\n${question}`)
    await this.out.flush()
    const answer = (await this.reader.answer()) ?? (await this.answers?.answer())
    if (answer !== undefined) return answer
    throw new ScriptError('Nothing was done. To confirm in a script, put y on the next line')
  }

  async report(error: unknown): Promise<void> {
    const { input, json, stderr } = this.options
    this.hasFailed = true
    const message = toError(error).message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()
    const position = error instanceof ScriptError ? error.position : undefined
    const { command, code } = error instanceof CommandError ? error : ({} as Partial<CommandError>)
    const isObvious = command && input.isTerminal
    const place =
      position && !isObvious ? ` (line ${position.line}, column ${position.column})` : ''
    const help = command ? `For usage try 'help "${command}"'\n` : ''
    if (this.goesOnWithinStatement && !json) {
      this.out.line(`\nERROR: ${message}${place}\n${help && `\n${help}`}`)
      return
    }
    await this.out.flush()
    stderr.write(
      json
        ? `${safeJson({ error: message, code, ...position })}\n`
        : safeText(`ERROR: ${message}${place}\n${input.isTerminal ? help : ''}`),
    )
  }

  /** Mistakes at a prompt do not make the run a failure. */
  private get status(): number {
    const { input, stopsAtFirstError } = this.options
    return this.hasFailed && (stopsAtFirstError || !input.isTerminal) ? 1 : 0
  }

  private async runStatements(): Promise<number | undefined> {
    const { input, stopsAtFirstError } = this.options
    while (this.stopStatus === undefined) {
      try {
        if (!(await this.unlessStopped(this.runStatement()))) break
      } catch (error) {
        if (error instanceof Exit) return error.status
        if (error instanceof Interrupt) {
          if (this.signal.aborted) this.out.line('\nInterrupted')
          this.reader.discard()
          this.statement = startStatement()
          continue
        }
        await this.unlessStopped(this.report(error))
        const isLost = error instanceof UnreadableStatement
        // As in HBase, a script file outlives a command that fails, but not an error in its Ruby.
        const endsFile = input.isFile && !(error instanceof CommandError)
        if (stopsAtFirstError || endsFile || (isLost && !input.isTerminal)) break
        if (isLost) this.reader.discard()
      }
    }
    return undefined
  }

  /** False at the end of the input. */
  private async runStatement(): Promise<boolean> {
    if (this.options.input.isTerminal) await this.out.flush()
    const program = await this.reader.next()
    if (!program) return false
    const value = await this.interpreter.run(program)
    if (value !== null && !this.out.isJson) this.out.line(`=> ${readable(inspect(value))}`)
    await this.out.keepUp()
    return true
  }

  private unlessStopped<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      this.onStop = () => resolve(undefined)
      work.then(resolve, reject)
    })
  }

  /** A reader that has seen enough is no failure, unless it cuts the script short. */
  private outputFailed(error: Error): void {
    if (hasCode(error, 'EPIPE')) {
      this.stop(this.reader.hasUnrunLines ? statusFor('SIGPIPE') : this.status)
      return
    }
    this.options.stderr.write(`ERROR: Cannot write the output: ${error.message}\n`)
    this.stop(1)
  }
}
