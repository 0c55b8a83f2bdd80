import { type FileSystem, readWholeFile } from '../../fs/file-system.js'
import { ByteReader } from '../../hfile/byte-reader.js'
import { decodeMessage } from '../../hfile/protobuf.js'
import { NO_BYTES, Slab } from '../../model/bytes.js'
import { COMPRESSIONS } from '../../model/descriptors.js'
import type { KeyRange } from '../../model/key-range.js'
import type { FamilyOptions } from '../../model/table-options.js'

/*
 * The small files in an HBase table's folder are `PBUF` and a protobuf message, of which we need:
 *
 *   .regioninfo              delimited   1 id   3 start row   4 end row
 *   .tabledesc/.tableinfo.*              3 families, each: 1 name   2 attributes, each: 1 key   2 value
 */
const PREFIX = 'PBUF'

export interface HBaseRegion extends KeyRange {
  /** The time at which it was made, so a split's daughters have higher ones than their parent. */
  readonly id: number
}

async function readMessage(fs: FileSystem, path: string): Promise<ByteReader> {
  const bytes = await readWholeFile(fs, path)
  const input = new ByteReader(new Slab(bytes), 0, bytes.length, path, 0)
  if (input.bytes(PREFIX.length).toString('latin1') !== PREFIX)
    throw input.damage(`it does not start with ${PREFIX}`)
  return input
}

class Message {
  private readonly fields: [number, number | ByteReader][]

  constructor(input: ByteReader) {
    this.fields = [...decodeMessage(input)]
  }

  integer(field: number): number {
    return Number(this.fields.find(([each]) => each === field)?.[1] ?? 0)
  }

  bytes(field: number): Buffer {
    return Buffer.from(this.parts(field)[0]?.rest() ?? NO_BYTES)
  }

  messages(field: number): Message[] {
    return this.parts(field).map((part) => new Message(part))
  }

  private parts(field: number): ByteReader[] {
    return this.fields.flatMap(([each, value]) =>
      each === field && value instanceof ByteReader ? value : [],
    )
  }
}

export async function readRegionInfo(fs: FileSystem, path: string): Promise<HBaseRegion> {
  const input = await readMessage(fs, path)
  const region = new Message(input.part(input.varint()))
  return { id: region.integer(1), startRow: region.bytes(3), endRow: region.bytes(4) }
}

/** Each family's settings, with HBase's defaults for those that are not stored. */
export async function readTableInfo(
  fs: FileSystem,
  path: string,
): Promise<Record<string, FamilyOptions>> {
  const families = new Message(await readMessage(fs, path)).messages(3)
  return Object.fromEntries(
    families.map((family) => [family.bytes(1).toString(), optionsOf(family)]),
  )
}

function optionsOf(family: Message): FamilyOptions {
  const pairs = family
    .messages(2)
    .map((pair) => [pair.bytes(1).toString(), pair.bytes(2).toString().toLowerCase()] as const)
  const stored = new Map(pairs)
  const integer = (key: string): number | undefined =>
    stored.has(key) ? Number(stored.get(key)) : undefined
  const keepsDeleted = stored.get('KEEP_DELETED_CELLS')
  const codec = stored.get('COMPRESSION') ?? 'none'
  return {
    versions: integer('VERSIONS') ?? 1,
    minVersions: integer('MIN_VERSIONS'),
    ttlSeconds: integer('TTL'),
    keepDeletedCells: keepsDeleted === 'ttl' ? 'ttl' : keepsDeleted === 'true',
    newVersionBehavior: stored.get('NEW_VERSION_BEHAVIOR') === 'true',
    compression: COMPRESSIONS.find((each) => each === codec) ?? 'lz4',
    bloomFilter: stored.get('BLOOMFILTER') !== 'none',
  }
}
