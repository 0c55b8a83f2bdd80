import type { FamilyDescriptor } from '../../model/descriptors.js'

/* The attributes in which a table keeps the names of its codecs. docs/typed-tables.md lists them. */

/** Of the table. */
export const KEY_ATTRIBUTE = 'windrow.key'
/** Of a family, before the name of each field. */
export const FIELD_ATTRIBUTE = 'windrow.field.'
/** Of a family that is a map. */
export const QUALIFIERS_ATTRIBUTE = 'windrow.qualifiers'
export const VALUES_ATTRIBUTE = 'windrow.values'
/** Of both: each `setting=value` that a schema has asked for or replaced, with spaces between. */
export const SEEN_ATTRIBUTE = 'windrow.seen'

export function storedCodecName(
  { attributes }: FamilyDescriptor,
  qualifier: string,
): string | undefined {
  return attributes[VALUES_ATTRIBUTE] ?? attributes[FIELD_ATTRIBUTE + qualifier]
}
