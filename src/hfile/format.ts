import { MIB } from '../model/limits.js'

/* What the reader and the writer of HFile v3 agree on. docs/hfile-format.md has the whole picture. */

export const Magic = {
  plainData: 'DATABLK*',
  encodedData: 'DATABLKE',
  leafIndex: 'IDXLEAF2',
  intermediateIndex: 'IDXINTE2',
  rootIndex: 'IDXROOT2',
  fileInfo: 'FILEINF2',
  bloomChunk: 'BLMFBLK2',
  bloomMeta: 'BLMFMET2',
} as const
export type Magic = (typeof Magic)[keyof typeof Magic]

export const MAGIC_BYTES = 8

/** Above the largest block that we write, stored or expanded. It bounds what a file can ask for. */
export const MAX_BLOCK_BYTES = 128 * MIB

/** The type of an index key that sorts before every cell of its column. No cell has it. */
export const SEPARATOR_TYPE = 255

/** An index entry starts with the offset(8) and size(4) of the block that it leads to. */
export const EXTENT_BYTES = 12

/** Where a block lies in its file, with its header and checksums. */
export interface Extent {
  readonly offset: number
  readonly size: number
}

/** How a file stores its cells, as its file info tells. */
export interface CellLayout {
  readonly encoding: string
  readonly hasTags: boolean
  readonly hasCompressedTags: boolean
  readonly hasSequenceIds: boolean
}

export const InfoKey = {
  averageKeyLength: 'hfile.AVG_KEY_LEN',
  averageValueLength: 'hfile.AVG_VALUE_LEN',
  bloomType: 'BLOOM_FILTER_TYPE',
  createdAt: 'hfile.CREATE_TIME_TS',
  earliestPut: 'EARLIEST_PUT_TS',
  encoding: 'DATA_BLOCK_ENCODING',
  familyMarkerCount: 'DELETE_FAMILY_COUNT',
  hasSequenceIds: 'KEY_VALUE_VERSION',
  lastBloomRow: 'LAST_BLOOM_KEY',
  lastKey: 'hfile.LASTKEY',
  majorCompaction: 'MAJOR_COMPACTION_KEY',
  maxCellSequenceId: 'MAX_MEMSTORE_TS_KEY',
  maxSequenceId: 'MAX_SEQ_ID_KEY',
  maxTagsLength: 'hfile.MAX_TAGS_LEN',
  tagsCompressed: 'hfile.TAGS_COMPRESSED',
  timeRange: 'TIMERANGE',
} as const
