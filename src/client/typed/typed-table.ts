import { bytesOf, type Span, spanOf } from '../../model/bytes.js'
import { checkKeys, checkList } from '../../model/check.js'
import { hasCode, StateError } from '../../model/errors.js'
import { LATEST_OF_EVERYTHING } from '../../region/read-spec.js'
import { getCall, getRows } from '../get-rows.js'
import type { Bytes, PutOptions, RowDelete, RowPut, WriteOptions } from '../options.js'
import type { Router } from '../router.js'
import type { Table } from '../table.js'
import { CellDecoder } from './cell-decoder.js'
import { ColumnSource, type RowToList, VersionSource } from './cell-sources.js'
import type { Layout } from './layout.js'
import { Listing, type Source } from './listing.js'
import { type Read, ReadPlanner } from './read.js'
import { RowSource } from './row-source.js'
import type {
  CellOf,
  CellsOptions,
  ColumnOf,
  ConditionOf,
  CounterOf,
  DeletionOf,
  FamilyName,
  KeyOf,
  ListOptions,
  MutationOf,
  PutOf,
  RowOf,
  Selector,
  TableDefinition,
  TypedGetOptions,
  TypedPutOptions,
  TypedScanOptions,
  TypedUpdateOptions,
  ValueOf,
  ValuesOf,
  Version,
} from './types.js'
import { FIXED_CODECS, type ValueCodec } from './value-codecs.js'
import { ttlMsOf, WriteEncoder } from './write-encoder.js'

const TIME_KEYS = ['timeRange', 'timestamp', 'signal']
const GET_KEYS = ['select', 'filter', ...TIME_KEYS]
const VERSIONS_KEYS = ['limit', ...TIME_KEYS]
const CELLS_KEYS = ['startsWith', 'start', 'stop', 'includeStart', 'includeStop', ...VERSIONS_KEYS]
const SCAN_KEYS = ['prefix', 'reversed', 'select', 'filter', ...CELLS_KEYS]
const UPDATE_KEYS = ['ttl', 'durability', 'signal']
const PUT_KEYS = ['timestamp', ...UPDATE_KEYS]
const ROW_PUT_KEYS = ['key', 'values', 'timestamp', 'ttl']
const ROW_DELETE_KEYS = ['key', 'columns', 'upTo', 'version']

/** The rows of one table, in the types of its schema. Get it from `Database.ensure`. */
export class TypedTable<D extends TableDefinition> {
  /** The same table at the byte level, which also flushes, compacts and splits. */
  readonly bytes: Table
  readonly #layout: Layout
  readonly #router: Router
  readonly #reads: ReadPlanner
  /** Until a row shows otherwise, `get` names no families, which saves a quarter of a remote call. */
  #knowsAllFamilies = true

  /** @internal */
  constructor(layout: Layout, bytes: Table, router: Router) {
    this.bytes = bytes
    this.#layout = layout
    this.#router = router
    this.#reads = new ReadPlanner(layout)
  }

