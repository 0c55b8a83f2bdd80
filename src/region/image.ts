import type { NamespaceDescriptor, TableDescriptor } from '../model/descriptors.js'
import type { KeyRange } from '../model/key-range.js'
import type { RegionContents } from './manifest.js'

/* Schemas with references to HFiles: what snapshots and backups store. */

/** A region that is yet to be made. */
export interface RegionPlan extends KeyRange {
  readonly contents: RegionContents
}

export interface TableImage {
  readonly table: TableDescriptor
  /** In order, covering all rows. */
  readonly regions: readonly RegionPlan[]
}

export interface SnapshotImage extends TableImage {
  readonly name: string
  readonly createdAtMs: number
}

export interface StoreImage {
  readonly namespaces: readonly NamespaceDescriptor[]
  readonly tables: readonly TableImage[]
  readonly snapshots: readonly SnapshotImage[]
}

export function filesOf(images: readonly TableImage[]): Set<string> {
  const references = images.flatMap(({ regions }) =>
    regions.flatMap(({ contents }) => contents.files),
  )
  return new Set(references.map(({ path }) => path))
}
