import { Slab } from '../model/bytes.js'

/**
 * Shared memory in powers of two, used again after each flush. The garbage collector does not feel
 * the weight of shared buffers, so left to it they would pile up in every thread that saw them.
 */
export class ChunkPool {
  /** The size of the chunks that are taken, plus what MemStores charge for their indexes. */
  usedBytes = 0
  private idleBytes = 0
  private readonly idleBySize = new Map<number, Slab[]>()

  constructor(
    private readonly maxIdleBytes: number,
    private readonly allocate = (size: number): Buffer => Buffer.from(new SharedArrayBuffer(size)),
  ) {}

  /** Ordinary memory, for a short-lived MemStore that stays in its thread and need not be freed. */
  static unshared(): ChunkPool {
    return new ChunkPool(0, (size) => Buffer.allocUnsafe(size))
  }

  take(minBytes: number): Slab {
    const size = 2 ** (32 - Math.clz32(minBytes - 1))
    this.usedBytes += size
    const idle = this.idleBySize.get(size)?.pop()
    if (!idle) return new Slab(this.allocate(size))
    this.idleBytes -= size
    return idle
  }

  /** Nobody may read the chunk after this. */
  giveBack(chunk: Slab): void {
    const size = chunk.bytes.length
    this.usedBytes -= size
    if (this.idleBytes + size > this.maxIdleBytes) return
    this.idleBytes += size
    const idle = this.idleBySize.get(size)
    if (idle) idle.push(chunk)
    else this.idleBySize.set(size, [chunk])
  }

  dropIdle(): void {
    this.idleBySize.clear()
    this.idleBytes = 0
  }
}
