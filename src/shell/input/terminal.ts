import { createInterface, type Interface } from 'node:readline/promises'
import type { Readable, Writable } from 'node:stream'
import { type ByteString, fromText } from '../ruby/byte-string.js'
import { Interrupt } from '../ruby/errors.js'
import { type History, HISTORY_LINES } from './history.js'
import type { LineSource, Purpose } from './line-source.js'

export interface TerminalOptions {
  readonly input: Readable
  readonly output: Writable
  readonly history: History
  readonly complete: (line: string) => Promise<[matches: string[], stem: string]>
  /** Ctrl-C while a statement runs. */
  readonly onInterrupt: () => void
}

/** Lines that a person types. Ctrl-C at a prompt makes `read` throw an Interrupt. */
export class Terminal implements LineSource {
  readonly isTerminal = true
  private readonly readline: Interface
  private typed: ByteString[] = []
  private isClosed = false
  private waiter: { resolve(): void; reject(error: Error): void } | undefined

  constructor(private readonly options: TerminalOptions) {
    const { input, output, history, complete } = options
    this.readline = createInterface({
      input,
      output,
      completer: complete,
      history: history.load(),
      historySize: HISTORY_LINES,
    })
    this.readline.on('line', (line) => {
      history.add(line)
      this.typed.push(fromText(line))
      this.readline.setPrompt('')
      this.waiter?.resolve()
    })
    this.readline.on('close', () => {
      this.isClosed = true
      if (this.waiter) output.write('\n')
      this.waiter?.resolve()
    })
    // A terminal that has hung up fails every call, and SIGHUP ends the run.
    for (const emitter of [input, this.readline]) emitter.on('error', () => {})
    this.readline.on('SIGINT', () => this.interrupt())
  }

  async read(purpose: Purpose, lineNumber: number): Promise<ByteString[] | undefined> {
    if (this.typed.length === 0 && !this.isClosed) {
      const start = `windrow:${String(lineNumber).padStart(3, '0')}`
      const prompts = { statement: `${start}> `, continuation: `${start}* `, answer: '' }
      this.readline.setPrompt(prompts[purpose])
      this.readline.prompt(true)
      try {
        await new Promise<void>((resolve, reject) => (this.waiter = { resolve, reject }))
      } finally {
        this.waiter = undefined
      }
    }
    return this.typed.length > 0 ? this.typed.splice(0) : undefined
  }

  close(): void {
    this.readline.close()
  }

  private interrupt(): void {
    this.typed = []
    if (!this.waiter) return this.options.onInterrupt()
    this.readline.write(null, { ctrl: true, name: 'e' })
    this.options.output.write('^C\n')
    this.readline.setPrompt('')
    this.readline.write(null, { ctrl: true, name: 'u' })
    this.waiter.reject(new Interrupt())
  }
}
