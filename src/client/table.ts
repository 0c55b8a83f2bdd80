import { spansRows } from '../filter/tree.js'
import { type Span, spanOf } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import {
  checkBoolean,
  checkChoice,
  checkKeys,
  checkList,
  checkString,
  isRecord,
  show,
} from '../model/check.js'
import { mapConcurrently } from '../model/concurrency.js'
import { DURABILITIES, type RegionDescriptor } from '../model/descriptors.js'
import { hasCode, invalid } from '../model/errors.js'
import { intersect } from '../model/key-range.js'
import { checkRow, checkRowLength } from '../model/table-options.js'
import type { ConditionSpec, MutationResult, ReadSpec } from '../region/read-spec.js'
import type { MasterService, RegionStatus } from '../rpc/services.js'
import type { Dispatcher } from './dispatcher.js'
import { writeBytes } from './encoding.js'
import { getCall, getRows } from './get-rows.js'
import { type CellSource, loadCells } from './load.js'
import { CELL_KEYS, DELETION_KEYS, MutationEncoder } from './mutation-encoder.js'
import type {
  Bytes,
  CallOptions,
  Cells,
  Column,
  CompactOptions,
  Condition,
  DeleteOptions,
  GetOptions,
  Mutation,
  PutOptions,
  RegionOptions,
  RowDelete,
  RowPut,
  ScanOptions,
  UpdateOptions,
  WriteOptions,
} from './options.js'
import { checkCallOptions, conditionSpec, getSpec, scanPlan, signalOf } from './read-options.js'
import type { CallKind } from './retry.js'
import { type Route, Router } from './router.js'
import { type CellOfRow, Row } from './row.js'
import { fetchBatches, Scan } from './scan.js'
import { sendRow, sendRows, type WriteCall } from './send-mutations.js'

export interface RegionInfo extends RegionDescriptor, RegionStatus {
  /** A URL in a cluster, and otherwise 'local'. */
  readonly server: string
}

const WRITE_KEYS = ['durability', 'signal']
const PUT_KEYS = [...CELL_KEYS, ...WRITE_KEYS]
const DELETE_KEYS = [...DELETION_KEYS, ...WRITE_KEYS]
const UPDATE_KEYS = ['ttlMs', ...WRITE_KEYS]
const ROW_PUT_KEYS = ['row', 'cells', ...CELL_KEYS]
const ROW_DELETE_KEYS = ['row', ...DELETION_KEYS]
const PLAIN_WRITE: WriteCall = {
  durability: undefined,
  condition: undefined,
  tag: undefined,
  signal: undefined,
}
const CALLS_AT_ONCE = 32

const encoder = new MutationEncoder()
const keyWriter = new CellWriter()

function writeSpec(
  options: WriteOptions | undefined,
  keys: readonly string[],
  condition?: ConditionSpec,
): WriteCall {
  if (options === undefined && condition === undefined) return PLAIN_WRITE
  if (options !== undefined) checkKeys('the options of a write', options, keys)
  const durability = options?.durability
  if (durability !== undefined) checkChoice('durability', durability, DURABILITIES)
  return { durability, condition, tag: undefined, signal: signalOf(options) }
}

function packRow(row: Bytes): Span {
  keyWriter.truncate(0)
  checkRowLength('A row key', writeBytes(keyWriter, 'A row key', row))
  return keyWriter.take()
}

/** A region that has moved was split by someone else. */
function unlessMoved(error: unknown): void {
  if (!hasCode(error, 'REGION_MOVED')) throw error
}

function toRow(cells: Span | undefined): Row | undefined {
  return cells && cells.end > cells.start ? new Row(cells.slab, cells.start, cells.end) : undefined
}

/** The rows of one table. Get it from `Database.table`. */
export class Table {
  readonly name: string
  readonly #dispatcher: Dispatcher
  readonly #master: MasterService
  readonly #router: Router

  /** @internal */
  constructor(dispatcher: Dispatcher, name: string) {
    this.name = name
    this.#dispatcher = dispatcher
    this.#master = dispatcher.connection.master
    this.#router = new Router(dispatcher, name)
  }

  /** @internal For imports and exports, which keep cells packed. */
  static routerOf(table: Table): Router {
    return table.#router
  }

  /** Undefined if the row has no cell that the options ask for. */
  async get(row: Bytes, options?: GetOptions): Promise<Row | undefined> {
    const cells = this.#get(packRow(row), getSpec(options), signalOf(options))
    return toRow(cells instanceof Promise ? await cells : cells)
  }

  /** In the order asked. If only some rows fail, a `BatchError` names them. */
  async getMany(rows: readonly Bytes[], options?: GetOptions): Promise<(Row | undefined)[]> {
    checkList('rows', rows)
    const found = await getRows(
      this.#router,
      Array.from(rows, packRow),
      getSpec(options),
      signalOf(options),
    )
    return found.map(toRow)
  }

