import { storedCodecName } from '../../client/typed/stored-schema.js'
import { FIXED_CODECS, type FixedCodec } from '../../client/typed/value-codecs.js'
import { Slab } from '../../model/bytes.js'
import type { TableDescriptor } from '../../model/descriptors.js'

/** Undefined if the bytes are not of the column's type. */
export type ShowTyped = (value: Uint8Array) => string | undefined

const { bigint, bigCounter, int32, number, boolean, date } = FIXED_CODECS

function showing(codec: FixedCodec): ShowTyped {
  return (bytes) => {
    try {
      const value = codec.decode(new Slab(bytes), 0, bytes.length)
      return value instanceof Date ? value.toISOString() : String(value)
    } catch {
      return undefined
    }
  }
}

/** Strings, JSON and bytes need no decoding. What these give is printable ASCII. */
const BY_STORED_NAME = new Map<string | undefined, ShowTyped>(
  [bigint, bigCounter, int32, number, boolean, date].map((codec) => [
    codec.storedName,
    showing(codec),
  ]),
)

/** How to show a column's values, if a typed table's schema has said what they are. */
export function typedValues(
  table: TableDescriptor,
  familyName: string,
  qualifier: string,
): ShowTyped | undefined {
  const family = table.families.find(({ name }) => name === familyName)
  return family && BY_STORED_NAME.get(storedCodecName(family, qualifier))
}
