import type { ByteReader } from './byte-reader.js'

/* The trailer and the file info are protobuf messages that hold only integers and bytes. */

const INTEGER = 0
const BYTES = 2

function varint(value: number): Buffer {
  const bytes: number[] = []
  let rest = BigInt.asUintN(64, BigInt(value))
  for (; rest >= 128n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128)
  return Buffer.from([...bytes, Number(rest)])
}

export function delimited(bytes: Uint8Array): Buffer {
  return Buffer.concat([varint(bytes.length), bytes])
}

export function encodeMessage(fields: readonly [number, number | Uint8Array][]): Buffer {
  return Buffer.concat(
    fields.flatMap(([field, value]) =>
      typeof value === 'number'
        ? [varint(field * 8 + INTEGER), varint(value)]
        : [varint(field * 8 + BYTES), delimited(value)],
    ),
  )
}

export function* decodeMessage(input: ByteReader): Generator<[number, number | ByteReader]> {
  while (input.remaining > 0) {
    const tag = input.varint()
    if (tag % 8 === INTEGER) yield [tag >>> 3, input.varint()]
    else if (tag % 8 === BYTES) yield [tag >>> 3, input.part(input.varint())]
    else throw input.damage(`a field has the unknown wire type ${tag % 8}`)
  }
}
