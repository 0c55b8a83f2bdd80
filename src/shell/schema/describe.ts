import type { FamilyDescriptor, TableDescriptor } from '../../model/descriptors.js'
import { UNLIMITED } from '../../model/limits.js'
import { compareNames } from '../../model/names.js'
import type { Dialect } from '../dialect.js'
import { safeLine } from '../output/escape.js'
import { CONFIGURATION_PREFIX } from './family-options.js'
import { showSize, showTtl } from './quantities.js'
import { INERT_TABLE_SETTINGS } from './table-settings.js'

/* Descriptors in the words of `create`, which reads them back. */

type Pair = [key: string, value: string]
export type Description = Record<string, string | Record<string, string>>

function sorted(pairs: Pair[]): Record<string, string> {
  return Object.fromEntries(pairs.toSorted(([a], [b]) => compareNames(a, b)))
}

function group(name: string, pairs: Pair[]): Description {
  return pairs.length === 0 ? {} : { [name]: sorted(pairs) }
}

export function describeFamily(family: FamilyDescriptor, dialect: Dialect): Description {
  const {
    INDEX_BLOCK_ENCODING = 'NONE',
    DATA_BLOCK_ENCODING = 'NONE',
    REPLICATION_SCOPE = '0',
    BLOOMFILTER = 'ROW',
    IN_MEMORY = 'false',
    ...others
  } = family.attributes
  const metadata: Pair[] = []
  const configuration: Pair[] = []
  for (const [key, value] of Object.entries(others)) {
    if (!key.startsWith(CONFIGURATION_PREFIX)) metadata.push([key, value])
    else configuration.push([key.slice(CONFIGURATION_PREFIX.length), value])
  }
  const NEW_VERSION_BEHAVIOR = String(family.newVersionBehavior)
  if (dialect.printsLikeHBase2 && family.newVersionBehavior) {
    metadata.push(['NEW_VERSION_BEHAVIOR', NEW_VERSION_BEHAVIOR])
  }
  return {
    NAME: family.name,
    ...(dialect.printsLikeHBase2 && { INDEX_BLOCK_ENCODING }),
    VERSIONS: String(Math.min(family.versions, UNLIMITED)),
    ...(!dialect.printsLikeHBase2 && { NEW_VERSION_BEHAVIOR }),
    KEEP_DELETED_CELLS: String(family.keepDeletedCells).toUpperCase(),
    DATA_BLOCK_ENCODING,
    TTL: showTtl(family.ttlSeconds),
    MIN_VERSIONS: String(family.minVersions),
    REPLICATION_SCOPE,
    BLOOMFILTER: family.bloomFilter ? BLOOMFILTER : 'NONE',
    IN_MEMORY,
    COMPRESSION: family.compression.toUpperCase(),
    BLOCKCACHE: String(family.blockCache),
    BLOCKSIZE: showSize(family.blockSizeBytes),
    ...group('METADATA', metadata),
    ...group('CONFIGURATION', configuration),
  }
}

/** Only what differs from the defaults. */
export function describeSettings(table: TableDescriptor): Description {
  const settings: Pair[] = []
  const metadata: Pair[] = []
  for (const pair of Object.entries(table.attributes)) {
    const list = Object.hasOwn(INERT_TABLE_SETTINGS, pair[0]) ? settings : metadata
    list.push(pair)
  }
  if (table.durability !== 'FSYNC_WAL') settings.push(['DURABILITY', table.durability])
  if (table.splitSizeBytes) settings.push(['MAX_FILESIZE', showSize(table.splitSizeBytes)])
  if (table.flushSizeBytes) settings.push(['MEMSTORE_FLUSHSIZE', showSize(table.flushSizeBytes)])
  if (table.readOnly) settings.push(['READONLY', 'true'])
  return { ...sorted(settings), ...group('METADATA', metadata) }
}

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`
}

export function showDescription(description: Description, showKey = (key: string) => key): string {
  const pairs = Object.entries(description).map(([key, value]) => {
    const shown = typeof value === 'string' ? quoted(value) : showDescription(value, quoted)
    return `${showKey(key)} => ${shown}`
  })
  return safeLine(`{${pairs.join(', ')}}`)
}
