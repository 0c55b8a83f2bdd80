import type { Span } from '../model/bytes.js'
import type {
  NamespaceDescriptor,
  RegionDescriptor,
  SnapshotDescriptor,
  TableDescriptor,
} from '../model/descriptors.js'
import type { Clock, Random } from '../model/environment.js'
import type { ErrorReport } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import { MIB } from '../model/limits.js'
import type { AttributeChanges, TableChanges, TableOptions } from '../model/table-options.js'
import type { StoreImage, TableImage } from '../region/image.js'
import type { RegionContents } from '../region/manifest.js'
import type {
  MutationResult,
  ReadSpec,
  ScanBatch,
  ScanRequest,
  WriteSpec,
} from '../region/read-spec.js'

/*
 * How the client, the master and region servers speak to each other. All that is passed is plain
 * data. A call for a region that the server does not have fails with REGION_MOVED, having done
 * nothing.
 */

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

  /** Begins a write of any size that bypasses the log, and returns its id. */
  startLoad(regionId: number): Promise<string>
  /** Packed cells with tags: each family's in order, and together. */
  addToLoad(regionId: number, loadId: string, cells: Span): Promise<void>
  /** Applies all of the load at once, or else gives it up. */
  endLoad(regionId: number, loadId: string, shouldApply: boolean): Promise<void>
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

export type RegionFailure = readonly [regionId: number, error: ErrorReport]

export interface FilesInUse {
  /** The regions that this answers for. */
  readonly regionIds: readonly number[]
  /** Every HFile that the server's regions list, are reading or are writing. */
  readonly held: readonly string[]
  /** Those that their manifests list, and so must exist. */
  readonly listed: readonly string[]
}

/** What the master asks of a region server. */
export interface ServerControlService {
  /**
   * Recovers and claims the regions that are not yet open, and gives the others their schema.
   * Their last owners are gone or fenced. It serves none of them until `waitMs` have passed.
   */
  openRegions(assignments: readonly RegionAssignment[], waitMs: number): Promise<RegionFailure[]>
  /** Flushes the region and gives it up, for another server to open. */
  releaseRegion(regionId: number): Promise<void>
  flush(regionId: number): Promise<void>
  /** Forgets regions that the catalog no longer has, without flushing them. */
  dropRegions(regionIds: readonly number[]): Promise<void>
  /** Flushes the region, and returns what it holds in each range. */
  captureRegion(regionId: number, ranges: readonly KeyRange[]): Promise<RegionContents[]>
  /** Holds the region's writes until it is thawed or dropped. */
  freezeRegion(regionId: number): Promise<void>
  thawRegions(): Promise<void>
  /** Frozen regions stay so, and their writes fail with this error instead of waiting. */
  failHeldWrites(error: ErrorReport): Promise<void>
  /** A row that halves the region's files, if it has two rows. */
  middleRow(regionId: number): Promise<Uint8Array | undefined>
  filesInUse(): Promise<FilesInUse>
  serverStatus(): Promise<ServerStatus>
}

/** What a region server tells the master. */
export interface MasterReportService {
  regionOutgrown(regionId: number): void
  /** `row` has half of the region's calls below it. */
  regionOverloaded(regionId: number, row: Uint8Array): void
  /** The server no longer uses these HFiles. Others still may. */
  filesReleased(paths: readonly string[]): void
}

/** What a cluster's server has to report since its last heartbeat. */
export interface Heartbeat {
  readonly isDraining: boolean
  readonly callCount: number
  readonly outgrown: readonly number[]
  readonly overloaded: readonly (readonly [regionId: number, row: Uint8Array])[]
  readonly released: readonly string[]
}

/** How a cluster's server takes orders: from one master at a time. */
export interface MemberService {
  /** Finishes the last master's orders, and returns the regions that are open. */
  adopt(masterId: string): Promise<number[]>
  heartbeat(masterId: string): Promise<Heartbeat>
  obey(masterId: string, method: keyof ServerControlService, args: unknown[]): Promise<unknown>
}