  /** The row key that is stored for a key. */
  rowKey(key: KeyOf<D>): Uint8Array {
    return bytesOf(this.#layout.key.encodeRow(key))
  }

  /** The newest value of each column. Undefined if the row has no cell that is selected. */
  async get<const S extends Selector<D> = FamilyName<D>>(
    key: KeyOf<D>,
    options?: TypedGetOptions<S>,
  ): Promise<RowOf<D, S> | undefined> {
    const { spec, families, signal } = this.#read('a get', options, GET_KEYS)
    const isOpenEnded = this.#knowsAllFamilies && spec === this.#reads.whole.spec
    const call = getCall(this.#layout.key.encodeRow(key), isOpenEnded ? LATEST_OF_EVERYTHING : spec)
    try {
      const found = this.#router.run('read', signal, call)
      const cells = found instanceof Promise ? await found : found
      if (cells.end === cells.start) return undefined
      const decoder = new CellDecoder(this.#layout)
      const row = decoder.row(cells, families) as RowOf<D, S>
      if (!decoder.hasMetOtherFamily) return decoder.finish(row)
    } catch (error) {
      if (!isOpenEnded || !hasCode(error, 'LIMIT_EXCEEDED')) throw error
    }
    this.#knowsAllFamilies = false
    return this.get(key, options)
  }

  /** In the order asked. */
  async getMany<const S extends Selector<D> = FamilyName<D>>(
    keys: readonly KeyOf<D>[],
    options?: TypedGetOptions<S>,
  ): Promise<(RowOf<D, S> | undefined)[]> {
    const { spec, families, signal } = this.#read('a get', options, GET_KEYS)
    checkList('keys', keys)
    const rows = Array.from(keys, (key) => this.#layout.key.encodeRow(key))
    const found = await getRows(this.#router, rows, spec, signal)
    const decoder = new CellDecoder(this.#layout)
    const decode = (cells: Span): RowOf<D, S> | undefined =>
      cells.end > cells.start ? (decoder.row(cells, families) as RowOf<D, S>) : undefined
    return decoder.finish(found.map(decode))
  }

  /** Whether `get` would find anything, without fetching it. */
  async exists(key: KeyOf<D>, options?: TypedGetOptions<Selector<D>>): Promise<boolean> {
    const { spec, signal } = this.#read('a get', options, GET_KEYS)
    const call = getCall(this.#layout.key.encodeRow(key), { ...spec, keysOnly: true })
    const cells = await this.#router.run('read', signal, call)
    return cells.end > cells.start
  }

  /** Rows in the order of their keys. */
  scan<const S extends Selector<D> = FamilyName<D>>(
    options: TypedScanOptions<D, S> = {},
  ): Listing<RowOf<D, S>> {
    const read = this.#read('a scan', options, SCAN_KEYS)
    return listing(new RowSource(this.#layout, this.#router, read, options), options)
  }

  /** The columns of one family of a row, in the order of their qualifiers, each at its newest. */
  cells<F extends FamilyName<D>>(
    key: KeyOf<D>,
    family: F,
    options: CellsOptions<D, F> = {},
  ): Listing<CellOf<D, F>> {
    const row = this.#rowToList(key, this.#read('cells', options, CELLS_KEYS))
    return listing(new ColumnSource(row, this.#layout.family(family), options), options)
  }

  /** The versions of one column, newest first. */
  versions<const C extends ColumnOf<D>>(
    key: KeyOf<D>,
    column: C,
    options: ListOptions = {},
  ): Listing<Version<ValueOf<D, C>>> {
    const row = this.#rowToList(key, this.#read('versions', options, VERSIONS_KEYS))
    return listing(new VersionSource(row, this.#layout.column(column)), options)
  }

  /** Writes columns of one row, all or none, and leaves its others as they are. */
  async put(key: KeyOf<D>, values: ValuesOf<D>, options?: TypedPutOptions): Promise<void> {
    const encoder = new WriteEncoder(this.#layout)
    const [row, cells] = [this.#layout.key.bytes(key), encoder.cells(values)]
    const byteOptions = withTtlMs('a put', options, PUT_KEYS)
    if (encoder.isPending) await encoder.settled()
    await this.bytes.put(row, cells, byteOptions)
  }

  /** Bad input writes nothing. Each row is atomic; if only some fail, a `BatchError` names them. */
  async putMany(puts: readonly PutOf<D>[], options?: WriteOptions): Promise<void> {
    checkList('puts', puts)
    const encoder = new WriteEncoder(this.#layout)
    const rows = Array.from(puts, (put): RowPut => {
      checkKeys('a put', put, ROW_PUT_KEYS)
      const { key, values, timestamp } = put
      return {
        row: this.#layout.key.bytes(key),
        cells: encoder.cells(values),
        timestamp,
        ttlMs: ttlMsOf(put),
      }
    })
    if (encoder.isPending) await encoder.settled()
    await this.bytes.putMany(rows, options)
  }

  /** With no options, the whole row. Deleting what is not there succeeds. */
  async delete(key: KeyOf<D>, options: DeletionOf<D> & WriteOptions = {}): Promise<void> {
    await this.bytes.delete(
      this.#layout.key.bytes(key),
      new WriteEncoder(this.#layout).deletion(options),
    )
  }

  /** Each entry is a key, for the whole row, or says what to delete in it. */
  async deleteMany(
    deletes: readonly (KeyOf<D> | (DeletionOf<D> & { readonly key: KeyOf<D> }))[],
    options?: WriteOptions,
  ): Promise<void> {
    checkList('deletes', deletes)
    const encoder = new WriteEncoder(this.#layout)
    const rows = Array.from(deletes, (entry): Bytes | RowDelete => {
      if (Array.isArray(entry)) return this.#layout.key.bytes(entry as KeyOf<D>)
      checkKeys('a delete', entry, ROW_DELETE_KEYS)
      const { key, ...deletion } = entry as { key: KeyOf<D> }
      return { ...encoder.deletion(deletion), row: this.#layout.key.bytes(key) }
    })
    await this.bytes.deleteMany(rows, options)
  }

  /** Adds to a counter, which starts at 0, and returns the new value. */
  async increment<const C extends CounterOf<D>>(
    key: KeyOf<D>,
    column: C,
    by: number | bigint = 1n,
    options?: TypedUpdateOptions,
  ): Promise<ValueOf<D, C>> {
    const { column: name, codec } = this.#layout.columnFor('increment', column, 'counter')
    const byteOptions = withTtlMs('an increment', options, UPDATE_KEYS)
    const value = await this.bytes.increment(this.#layout.key.bytes(key), name, by, byteOptions)
    return counterResult(codec, value) as ValueOf<D, C>
  }

  /** Adds to the end of a string or of bytes, which start empty, and returns the new value. */
  async append<const C extends ColumnOf<D, 'string' | 'bytes'>>(
    key: KeyOf<D>,
    column: C,
    value: ValueOf<D, C>,
    options?: TypedUpdateOptions,
  ): Promise<ValueOf<D, C>> {
    const { name, codec, what } = this.#layout.columnFor('append', column, 'string', 'bytes')
    const suffix = codec.encode(what, value) as Bytes
    const byteOptions = withTtlMs('an append', options, UPDATE_KEYS)
    const { slab, end } = spanOf(
      await this.bytes.append(this.#layout.key.bytes(key), name, suffix, byteOptions),
    )
    return codec.decode(slab, 0, end) as ValueOf<D, C>
  }

  /** Applies the steps to one row in order, all or none. Returns what increments and appends wrote. */
  async mutate(
    key: KeyOf<D>,
    mutations: readonly MutationOf<D>[],
    options?: WriteOptions,
  ): Promise<RowOf<D> | undefined> {
    const encoder = new WriteEncoder(this.#layout)
    const [row, steps] = [this.#layout.key.bytes(key), encoder.mutations(mutations)]
    if (encoder.isPending) await encoder.settled()
    const written = await this.bytes.mutate(row, steps, options)
    const { families } = this.#layout
    return written && (new CellDecoder(this.#layout).row(written.packed, families) as RowOf<D>)
  }

  /** Like `mutate`, only if the condition holds in that row. Returns whether it did. */
  async checkAndMutate(
    key: KeyOf<D>,
    condition: ConditionOf<D>,
    mutations: readonly MutationOf<D>[],
    options?: WriteOptions,
  ): Promise<boolean> {
    const encoder = new WriteEncoder(this.#layout)
    const row = this.#layout.key.bytes(key)
    const [test, steps] = [encoder.condition(condition), encoder.mutations(mutations)]
    if (encoder.isPending) await encoder.settled()
    return this.bytes.checkAndMutate(row, test, steps, options)
  }

  #read(call: string, options: TypedGetOptions<unknown> | undefined, keys: string[]): Read {
    if (options === undefined) return this.#reads.whole
    checkKeys(`the options of ${call}`, options, keys)
    return this.#reads.plan(options)
  }

  #rowToList(key: KeyOf<D>, selection: Read): RowToList {
    return { layout: this.#layout, router: this.#router, row: this.rowKey(key), selection }
  }
}

function listing<T>(source: Source<unknown>, { limit, signal }: ListOptions): Listing<T> {
  return new Listing(source as Source<T>, limit, signal)
}

function withTtlMs(
  call: string,
  options: TypedPutOptions | undefined,
  keys: readonly string[],
): PutOptions | undefined {
  if (options === undefined) return undefined
  checkKeys(`the options of ${call}`, options, keys)
  if (!('ttl' in options)) return options
  const { ttl: _ttl, ...others } = options
  return { ...others, ttlMs: ttlMsOf(options) }
}

function counterResult(codec: ValueCodec, value: bigint): number | bigint {
  if (codec === FIXED_CODECS.bigCounter) return value
  const count = Number(value)
  if (Number.isSafeInteger(count)) return count
  const message = `The increment was applied, and ${value} is not a safe integer; t.bigCounter reads it`
  throw new StateError('RESULT_LOST', message)
}
