import { type ByteString, fromBytes, fromText } from '../ruby/byte-string.js'
import { MAX_STATEMENT_BYTES } from '../ruby/limits.js'
import type { LineSource } from './line-source.js'

const ENCODINGS_BY_BOM = new Map([
  ['\xff\xfe', 'utf-16le'],
  ['\xfe\xff', 'utf-16be'],
])
export const UTF8_BOM = /^\xef\xbb\xbf/

/** The stream's bytes as they are, unless a byte order mark says that they are UTF-16. */
async function* decode(stream: AsyncIterable<Uint8Array>): AsyncGenerator<ByteString> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  let isFirst = true
  for await (const chunk of stream) {
    const encoding = isFirst && ENCODINGS_BY_BOM.get(fromBytes(chunk.subarray(0, 2)))
    if (encoding) decoder = new TextDecoder(encoding)
    const text = decoder ? fromText(decoder.decode(chunk, { stream: true })) : fromBytes(chunk)
    yield isFirst ? text.replace(UTF8_BOM, '') : text
    isFirst = false
  }
}

/** Gives the lines of a pipe or file as they arrive. */
export class StreamLines implements LineSource {
  readonly isTerminal = false
  private readonly chunks: AsyncGenerator<ByteString>
  private partial = ''

  constructor(
    stream: AsyncIterable<Uint8Array>,
    readonly isFile = false,
  ) {
    this.chunks = decode(stream)
  }

  async read(): Promise<ByteString[] | undefined> {
    for (;;) {
      const { value, done } = await this.chunks.next()
      if (done && this.partial === '') return undefined
      const lines = (done ? '\n' : value).split('\n')
      // Enough of an endless line is kept to show that it is over the limit.
      lines[0] = this.partial.length > MAX_STATEMENT_BYTES ? this.partial : this.partial + lines[0]
      this.partial = lines.pop()!
      if (lines.length > 0) return lines.map((l) => (l.endsWith('\r') ? l.slice(0, -1) : l))
    }
  }
}