  /** Whether `get` would find anything, without fetching it. */
  async exists(row: Bytes, options?: GetOptions): Promise<boolean> {
    const cells = await this.#get(
      packRow(row),
      { ...getSpec(options), keysOnly: true },
      signalOf(options),
    )
    return cells.end > cells.start
  }

  /** Like `get`, cell by cell, for a row that need not fit in memory. */
  cells(row: Bytes, options?: GetOptions): AsyncIterableIterator<CellOfRow> {
    const key = checkRow('A row key', row)
    const bounds = scanPlan({ startRow: key, stopRow: key, includeStopRow: true })
    return new Scan(this.#router, {
      ...bounds,
      spec: getSpec(options),
      signal: signalOf(options),
    }).cells()
  }

  scan(options?: ScanOptions): Scan {
    return new Scan(this.#router, scanPlan(options))
  }

  /** How many rows the same scan would return. The servers count, each region by itself. */
  async count(options?: ScanOptions): Promise<number> {
    const plan = scanPlan(options)
    const { range, spec } = plan
    const { routes } = await this.#router.run('read', plan.signal, (map) => map)
    const isSequential = !range || plan.limit < Infinity || (spec.filter && spansRows(spec.filter))
    const ranges = isSequential
      ? [range]
      : routes.flatMap(({ region }) => intersect(range, region) ?? [])
    let count = 0
    await mapConcurrently(ranges, CALLS_AT_ONCE, async (part) => {
      const partPlan = { ...plan, range: part, spec: { ...spec, keysOnly: true } }
      for await (const batch of fetchBatches(this.#router, partPlan, 'count'))
        count += batch.rowCount
    })
    return count
  }

  /** Writes cells of one row, all or none. */
  async put(row: Bytes, cells: Cells, options?: PutOptions): Promise<void> {
    const spec = writeSpec(options, PUT_KEYS)
    await sendRow(this.#router, encoder.start().startRow(row).put(cells, options).finish(), spec)
  }

  /** Bad input writes nothing. Each row is atomic; if only some fail, a `BatchError` names them. */
  async putMany(puts: readonly RowPut[], options?: WriteOptions): Promise<void> {
    const spec = writeSpec(options, WRITE_KEYS)
    checkList('puts', puts)
    encoder.start()
    for (const put of puts) {
      checkKeys('a put', put, ROW_PUT_KEYS)
      encoder.startRow(put.row).put(put.cells, put)
    }
    await sendRows(this.#router, encoder.finish(), spec)
  }

  /** With no options, the whole row. Deleting what is not there succeeds. */
  async delete(row: Bytes, options: DeleteOptions = {}): Promise<void> {
    const spec = writeSpec(options, DELETE_KEYS)
    await sendRow(this.#router, encoder.start().startRow(row).delete(options).finish(), spec)
  }

  /** Each entry is a row key, for the whole row, or says what to delete in it. */
  async deleteMany(deletes: readonly (Bytes | RowDelete)[], options?: WriteOptions): Promise<void> {
    const spec = writeSpec(options, WRITE_KEYS)
    checkList('deletes', deletes)
    encoder.start()
    for (const entry of deletes) {
      const deletion = (isRecord(entry) ? entry : { row: entry }) as RowDelete
      checkKeys('a delete', deletion, ROW_DELETE_KEYS)
      encoder.startRow(deletion.row).delete(deletion)
    }
    await sendRows(this.#router, encoder.finish(), spec)
  }

  /** Adds to a signed 64-bit counter, which starts at 0 and wraps, and returns the new value. */
  async increment(
    row: Bytes,
    column: Column,
    by: bigint | number = 1n,
    options?: UpdateOptions,
  ): Promise<bigint> {
    const spec = writeSpec(options, UPDATE_KEYS)
    const result = await this.#mutate(row, [{ increment: column, by, ttlMs: options?.ttlMs }], spec)
    const { slab, end } = result.cells!
    return slab.view.getBigInt64(end - 8)
  }

  /** Adds to the end of a value, which starts empty, and returns the new value. */
  async append(
    row: Bytes,
    column: Column,
    value: Bytes,
    options?: UpdateOptions,
  ): Promise<Uint8Array> {
    const spec = writeSpec(options, UPDATE_KEYS)
    const result = await this.#mutate(row, [{ append: column, value, ttlMs: options?.ttlMs }], spec)
    return toRow(result.cells)!.cells[0]!.value
  }

  /** Applies the steps to one row in order, all or none. Returns what increments and appends wrote. */
  async mutate(
    row: Bytes,
    mutations: readonly Mutation[],
    options?: WriteOptions,
  ): Promise<Row | undefined> {
    return toRow((await this.#mutate(row, mutations, writeSpec(options, WRITE_KEYS))).cells)
  }

  /** Like `mutate`, only if the condition holds in that row. Returns whether it did. */
  async checkAndMutate(
    row: Bytes,
    condition: Condition,
    mutations: readonly Mutation[],
    options?: WriteOptions,
  ): Promise<boolean> {
    const spec = writeSpec(options, WRITE_KEYS, conditionSpec(condition))
    return (await this.#mutate(row, mutations, spec)).applied
  }

  /** @internal */
  load(source: CellSource, signal: AbortSignal | undefined): Promise<void> {
    return loadCells(this.#router, source, signal)
  }

  /** The table's regions in order, with their sizes. */
  async regions(options?: CallOptions): Promise<RegionInfo[]> {
    checkCallOptions('regions', options)
    const infos = await this.#forRegions('read', options, async ({ server, region }) => ({
      ...region,
      server: region.server!,
      ...(await server.regionStatus(region.id)),
    }))
    return infos.map((info) => ({
      ...info,
      startRow: new Uint8Array(info.startRow),
      endRow: new Uint8Array(info.endRow),
    }))
  }

  /** Writes the MemStores to HFiles: the table's, or one region's. */
  async flush(options?: RegionOptions): Promise<void> {
    checkCallOptions('a flush', options, 'region')
    await this.#forRegions('repeatable', options, ({ server, region }) => server.flush(region.id))
  }

  /** Merges HFiles, and resolves when the old ones are gone. */
  async compact(options: CompactOptions = {}): Promise<void> {
    const signal = checkCallOptions('a compaction', options, 'major', 'family', 'region')
    const request = {
      major: checkBoolean('major', options.major ?? false),
      family: options.family === undefined ? undefined : checkString('family', options.family),
    }
    await this.#forRegions('repeatable', options, ({ server, region }) =>
      server.compact(region.id, request),
    )
    await this.#dispatcher.run('repeatable', signal, () => this.#master.sweep())
  }

  /**
   * Makes `row` the first of a new region, if it is not that already. With no row, it halves every
   * region that has two rows, or the one named.
   */
  async split(row?: Bytes, options?: RegionOptions): Promise<void> {
    const signal = checkCallOptions('a split', options, 'region')
    const key = row === undefined ? undefined : checkRow('A split key', row)
    const split = ({ region }: Route): Promise<unknown> =>
      this.#master.splitRegion(this.name, region.id, key)
    if (key && options?.region === undefined) {
      await this.#router.refresh(signal)
      await this.#router.run('repeatable', signal, (map) => split(map.routeFor(spanOf(key))))
      return
    }
    for (const route of await this.#forRegions('read', options, async (each) => each)) {
      await this.#dispatcher.run('repeatable', signal, () => split(route).catch(unlessMoved))
    }
  }

  /** Joins adjacent regions, named by their ids, into one. */
  async merge(regionIds: readonly number[], options?: CallOptions): Promise<void> {
    checkList('regionIds', regionIds)
    const ids = [...regionIds]
    await this.#dispatcher.run('once', checkCallOptions('a merge', options), () =>
      this.#master.mergeRegions(this.name, ids),
    )
  }

  /** Moves a region of a cluster to the server with that URL or id, or else to the emptiest other. */
  async move(
    regionId: number,
    options?: CallOptions & { readonly server?: string | undefined },
  ): Promise<void> {
    const signal = checkCallOptions('a move', options, 'server')
    await this.#dispatcher.run('once', signal, () =>
      this.#master.moveRegion(this.name, regionId, options?.server),
    )
  }

  #get(row: Span, spec: ReadSpec, signal: AbortSignal | undefined): Span | Promise<Span> {
    return this.#router.run('read', signal, getCall(row, spec))
  }

  #mutate(
    row: Bytes,
    mutations: readonly Mutation[],
    spec: WriteCall,
  ): MutationResult | Promise<MutationResult> {
    return sendRow(this.#router, encoder.start().startRow(row).mutate(mutations).finish(), spec)
  }

  /** Calls each region, or one. If regions move meanwhile it starts over, so `call` must bear that. */
  async #forRegions<T>(
    kind: CallKind,
    options: RegionOptions | undefined,
    call: (route: Route) => Promise<T>,
  ): Promise<T[]> {
    const { region: regionId, signal } = options ?? {}
    await this.#router.refresh(signal)
    return this.#router.run(kind, signal, ({ routes }) => {
      const chosen = routes.filter(({ region }) => regionId === undefined || region.id === regionId)
      if (chosen.length === 0) throw invalid(`Table ${this.name} has no region ${show(regionId)}`)
      return mapConcurrently(chosen, CALLS_AT_ONCE, call)
    })
  }
}
