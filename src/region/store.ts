import type { ChunkPool } from '../memstore/chunk-pool.js'
import { MemStore } from '../memstore/memstore.js'
import { Slab } from '../model/bytes.js'
import type { Cell } from '../model/cell.js'
import type { CellCursor, Wait } from '../model/cursor.js'
import type { FamilyDescriptor } from '../model/descriptors.js'
import { containsRange, type KeyRange } from '../model/key-range.js'
import type { FileReference } from './manifest.js'
import { traitsOf } from './markers.js'
import { moveAll } from './merged-cursor.js'
import type { HeldFile } from './open-files.js'
import { BoundedCursor, RowBounds } from './row-bounds.js'

/** A MemStore that is freed when the last view lets go of it. */
export class HeldMemStore {
  readonly cells: MemStore
  traits = 0
  private holders = 0

  constructor(pool: ChunkPool) {
    this.cells = new MemStore(pool)
  }

  add(cell: Cell, sequenceId: number): void {
    this.cells.add(cell, sequenceId)
    this.traits |= traitsOf(cell)
  }

  retain(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders === 0) this.cells.free()
  }
}

export class StoreFile {
  /** Set only if the reference covers less than the region. */
  readonly bounds: RowBounds | undefined

  constructor(
    readonly reference: FileReference,
    readonly held: HeldFile,
    region: KeyRange,
  ) {
    this.bounds = containsRange(reference, region) ? undefined : new RowBounds(reference)
  }
}

/** Where one family of one region has its cells. It never changes; its newest MemStore does. */
export class Store {
  readonly name: Slab
  private readonly fileTraits: number
  private readonly cursorOptions: { cacheBlocks: boolean }
  private isLoaded = false

  constructor(
    readonly family: FamilyDescriptor,
    /** Newest first. The first takes the writes, and the others are being flushed. */
    readonly memstores: readonly HeldMemStore[],
    /** Oldest first. */
    readonly files: readonly StoreFile[],
  ) {
    this.name = new Slab(Buffer.from(family.name))
    this.fileTraits = files.reduce((traits, file) => traits | file.reference.traits, 0)
    this.cursorOptions = { cacheBlocks: family.blockCache }
  }

  get traits(): number {
    let traits = this.fileTraits
    for (const memstore of this.memstores) traits |= memstore.traits
    return traits
  }

  get references(): FileReference[] {
    return this.files.map((file) => file.reference)
  }

  get fileBytes(): number {
    return this.files.reduce((sum, file) => sum + file.reference.sizeBytes, 0)
  }

  /** Opens the files. */
  load(): Wait {
    if (this.isLoaded) return undefined
    const wait = moveAll(this.files, (file) => file.held.load())
    this.isLoaded = wait === undefined
    return wait
  }

  /** Needs the files loaded. Given a row, it leaves out the sources that cannot have it. */
  cursors(readPoint: number, onlyRow: Cell | undefined): CellCursor[] {
    const cursors: CellCursor[] = []
    for (const { cells } of this.memstores) {
      if (!cells.isEmpty) cursors.push(cells.cursor(readPoint))
    }
    for (const { reference, held, bounds } of this.files) {
      if (onlyRow && !held.reader!.mayContainRow(onlyRow)) continue
      const cursor = held.reader!.cursor(this.cursorOptions, reference.sequenceId)
      cursors.push(bounds ? new BoundedCursor(cursor, bounds) : cursor)
    }
    return cursors
  }
}