/** The address of the only server of a store that is not a cluster. */
export const SOLE_SERVER = 'local'

export interface RegionLocation extends RegionDescriptor {
  /** A URL in a cluster. Undefined while the region is not served, and then `waitingFor` says why. */
  readonly server: string | undefined
  readonly waitingFor?: string
}

export interface TableLocation {
  readonly table: TableDescriptor
  /** In order, covering all rows. */
  readonly regions: readonly RegionLocation[]
}

export interface StoreStatus {
  readonly storeId: string
  readonly tableCount: number
  /** The URL of a cluster's active master. */
  readonly master: string | undefined
  readonly standbys: readonly string[]
  readonly isBalancing: boolean
  readonly servers: readonly (ServerStatus & {
    readonly address: string
    readonly isDraining: boolean
  })[]
  /** The addresses of servers that do not answer, or that this master lost and has not seen again. */
  readonly dead: readonly string[]
  readonly unavailable: readonly {
    readonly table: string
    readonly region: number
    readonly waitingFor: string
  }[]
}

/** What any process of a store tells a client that is looking for the master. */
export interface Directions {
  readonly storeId: string
  /** Undefined if it is the one that was asked, or if there is none. */
  readonly master: string | undefined
  readonly members: readonly string[]
}

export const FILE_PART_BYTES = MIB

export interface FilePart {
  /** `FILE_PART_BYTES` of them, or the rest of the file. */
  readonly bytes: Uint8Array
  readonly fileBytes: number
}

/** What a check of stored files found. */
export interface Verdict {
  readonly fileCount: number
  readonly bytes: number
  readonly problems: readonly string[]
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
  splitRegion(table: string, regionId: number, row: Uint8Array | undefined): Promise<boolean>
  mergeRegions(table: string, regionIds: readonly number[]): Promise<void>
  /** To the server with that address, or to the one with the fewest regions. */
  moveRegion(table: string, regionId: number, server: string | undefined): Promise<void>
  /** Evens out the regions now, and returns how many it moved. */
  balance(): Promise<number>
  /** Returns what the setting was. */
  setBalancing(isBalancing: boolean): Promise<boolean>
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
  readSnapshot(name: string): Promise<TableImage>
  readSnapshotFile(name: string, path: string, offset: number): Promise<FilePart>

  /** Begins to bring tables and snapshots in from a backup, and returns the restore's id. */
  startRestore(image: StoreImage): Promise<string>
  /** One file of the image after another, each from front to back. */
  addToRestore(restoreId: string, path: string, part: FilePart): Promise<void>
  /** Adds all of the image to the catalog at once, or else gives it up. */
  endRestore(restoreId: string, shouldApply: boolean): Promise<void>
  verify(): Promise<Verdict>
}

export interface Logger {
  info(fields: object, message: string): void
  warn(fields: object, message: string): void
}

export interface ListenOptions {
  /** Defaults to 127.0.0.1. Any address but loopback needs `tls`, and lets in only those with a token. */
  readonly host?: string | undefined
  /** Defaults to 7470. 0 takes any that is free. */
  readonly port?: number | undefined
  /** In PEM. */
  readonly tls?:
    | { readonly cert: string | Uint8Array; readonly key: string | Uint8Array }
    | undefined
  /** A token with every right. With one set, callers on loopback need a token too. */
  readonly secret?: string | undefined
  /** Asks callers on loopback for a token, as is right behind a proxy or on a shared machine. */
  readonly requireToken?: boolean | undefined
  /** Told of connections that are refused or dropped. A pino logger fits. */
  readonly log?: Logger | undefined
}

export interface Listener {
  readonly url: string
  /** Answers the calls under way, and then disconnects. */
  close(): Promise<void>
}

/** A client's way to a store. */
export interface Connection {
  readonly master: MasterService
  server(address: string): RegionService
  /** Set if calls cross a network. */
  readonly remote:
    | { readonly timeoutMs: number; readonly clock: Clock; readonly random: Random }
    | undefined
  listen(options: ListenOptions): Promise<Listener>
  close(): Promise<void>
}
