export { open } from './database/open.js'
export type { ConnectOptions, OpenOptions } from './database/options.js'

export type { Database } from './client/database.js'
export type * from './client/options.js'
export type { Cell, CellOfRow, Row } from './client/row.js'
export type { Scan } from './client/scan.js'
export type { RegionInfo, Table } from './client/table.js'
export { defineTable } from './client/typed/define-table.js'
export type { Duration } from './client/typed/duration.js'
export type { Listing, Page } from './client/typed/listing.js'
export type * from './client/typed/t.js'
export { t } from './client/typed/t.js'
export type { TypedTable } from './client/typed/typed-table.js'
export type * from './client/typed/types.js'
export type {
  Listener,
  ListenOptions,
  Logger,
  RegionLocation,
  ServerStatus,
  StoreStatus,
  TableLocation,
} from './rpc/services.js'

export { comparators, filters } from './filter/builders.js'
export type { Filter } from './filter/tree.js'

export type {
  DirectoryEntry,
  FileSystem,
  FileUse,
  ReadableFile,
  WritableFile,
} from './fs/file-system.js'
export { LocalFileSystem } from './fs/local.js'
export { MemoryFileSystem } from './fs/memory.js'

export type {
  Compression,
  Durability,
  FamilyDescriptor,
  NamespaceDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from './model/descriptors.js'
export type { Clock } from './model/environment.js'
export {
  AccessError,
  BatchError,
  CorruptionError,
  InputError,
  StateError,
  StorageError,
  type RowFailure,
  UnavailableError,
  WindrowError,
} from './model/errors.js'
export type { FamilyOptions, TableChanges, TableOptions } from './model/table-options.js'
