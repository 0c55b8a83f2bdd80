import type { Span } from '../model/bytes.js'
import type {
  Durability,
  NamespaceDescriptor,
  RegionDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import type { ErrorReport } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import type { RegionContents } from '../region/manifest.js'
import type {
  ConditionSpec,
  MutationResult,
  ReadSpec,
  ScanBatch,
  ScanRequest,
} from '../region/read-spec.js'

/*
 * How the client, the master and region servers speak to each other. All that is passed is plain
 * data. A call for a region that the server does not have fails with REGION_MOVED, having done
 * nothing.
 */

export interface WriteSpec {
  /** Undefined takes the table's. */
  readonly durability: Durability | undefined
  readonly condition: ConditionSpec | undefined
}

export interface CompactionRequest {
  readonly major: boolean
  readonly family: string | undefined
}

export interface RegionStatus {
  readonly id: number
  readonly memstoreBytes: number
  readonly fileCount: number
  readonly fileBytes: number
  readonly compaction: 'none' | 'minor' | 'major'
  readonly readCount: number
  readonly writeCount: number
}

/** What clients ask of a region server. Reads answer at once when their blocks are at hand. */
export interface RegionService {
  /** The row's packed cells; an empty span if it has none. */
  get(regionId: number, row: Span, spec: ReadSpec): Span | Promise<Span>
  scan(regionId: number, request: ScanRequest): Promise<ScanBatch>
  /** `operations` is laid out in model/operations.ts. With a condition, it is for one row. */
  mutate(regionId: number, operations: Span, spec: WriteSpec): Promise<MutationResult>
  flush(regionId: number): Promise<void>
  compact(regionId: number, request: CompactionRequest): Promise<void>
  regionStatus(regionId: number): Promise<RegionStatus>
}

export interface RegionAssignment {
  readonly table: TableDescriptor
  readonly region: RegionDescriptor
}

export interface ServerStatus {
  readonly id: string
  readonly regionCount: number
  readonly memstoreBytes: number
  readonly blockCacheBytes: number
  readonly walBytes: number
  readonly readCount: number
  readonly writeCount: number
}

/** What the master asks of a region server. Every call may be repeated. */
export interface ServerControlService {
  /** Recovers and claims the regions that are not yet open, and gives the others their schema. */
  openRegions(assignments: readonly RegionAssignment[]): Promise<void>
  /** Forgets regions that the catalog no longer has, without flushing them. */
  dropRegions(regionIds: readonly number[]): Promise<void>
  /** Flushes the region, and returns what it holds in each range. */
  captureRegion(regionId: number, ranges: readonly KeyRange[]): Promise<RegionContents[]>
  /** Holds the region's writes until it is thawed or dropped. */
  freezeRegion(regionId: number): Promise<void>
  thawRegion(regionId: number): Promise<void>
  /** The region stays frozen, and its writes fail with this error instead of waiting. */
  failHeldWrites(regionId: number, error: ErrorReport): Promise<void>
  /** A row that halves the region's files, if it has two rows. */
  middleRow(regionId: number): Promise<Uint8Array | undefined>
  /** Every HFile that the server's regions list, are reading or are writing. */
  filesInUse(): Promise<string[]>
  serverStatus(): Promise<ServerStatus>
}

/** What a region server tells the master. */
export interface MasterReportService {
  regionOutgrown(regionId: number): void
  /** The server no longer uses these HFiles. Others still may. */
  filesReleased(paths: readonly string[]): void
}

export interface RegionLocation extends RegionDescriptor {
  readonly server: string
}

export interface TableLocation {
  readonly table: TableDescriptor
  /** In order, covering all rows. */
  readonly regions: readonly RegionLocation[]
}

export interface StoreStatus {
  readonly storeId: string
  readonly tableCount: number
  readonly servers: readonly ServerStatus[]
}

/** What clients ask of the master. */
export interface MasterService {
  locate(table: string): Promise<TableLocation>
  status(): Promise<StoreStatus>

  listTables(): Promise<TableDescriptor[]>
  createTable(name: string, options: TableOptions): Promise<void>
  alterTable(name: string, changes: TableChanges): Promise<void>
  setTableEnabled(name: string, enabled: boolean): Promise<void>
  truncateTable(name: string, keepSplits: boolean): Promise<void>
  dropTable(name: string): Promise<void>

  /** Splits at `row`, or in the middle. False if there was nowhere to split. */
  splitRegion(regionId: number, row: Uint8Array | undefined): Promise<boolean>
  mergeRegions(table: string, regionIds: readonly number[]): Promise<void>
  /** Resolves once the files that nothing uses any more are gone. */
  sweep(): Promise<void>

  listNamespaces(): Promise<NamespaceDescriptor[]>
  createNamespace(name: string, attributes: AttributeChanges): Promise<void>
  alterNamespace(name: string, attributes: AttributeChanges): Promise<void>
  dropNamespace(name: string): Promise<void>

  listSnapshots(): Promise<SnapshotDescriptor[]>
  createSnapshot(table: string, name: string): Promise<void>
  cloneSnapshot(name: string, table: string): Promise<void>
  restoreSnapshot(name: string): Promise<void>
  deleteSnapshot(name: string): Promise<void>
}

/** A client's way to a store. */
export interface Connection {
  readonly master: MasterService
  server(id: string): RegionService
  close(): Promise<void>
}
