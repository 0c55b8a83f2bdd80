import { ByteReader } from './byte-reader.js'
import { decodeMessage, delimited, encodeMessage } from './protobuf.js'

/* The file info is `PBUF` and a delimited message of pairs (field 1), each a name (1) and a value (2). */

const PREFIX = 'PBUF'

export function encodeFileInfo(info: Readonly<Record<string, Uint8Array>>): Buffer {
  const pairs = Object.keys(info)
    .sort()
    .map((name): [number, Buffer] => [
      1,
      encodeMessage([
        [1, Buffer.from(name)],
        [2, info[name]!],
      ]),
    ])
  return Buffer.concat([Buffer.from(PREFIX), delimited(encodeMessage(pairs))])
}

export class FileInfo {
  /** By name, in Latin-1. */
  readonly values = new Map<string, Buffer>()

  constructor(readonly input: ByteReader) {
    if (input.bytes(PREFIX.length).toString('latin1') !== PREFIX) {
      throw input.damage(`the file info does not start with ${PREFIX}`)
    }
    for (const [, pair] of decodeMessage(input.part(input.varint()))) {
      const fields = new Map(pair instanceof ByteReader ? decodeMessage(pair) : [])
      const [name, value] = [fields.get(1), fields.get(2)]
      if (!(name instanceof ByteReader && value instanceof ByteReader)) {
        throw input.damage('an entry of the file info lacks its name or its value')
      }
      this.values.set(name.rest().toString('latin1'), value.rest())
    }
  }

  /** A signed integer of 1, 4 or 8 bytes. A flag is one byte, and true unless 0. */
  integer(name: string): number | undefined {
    const value = this.values.get(name)
    if (!value) return undefined
    if (value.length === 8) return Number(value.readBigInt64BE())
    if (value.length === 4 || value.length === 1) return value.readIntBE(0, value.length)
    throw this.input.damage(`${name} in the file info is not a number`)
  }
}
