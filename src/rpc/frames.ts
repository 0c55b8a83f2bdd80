import { Packr } from 'msgpackr/pack'
import { checkString, isRecord, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { MIB } from '../model/limits.js'
import { FULL_FRAME_BYTES, MAX_FRAME_DEPTH, MESSAGES_PER_FRAME, VALUE_BYTES } from './limits.js'

/* A frame is a MessagePack array of calls, or of answers. See docs/wire-format.md. */

const MAX_PACKING_BYTES = 8 * MIB
const packr = new Packr({ useRecords: false, variableMapSize: true })

export function unpackFrame(frame: Uint8Array): unknown[][] {
  return packr.unpack(frame) as unknown[][]
}

function packFrame(messages: unknown[][]): Buffer {
  const frame = packr.pack(messages)
  // Left alone, msgpackr would make every later buffer as large as its largest.
  if (frame.buffer.byteLength > MAX_PACKING_BYTES)
    packr.useBuffer(Buffer.allocUnsafeSlow(FULL_FRAME_BYTES))
  return frame
}

/** No less than it takes in a frame, and about what it takes in memory. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return VALUE_BYTES + 3 * value.length
  if (typeof value !== 'object' || value === null) return VALUE_BYTES
  if (value instanceof Uint8Array) return VALUE_BYTES + value.length
  let bytes = VALUE_BYTES
  if (Array.isArray(value)) for (const item of value) bytes += sizeOf(item)
  else for (const key in value) bytes += sizeOf(key) + sizeOf(value[key as keyof object])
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

  /** `bytes` is the message's `sizeOf`. */
  add(message: unknown[], bytes: number): void {
    this.bytes += bytes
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
    this.send(packFrame(messages))
  }
}
