import type { Writable } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { KIB } from '../../model/limits.js'
import { type ByteString, isText, toBytes, toText } from '../ruby/byte-string.js'
import { safeJson, safeText } from './escape.js'

const BUFFER_CHARACTERS = 64 * KIB

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number }

/** Text if the bytes are UTF-8. */
export function jsonBytes(bytes: ByteString): string | { base64: string } {
  return isText(bytes) ? toText(bytes) : { base64: toBytes(bytes).toString('base64') }
}

function pieces(text: string, width: number): string[] {
  return text.match(new RegExp(`.{1,${width}}`, 'gsu')) ?? ['']
}

/**
 * Buffers what the shell prints. Commands give their results twice, as text and as data, and the
 * printer keeps the form that was asked for.
 */
export class Printer {
  private buffer = ''
  private isFlushDue = false
  private written: Promise<unknown> | undefined
  private width = 0

  constructor(
    private readonly stream: OutputStream,
    readonly isJson: boolean,
    private readonly wrapsColumns: boolean,
  ) {}

  /** Whoever prints in a loop must then wait for `flush`. */
  get isFull(): boolean {
    return this.buffer.length >= BUFFER_CHARACTERS
  }

  text(text: string): void {
    if (!this.isJson) this.write(safeText(text))
  }

  line(text = ''): void {
    this.text(`${text}\n`)
  }

  data(value: unknown): void {
    if (this.isJson) this.write(`${safeJson(value)}\n`)
  }

  /** A line of text that is also a result. */
  result(text: string, value: unknown = text): void {
    this.line(text)
    this.data(value)
  }

  header(left: string, right: string): void {
    this.width = this.stream.isTTY ? (this.stream.columns ?? 0) : 0
    this.line(`${left.padEnd(this.width >> 2)}  ${right}`)
  }

  /** Both are escaped already. A terminal gives the left one a quarter of its width. */
  columns(left: string, right: string): void {
    const leftWidth = this.width >> 2
    if (this.isJson) return
    if (leftWidth === 0 || !this.wrapsColumns) {
      this.write(` ${left.padEnd(leftWidth)} ${right}\n`)
      return
    }
    const [lefts, rights] = [pieces(left, leftWidth), pieces(right, this.width - leftWidth - 2)]
    for (let i = 0; i < lefts.length || i < rights.length; i++) {
      this.write(` ${(lefts[i] ?? '').padEnd(leftWidth)} ${rights[i] ?? ''}\n`)
    }
  }

  /** Resolves once the reader has taken it all, and signals have had a chance to arrive. */
  async flush(): Promise<void> {
    this.send()
    await this.written
    await nextTurn()
  }

  /** Waits only for a reader that has fallen behind. */
  async keepUp(): Promise<void> {
    if (this.isFull || this.stream.writableNeedDrain) await this.flush()
  }

  private write(text: string): void {
    this.buffer += text
    if (this.isFlushDue) return
    this.isFlushDue = true
    setImmediate(() => {
      this.isFlushDue = false
      this.send()
    })
  }

  private send(): void {
    const { buffer, stream } = this
    this.buffer = ''
    if (buffer === '' || !stream.writable) return
    this.written = new Promise((resolve) => stream.write(buffer, resolve))
  }
}
