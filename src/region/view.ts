import { compareBytes, type Span } from '../model/bytes.js'
import { Cell, familyName } from '../model/cell.js'
import type { TableDescriptor } from '../model/descriptors.js'
import { unknownFamily } from '../model/table-options.js'
import type { Store } from './store.js'

/**
 * A region's stores at one moment. A flush, compaction or schema change publishes a new view; a
 * read retains the one that it began with, and so keeps its MemStores and files.
 */
export class View {
  /** See `WalRecord.schemaId`. */
  readonly schemaId: number
  private holders = 1
  private readonly byName: ReadonlyMap<string, Store>
  private lastFound: Store

  constructor(
    readonly table: TableDescriptor,
    /** In the order of the table's families. */
    readonly stores: readonly Store[],
  ) {
    this.byName = new Map(stores.map((store) => [store.family.name, store]))
    this.schemaId = Math.max(...stores.map((store) => store.family.id))
    this.lastFound = stores[0]!
    for (const store of stores) {
      for (const memstore of store.memstores) memstore.retain()
      for (const file of store.files) file.held.retain()
    }
  }

  retain(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders > 0) return
    for (const store of this.stores) {
      for (const memstore of store.memstores) memstore.release()
      for (const file of store.files) file.held.release()
    }
  }

  /** Runs `use`, and releases the view once that has ended, either way. */
  releaseAfter<T>(use: () => T): T {
    let result: T | undefined
    try {
      result = use()
      return result instanceof Promise ? (result.finally(() => this.release()) as T) : result
    } finally {
      if (!(result instanceof Promise)) this.release()
    }
  }

  /** Fails if one of the packed cells, which have tags, names a family that the table lacks. */
  checkFamilies({ slab, start, end }: Span): void {
    const cell = new Cell()
    for (let at = start; at < end;) {
      at = cell.pointAtTagged(slab, at)
      if (cell.familyLength > 0) this.storeOf(cell)
    }
  }

  storeNamed(family: string): Store {
    const store = this.byName.get(family)
    if (!store) throw unknownFamily(this.table, family)
    return store
  }

  findStoreOf(cell: Cell): Store | undefined {
    const { view, bytes } = this.lastFound.name
    if (
      compareBytes(view, 0, bytes.length, cell.view, cell.familyOffset, cell.familyLength) === 0
    ) {
      return this.lastFound
    }
    const store = this.byName.get(familyName(cell))
    return store && (this.lastFound = store)
  }

  storeOf(cell: Cell): Store {
    return this.findStoreOf(cell) ?? this.storeNamed(familyName(cell))
  }
}
