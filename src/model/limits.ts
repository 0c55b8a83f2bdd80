export const KIB = 1024
export const MIB = 1024 * KIB
export const GIB = 1024 * MIB

export const MAX_ROW_KEY_BYTES = 32767
export const MAX_FAMILY_NAME_BYTES = 127
export const MAX_NAME_BYTES = 255
/** Key and value together. */
export const MAX_CELL_BYTES = 10 * MIB
/** What one atomic mutation of a row may hold. */
export const MAX_MUTATION_BYTES = 256 * MIB
/** The most that is gathered into one Row. Larger rows are read cell by cell. */
export const MAX_WHOLE_ROW_BYTES = 256 * MIB
export const MAX_FAMILIES = 1000
export const MAX_REGIONS_AT_CREATION = 20_000
export const MAX_TIMESTAMP = 2n ** 63n - 2n
/** HBase's ALL_VERSIONS and its TTL of FOREVER. */
export const UNLIMITED = 2 ** 31 - 1
