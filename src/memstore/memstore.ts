import { Slab } from '../model/bytes.js'
import { Cell } from '../model/cell.js'
import type { CellCursor } from '../model/cursor.js'
import { Arena } from './arena.js'
import { CellTree, NONE, type TreeImage } from './cell-tree.js'
import type { ChunkPool } from './chunk-pool.js'
import { MemStoreCursor } from './memstore-cursor.js'

/** A read point that sees writes which are not yet durable. */
export const PENDING_WRITES = Number.MAX_SAFE_INTEGER
/** The sequence id of a write that failed: above every read point. */
const REVOKED = Infinity

/** A MemStore that takes no more writes, in a form that can be posted to a worker thread. */
export interface MemStoreImage {
  readonly chunks: readonly ArrayBufferLike[]
  readonly tree: TreeImage
}

export function imageCursor(image: MemStoreImage): CellCursor {
  const arena = new Arena(image.chunks.map((chunk) => new Slab(Buffer.from(chunk))))
  return new MemStoreCursor(new CellTree(arena, image.tree), arena, PENDING_WRITES)
}

/** One family's recent writes, sorted. Nothing is removed until all of it is freed. */
export class MemStore {
  isEmpty = true
  private readonly arena = new Arena()
  private readonly tree = new CellTree(this.arena)
  private chargedTreeBytes = 0

  constructor(private readonly pool: ChunkPool) {}

  get sizeBytes(): number {
    return this.arena.sizeBytes + this.chargedTreeBytes
  }

  /** Copies a cell that tags follow. Sequence ids must rise from call to call. */
  add(cell: Cell, sequenceId: number): void {
    this.tree.insert(cell, this.arena.add(cell, sequenceId, this.pool), sequenceId)
    this.isEmpty = false
    this.pool.usedBytes += this.tree.sizeBytes - this.chargedTreeBytes
    this.chargedTreeBytes = this.tree.sizeBytes
  }

  /** Sees the entries whose sequence ids are at most `readPoint`. */
  cursor(readPoint: number): CellCursor {
    return new MemStoreCursor(this.tree, this.arena, readPoint)
  }

  /** Hides for good every entry above `sequenceId`. */
  revokeAfter(sequenceId: number): void {
    const { tree, arena } = this
    const cell = new Cell()
    // Splits keep the left half in place, so the first node is the first leaf.
    for (let leaf = 0; leaf !== NONE; leaf = tree.next(leaf)) {
      if (tree.newestIn(leaf) <= sequenceId) continue
      for (let i = 0; i < tree.count(leaf); i++) {
        const reference = tree.reference(leaf, i)
        if (arena.pointAt(reference, cell).sequenceId > sequenceId)
          arena.setSequenceId(reference, REVOKED)
      }
    }
  }

  /** Valid until the MemStore is freed. */
  image(): MemStoreImage {
    return { chunks: this.arena.chunks.map((chunk) => chunk.bytes.buffer), tree: this.tree.image() }
  }

  /** Its memory is written again, so no cursor or cell of it may be in use. */
  free(): void {
    for (const chunk of this.arena.chunks.splice(0)) this.pool.giveBack(chunk)
    this.pool.usedBytes -= this.chargedTreeBytes
    this.chargedTreeBytes = 0
  }
}
