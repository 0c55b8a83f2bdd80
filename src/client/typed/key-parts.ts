import { Slab } from '../../model/bytes.js'
import type { CellWriter } from '../../model/cell-writer.js'
import { checkString, show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import { writeBytes } from '../encoding.js'
import type { PartType } from './t.js'
import { BYTES_CODEC, FIXED_CODECS, type FixedCodec, STRING_CODEC } from './value-codecs.js'

/*
 * The parts of a key, written so that the order of the bytes is the order of the values.
 *
 *   integer, date   the value's bytes with the sign bit flipped
 *   number          the same, and every bit flipped if it is negative
 *   boolean         00 or FF
 *   text, bytes     00 becomes 01 01, 01 becomes 01 02, and a 00 ends it;
 *                   last in a key and ascending, it is the bare bytes
 *   descending      every bit of the above flipped
 */

const END = 0
const ESCAPE = 1

/** What is left of a key that is being read. */
export interface KeyReader {
  slab: Slab
  at: number
  end: number
}

export interface KeyPart {
  readonly storedName: string
  write(writer: CellWriter, what: string, value: unknown): void
  /** Throws a reason if the bytes are not such a part. */
  read(reader: KeyReader): unknown
}

function flip(bytes: Uint8Array, start: number, end: number): void {
  for (let i = start; i < end; i++) bytes[i]! ^= 0xff
}

const scratch = Slab.allocate(8)

class FixedPart implements KeyPart {
  constructor(
    readonly storedName: string,
    private readonly codec: FixedCodec,
    private readonly isDescending: boolean,
  ) {}

  write(writer: CellWriter, what: string, value: unknown): void {
    const { width, order } = this.codec
    writer.skip(width)
    const { bytes, view } = writer.slab
    const at = writer.end - width
    this.codec.write(what, value, view, at)
    if (order === 'float' && bytes[at]! >= 0x80) flip(bytes, at, writer.end)
    else if (order !== 'bytewise') bytes[at]! ^= 0x80
    if (this.isDescending) flip(bytes, at, writer.end)
  }

  read(reader: KeyReader): unknown {
    const { width, order } = this.codec
    const { at, slab } = reader
    reader.at += width
    if (reader.at > reader.end) throw new Error(`it ends within its ${this.storedName}`)
    const { bytes } = scratch
    const mask = this.isDescending ? 0xff : 0
    for (let i = 0; i < width; i++) bytes[i] = slab.bytes[at + i]! ^ mask
    if (order === 'float' && bytes[0]! < 0x80) flip(bytes, 0, width)
    else if (order !== 'bytewise') bytes[0]! ^= 0x80
    return this.codec.read(scratch.view, 0)
  }
}

interface Content {
  encode(what: string, value: unknown): string | Uint8Array
  decode(slab: Slab, start: number, end: number): unknown
}

/** Text or bytes, of any length. */
export class VariablePart implements KeyPart {
  readonly isBare: boolean
  private readonly mask: number

  constructor(
    readonly storedName: string,
    private readonly content: Content,
    isDescending: boolean,
    isLast: boolean,
  ) {
    this.isBare = isLast && !isDescending
    this.mask = isDescending ? 0xff : 0
  }

  get isHost(): boolean {
    return this.content === HOST
  }

  write(writer: CellWriter, what: string, value: unknown): void {
    this.writeStart(writer, what, value)
    if (!this.isBare) this.writeByte(writer, END)
  }

  /** Writes what the parts that begin with this value have in common. */
  writeStart(writer: CellWriter, what: string, value: unknown): void {
    const from = writer.length
    writeBytes(writer, what, this.content.encode(what, value))
    if (this.isBare) return
    escapeFrom(writer, from)
    if (this.mask) flip(writer.slab.bytes, writer.start + from, writer.end)
  }

  writeByte(writer: CellWriter, byte: number): void {
    writer.skip(1)
    writer.slab.bytes[writer.end - 1] = byte ^ this.mask
  }

  read(reader: KeyReader): unknown {
    const { slab, at: start, end } = reader
    if (this.isBare) return this.content.decode(slab, start, (reader.at = end))
    const { mask } = this
    const { bytes } = slab
    let isPlain = mask === 0
    let at = start
    for (; at < end && bytes[at] !== (END ^ mask); at++) if (bytes[at] === ESCAPE) isPlain = false
    if (at === end) throw new Error(`it ends within its ${this.storedName}`)
    reader.at = at + 1
    if (isPlain) return this.content.decode(slab, start, at)

    const plain = Buffer.allocUnsafe(at - start)
    let length = 0
    for (let i = start; i < at; i++) {
      const byte = bytes[i]! ^ mask
      plain[length++] = byte === ESCAPE ? (bytes[++i]! ^ mask) - 1 : byte
    }
    return this.content.decode(new Slab(plain), 0, length)
  }
}

function escapeFrom(writer: CellWriter, from: number): void {
  let extra = 0
  let { bytes } = writer.slab
  for (let i = writer.start + from; i < writer.end; i++) if (bytes[i]! <= ESCAPE) extra++
  if (extra === 0) return
  writer.skip(extra)
  bytes = writer.slab.bytes
  // From the back, until the last escape has used up the room.
  let to = writer.end - 1
  let at = to - extra
  while (at < to) {
    const byte = bytes[at--]!
    bytes[to--] = byte > ESCAPE ? byte : byte + 1
    if (byte <= ESCAPE) bytes[to--] = ESCAPE
  }
}

/** Dotted labels, or an IPv6 address in brackets. */
const HOST_NAME = /^(?:[^\0- \x7f./:@]+(?:\.[^\0- \x7f./:@]+)*|\[[\da-f:.]+\])$/

function reverseLabels(host: string): string {
  let reversed = ''
  let start = 0
  for (let dot; (dot = host.indexOf('.', start)) >= 0; start = dot + 1) {
    reversed = `.${host.slice(start, dot)}${reversed}`
  }
  return host.slice(start) + reversed
}

const HOST: Content = {
  encode(what, value) {
    const given = checkString(what, value).toLowerCase()
    const host = given.endsWith('.') ? given.slice(0, -1) : given
    if (HOST_NAME.test(host)) return reverseLabels(host)
    throw invalid(`${what} must be a host name, with no scheme, port or path, not ${show(value)}`)
  },
  decode: (slab, start, end) => reverseLabels(STRING_CODEC.decode(slab, start, end)),
}

export function keyPart({ partName, isDescending }: PartType, isLast: boolean): KeyPart {
  const direction = isDescending ? ' desc' : ''
  if (partName === 'string' || partName === 'bytes' || partName === 'reversedHost') {
    const content = { string: STRING_CODEC, bytes: BYTES_CODEC, reversedHost: HOST }[partName]
    return new VariablePart(partName + direction, content, isDescending, isLast)
  }
  const codec = FIXED_CODECS[partName]
  return new FixedPart(codec.storedName + direction, codec, isDescending)
}
