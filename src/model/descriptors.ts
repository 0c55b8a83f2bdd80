import type { KeyRange } from './key-range.js'

/** From the safest down: on the disk, with the operating system, in a queue, in memory alone. */
export const DURABILITIES = ['FSYNC_WAL', 'SYNC_WAL', 'ASYNC_WAL', 'SKIP_WAL'] as const
export type Durability = (typeof DURABILITIES)[number]

export const COMPRESSIONS = ['none', 'lz4', 'snappy', 'gz'] as const
export type Compression = (typeof COMPRESSIONS)[number]

/** Text that is kept with a namespace, table or family, and has no effect on it. */
export type Attributes = Readonly<Record<string, string>>

export interface FamilySettings {
  /** How many versions of a cell are kept; Infinity keeps all. */
  readonly versions: number
  /** How many of the newest versions outlive the TTL. */
  readonly minVersions: number
  /** Infinity is for ever. */
  readonly ttlSeconds: number
  /** Whether a read with a time range sees what was deleted later; 'ttl': until the marker expires. */
  readonly keepDeletedCells: boolean | 'ttl'
  /** False gives HBase's classic rules for deletes and filters. Fixed when the family is created. */
  readonly newVersionBehavior: boolean
  readonly compression: Compression
  readonly bloomFilter: boolean
  readonly blockSizeBytes: number
  readonly blockCache: boolean
  readonly attributes: Attributes
}

export interface FamilyDescriptor extends FamilySettings {
  readonly id: number
  readonly name: string
}

export interface TableSettings {
  readonly durability: Durability
  readonly readOnly: boolean
  /** A region splits once its files hold more. Unset, the store's setting applies. */
  readonly splitSizeBytes: number | undefined
  /** A region flushes once its MemStore holds more. Unset, the store's setting applies. */
  readonly flushSizeBytes: number | undefined
  readonly attributes: Attributes
}

export interface TableDescriptor extends TableSettings {
  readonly id: number
  readonly name: string
  readonly enabled: boolean
  /** In the order of their names' bytes. */
  readonly families: readonly FamilyDescriptor[]
}

export interface RegionDescriptor extends KeyRange {
  readonly id: number
}

export interface NamespaceDescriptor {
  readonly name: string
  readonly attributes: Attributes
}

export interface SnapshotDescriptor {
  readonly id: number
  readonly name: string
  readonly table: string
  readonly createdAtMs: number
}
