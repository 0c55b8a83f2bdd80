import { type Compression, COMPRESSIONS } from '../../model/descriptors.js'
import { KIB, MIB, UNLIMITED } from '../../model/limits.js'
import type { FamilyOptions } from '../../model/table-options.js'
import { asBoolean, asHash, asText, integerFrom, oneOf, Options, refused } from '../options.js'
import { RubyHash, type Value } from '../ruby/values.js'
import { type InertSettings, readAttributes } from './attributes.js'
import { asTtlSeconds, sizeFrom } from './quantities.js'

/** Marks the attributes of a family that `describe` shows under CONFIGURATION. */
export const CONFIGURATION_PREFIX = 'CONFIGURATION:'

const UNWRITTEN_COMPRESSIONS = ['ZSTD', 'LZO', 'BZIP2', 'LZMA', 'BROTLI']
const KEEP_DELETED_CELLS = { TRUE: true, FALSE: false, TTL: 'ttl' } as const

function asCompression(what: string, value: Value): Compression {
  const written = COMPRESSIONS.map((name) => name.toUpperCase())
  const name = asText(what, value).toUpperCase()
  if (UNWRITTEN_COMPRESSIONS.includes(name)) {
    throw refused(`${what} => '${name}'`, `Windrow writes ${written.join(', ')}`)
  }
  return oneOf(...written)(what, value).toLowerCase() as Compression
}

const INERT: InertSettings = {
  DATA_BLOCK_ENCODING: oneOf('NONE', 'PREFIX', 'DIFF', 'FAST_DIFF', 'ROW_INDEX_V1'),
  INDEX_BLOCK_ENCODING: oneOf('NONE', 'PREFIX_TREE'),
  REPLICATION_SCOPE: integerFrom(0, 2),
  IN_MEMORY: asBoolean,
  IN_MEMORY_COMPACTION: oneOf('NONE', 'BASIC', 'EAGER', 'ADAPTIVE'),
  CACHE_DATA_ON_WRITE: asBoolean,
  CACHE_INDEX_ON_WRITE: asBoolean,
  CACHE_BLOOMS_ON_WRITE: asBoolean,
  EVICT_BLOCKS_ON_CLOSE: asBoolean,
  PREFETCH_BLOCKS_ON_OPEN: asBoolean,
  COMPRESS_TAGS: asBoolean,
  COMPRESSION_COMPACT: (what, value) => asCompression(what, value).toUpperCase(),
  ENCODE_ON_DISK: asBoolean,
  IS_MOB: asBoolean,
  MOB_THRESHOLD: integerFrom(0),
  MOB_COMPACT_PARTITION_POLICY: oneOf('DAILY', 'WEEKLY', 'MONTHLY'),
  STORAGE_POLICY: oneOf('HOT', 'WARM', 'COLD', 'ONE_SSD', 'ALL_SSD', 'LAZY_PERSIST', 'NONE'),
  DFS_REPLICATION: integerFrom(0, 512),
}

export const FAMILY_KEYS = [
  'NAME',
  'VERSIONS',
  'MIN_VERSIONS',
  'TTL',
  'KEEP_DELETED_CELLS',
  'NEW_VERSION_BEHAVIOR',
  'COMPRESSION',
  'BLOOMFILTER',
  'BLOCKSIZE',
  'BLOCKCACHE',
  'METADATA',
  'CONFIGURATION',
  ...Object.keys(INERT),
]

/** HBase's `describe` prints this one setting inside METADATA, and people paste that back. */
function withVersionBehaviorLifted(hash: RubyHash): RubyHash {
  const key = 'NEW_VERSION_BEHAVIOR'
  const metadata = new RubyHash(
    asHash('METADATA', hash.get('METADATA') ?? new RubyHash()).entries(),
  )
  const behavior = metadata.get(key)
  if (behavior === undefined) return hash
  metadata.delete(key)
  return new RubyHash([[key, behavior], ...hash.entries(), ['METADATA', metadata]])
}

/** Holds only what was given, so that it can be laid over other options. */
export function readFamily(hash: RubyHash): [name: string, options: FamilyOptions] {
  const options = new Options('a family', withVersionBehaviorLifted(hash), FAMILY_KEYS)
  const attributes = readAttributes(options, INERT, FAMILY_KEYS, CONFIGURATION_PREFIX)
  const bloom = options.get('BLOOMFILTER', oneOf('NONE', 'ROW', 'ROWCOL', 'ROWPREFIX_FIXED_LENGTH'))
  if (bloom) attributes.set('BLOOMFILTER', bloom === 'NONE' || bloom === 'ROW' ? null : bloom)
  const keep = options.get('KEEP_DELETED_CELLS', oneOf('TRUE', 'FALSE', 'TTL'))
  const settings: FamilyOptions = {
    versions: options.get('VERSIONS', integerFrom(1, UNLIMITED)),
    minVersions: options.get('MIN_VERSIONS', integerFrom(0, UNLIMITED)),
    ttlSeconds: options.get('TTL', asTtlSeconds),
    keepDeletedCells: keep && KEEP_DELETED_CELLS[keep],
    newVersionBehavior: options.get('NEW_VERSION_BEHAVIOR', asBoolean),
    compression: options.get('COMPRESSION', asCompression),
    bloomFilter: bloom && bloom !== 'NONE',
    blockSizeBytes: options.get('BLOCKSIZE', sizeFrom(KIB, 16 * MIB)),
    blockCache: options.get('BLOCKCACHE', asBoolean),
    attributes: Object.fromEntries(attributes),
  }
  const given = Object.entries(settings).filter(([, value]) => value !== undefined)
  return [options.get('NAME', asText) ?? '', Object.fromEntries(given)]
}
