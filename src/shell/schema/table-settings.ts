import { DURABILITIES } from '../../model/descriptors.js'
import { GIB, MIB } from '../../model/limits.js'
import type { TableChanges } from '../../model/table-options.js'
import {
  asBoolean,
  asText,
  integerFrom,
  oneOf,
  type Options,
  type Reader,
  refused,
} from '../options.js'
import { type InertSettings, readAttributes } from './attributes.js'
import { sizeFrom } from './quantities.js'

const SIZE_POLICY = /\b(ConstantSizeRegion|IncreasingToUpperBoundRegion|Stepping)SplitPolicy$/

function onlyTrue(reason: string): Reader<boolean> {
  return (what, value) => {
    if (!asBoolean(what, value)) throw refused(`${what} => false`, reason)
    return true
  }
}

export const INERT_TABLE_SETTINGS: InertSettings = {
  COMPACTION_ENABLED: onlyTrue('Windrow always compacts'),
  SPLIT_ENABLED: onlyTrue('raise MAX_FILESIZE instead'),
  MERGE_ENABLED: onlyTrue('any adjacent regions can be merged'),
  NORMALIZATION_ENABLED: asBoolean,
  NORMALIZER_TARGET_REGION_COUNT: integerFrom(1),
  NORMALIZER_TARGET_REGION_SIZE: integerFrom(1),
  NORMALIZER_TARGET_REGION_SIZE_MB: integerFrom(1),
  PRIORITY: integerFrom(0),
  FLUSH_POLICY: asText,
  REGION_MEMSTORE_REPLICATION: asBoolean,
  SPLIT_POLICY: (what, value) => {
    const policy = asText(what, value)
    if (SIZE_POLICY.test(policy)) return policy
    throw refused(`${what} => '${policy}'`, 'Windrow splits regions by size alone')
  },
  REGION_REPLICATION: (what, value) => {
    if (integerFrom(1)(what, value) === 1) return 1
    throw refused(`${what} above 1`, 'Windrow has no region replicas')
  },
}

/** What `table_att_unset` returns each of the store's own settings to. */
export const UNSET_SETTINGS = new Map<string, TableChanges>([
  ['MAX_FILESIZE', { splitSizeBytes: null }],
  ['MEMSTORE_FLUSHSIZE', { flushSizeBytes: null }],
  ['DURABILITY', { durability: 'FSYNC_WAL' }],
  ['READONLY', { readOnly: false }],
])

export const TABLE_KEYS = [
  ...UNSET_SETTINGS.keys(),
  'METHOD',
  'METADATA',
  'CONFIGURATION',
  ...Object.keys(INERT_TABLE_SETTINGS),
]

/** Lays the options over `current`. */
export function readTableSettings(options: Options, current: TableChanges): TableChanges {
  options.get('METHOD', oneOf('TABLE_ATT'))
  const durability = options.get('DURABILITY', oneOf(...DURABILITIES, 'USE_DEFAULT'))
  const attributes = readAttributes(options, INERT_TABLE_SETTINGS, TABLE_KEYS, '')
  return {
    durability: durability === 'USE_DEFAULT' ? 'FSYNC_WAL' : (durability ?? current.durability),
    readOnly: options.get('READONLY', asBoolean) ?? current.readOnly,
    splitSizeBytes: options.get('MAX_FILESIZE', sizeFrom(2 * MIB)) ?? current.splitSizeBytes,
    flushSizeBytes: options.get('MEMSTORE_FLUSHSIZE', sizeFrom(MIB, GIB)) ?? current.flushSizeBytes,
    attributes: { ...current.attributes, ...Object.fromEntries(attributes) },
  }
}
