import { KIB } from '../model/limits.js'
import type { Block } from './block.js'

const PROBATION_SHARE = 0.1
const TYPICAL_BLOCK_BYTES = 16 * KIB
const MAX_GHOSTS = 2 ** 22

/**
 * Keeps blocks within a budget of bytes, by S3-FIFO. A new block waits in a short probation queue
 * and enters the main queue only if it is used again, so a scan displaces only other newcomers.
 * The main queue is a clock: a block that was used goes round once more.
 */
export class BlockCache {
  private readonly probation = new Queue()
  private readonly main = new Queue()
  /**
   * Hashes of blocks that failed probation, each kept until another takes its slot. Such a block
   * skips probation when it returns, which lets in a working set larger than that queue.
   */
  private readonly ghosts: Int32Array
  private shelfCount = 0

  constructor(readonly capacityBytes: number) {
    const blocks = Math.floor(capacityBytes / TYPICAL_BLOCK_BYTES)
    this.ghosts = new Int32Array(Math.min(blocks + 1, MAX_GHOSTS))
  }

  get usedBytes(): number {
    return this.probation.bytes + this.main.bytes
  }

  /** Makes the place for the blocks of one file. */
  newShelf(): Shelf {
    return new Shelf(this, ++this.shelfCount)
  }

  /** Whether a block of that size is worth what it would push out. */
  accepts(bytes: number): boolean {
    return bytes <= this.capacityBytes / 2
  }

  admit(entry: Entry): void {
    while (this.usedBytes + entry.bytes > this.capacityBytes) this.turnClock()
    const isReturning = this.ghosts[this.ghostSlot(entry)] === entry.hash
    ;(isReturning ? this.main : this.probation).push(entry)
  }

  private turnClock(): void {
    const isProbationOver = this.probation.bytes > this.capacityBytes * PROBATION_SHARE
    const queue = isProbationOver ? this.probation : this.main
    const entry = queue.oldest!
    if (entry.block.wasUsed) {
      entry.block.wasUsed = false
      queue.remove(entry)
      this.main.push(entry)
    } else {
      if (isProbationOver) this.ghosts[this.ghostSlot(entry)] = entry.hash
      entry.shelf.drop(entry)
    }
  }

  private ghostSlot(entry: Entry): number {
    return (entry.hash >>> 8) % this.ghosts.length
  }
}

/** One file's part of the cache, by block offset. */
export class Shelf {
  private readonly blocks = new Map<number, Block>()
  /** Apart from the blocks, so that a hit does not go through an entry. */
  private readonly entries = new Set<Entry>()
  private isClosed = false

  constructor(
    readonly cache: BlockCache,
    private readonly id: number,
  ) {}

  get(offset: number): Block | undefined {
    const block = this.blocks.get(offset)
    if (block) block.wasUsed = true
    return block
  }

  put(offset: number, block: Block): void {
    const bytes = block.memoryBytes
    if (this.isClosed || !this.cache.accepts(bytes) || this.blocks.has(offset)) return
    const hash = Math.imul(offset ^ Math.imul(this.id, 0x85ebca6b), 0x9e3779b1)
    const entry = new Entry(this, offset, block, bytes, hash)
    this.cache.admit(entry)
    this.blocks.set(offset, block)
    this.entries.add(entry)
  }

  drop(entry: Entry): void {
    entry.queue?.remove(entry)
    this.blocks.delete(entry.offset)
    this.entries.delete(entry)
  }

  /** Drops all blocks, and any that are still on their way. */
  close(): void {
    this.isClosed = true
    for (const entry of this.entries) this.drop(entry)
  }
}

class Entry {
  queue: Queue | undefined = undefined
  older: Entry | undefined = undefined
  newer: Entry | undefined = undefined

  constructor(
    readonly shelf: Shelf,
    readonly offset: number,
    readonly block: Block,
    readonly bytes: number,
    readonly hash: number,
  ) {}
}

class Queue {
  bytes = 0
  oldest: Entry | undefined = undefined
  private newest: Entry | undefined = undefined

  push(entry: Entry): void {
    entry.queue = this
    entry.older = this.newest
    if (this.newest) this.newest.newer = entry
    else this.oldest = entry
    this.newest = entry
    this.bytes += entry.bytes
  }

  remove(entry: Entry): void {
    const { older, newer } = entry
    if (older) older.newer = newer
    else this.oldest = newer
    if (newer) newer.older = older
    else this.newest = older
    entry.queue = entry.older = entry.newer = undefined
    this.bytes -= entry.bytes
  }
}
