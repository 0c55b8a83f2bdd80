import { familiesNamed } from '../filter/tree.js'
import { Slab } from '../model/bytes.js'
import { Cell } from '../model/cell.js'
import type { CellCursor, Wait } from '../model/cursor.js'
import { FamilyReader, type ReadContext } from './family-reader.js'
import { mergeCursors, moveAll } from './merged-cursor.js'
import type { ReadSpec } from './read-spec.js'
import type { RowSink } from './row-sink.js'
import type { Store } from './store.js'
import type { View } from './view.js'

/** What a read sees: it stays the same however long the read waits. */
export interface Snapshot {
  readonly view: View
  readonly readPoint: number
  readonly nowMs: number
}

/** The stores that a read asks for. It fails on a family that the table lacks. */
export function storesFor(view: View, { columns, filter }: ReadSpec): readonly Store[] {
  if (filter) for (const family of familiesNamed(filter)) view.storeNamed(family)
  return columns ? columns.map(({ family }) => view.storeNamed(family)) : view.stores
}

export function loadStores(stores: readonly Store[]): Wait {
  return moveAll(stores, loadStore)
}

function loadStore(store: Store): Wait {
  return store.load()
}

/** Reads a row's families in turn. */
export class RowReader implements ReadContext {
  readonly families: FamilyReader[] = []
  readonly row = new Cell()
  steps = 0
  pushedOut: Cell[] | undefined = undefined
  /** The family that is being read, or was when the row was cut. */
  current = 0

  constructor(
    readonly spec: ReadSpec,
    readonly sink: RowSink,
    readonly nowMs: number,
    readonly seeksRows: boolean,
  ) {}

  /** `index` is the store's place in what `storesFor` returned. */
  addFamily(store: Store, index: number, cursors: readonly CellCursor[]): void {
    if (cursors.length === 0) return
    const qualifiers = this.spec.columns?.[index]!.qualifiers?.map(
      (qualifier) => new Slab(qualifier),
    )
    this.families.push(new FamilyReader(store, mergeCursors(cursors), qualifiers, this))
  }

  /** After aiming `row`. */
  startRow(isResumed: boolean): void {
    this.current = 0
    this.sink.startRow(isResumed)
    for (const family of this.families) family.startRow()
  }

  /** Call again after each wait. */
  readRow(): Wait {
    for (; this.current < this.families.length; this.current++) {
      const wait = this.families[this.current]!.readRow()
      if (wait || this.sink.isCut) return wait
    }
    return undefined
  }
}
