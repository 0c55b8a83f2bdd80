import { Packr } from 'msgpackr/pack'
import { checkString, isRecord, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { FULL_FRAME_BYTES, MAX_FRAME_DEPTH, MESSAGES_PER_FRAME } from './limits.js'

/*
 * A WebSocket frame is a MessagePack array of messages:
 *
 *   call    [id, method, args]
 *   answer  [id, result]
 *   error   [id, null, {name, code, message}]
 *
 * Cells stay packed, in binary values. Timestamps are 64-bit integers.
 */
const packr = new Packr({ useRecords: false, variableMapSize: true })

export function unpackFrame(frame: Uint8Array): unknown[][] {
  return packr.unpack(frame) as unknown[][]
}

/** The binary values in a message, or in its arguments or result, which are nearly all of its size. */
export function payloadBytes(value: unknown, depth = 2): number {
  if (value instanceof Uint8Array) return value.length
  if (depth === 0 || !Array.isArray(value)) return 0
  let bytes = 0
  for (const item of value) bytes += payloadBytes(item, depth - 1)
  return bytes
}

/** A copy of a caller's options, or an error if they would not arrive as they are. */
export function plainCopy(value: unknown, depth = 0): unknown {
  if (depth > MAX_FRAME_DEPTH / 2) throw invalid('The options are nested too deeply')
  if (typeof value === 'string') return checkString('A name or option', value)
  if (value instanceof Uint8Array) return Buffer.from(value)
  if (Array.isArray(value)) return Array.from(value, (item) => plainCopy(item, depth + 1))
  if (isRecord(value) && !Object.hasOwn(value, '__proto__')) {
    const entries = Object.entries(value)
    return Object.fromEntries(
      entries.map(([key, item]) => [plainCopy(key), plainCopy(item, depth + 1)]),
    )
  }
  if (value === null || ['undefined', 'boolean', 'number'].includes(typeof value)) return value
  throw invalid(`${show(value)} cannot be a name or an option`)
}

/** Gathers the messages of one tick into frames. */
export class Outbox {
  private messages: unknown[][] = []
  private bytes = 0
  private isScheduled = false

  constructor(private readonly send: (frame: Buffer) => void) {}

  add(message: unknown[]): void {
    this.bytes += payloadBytes(message)
    if (this.messages.push(message) === MESSAGES_PER_FRAME || this.bytes >= FULL_FRAME_BYTES)
      return this.flush()
    if (this.isScheduled) return
    this.isScheduled = true
    process.nextTick(() => {
      this.isScheduled = false
      this.flush()
    })
  }

  flush(): void {
    const { messages } = this
    if (messages.length === 0) return
    this.messages = []
    this.bytes = 0
    this.send(packr.pack(messages))
  }
}
