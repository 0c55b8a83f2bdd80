import type { Random } from '../model/environment.js'
import { PagedBytes } from './paged-bytes.js'

/** The first is smaller than any disk's, so that tests with tiny records meet holes too. */
const SECTOR_SIZES = [16, 512, 4096]
const MAX_HOLES = 3
const MAX_TRAILING_ZEROS = 5000

/** One file in memory, with what a disk would and would not yet hold of it. */
export class MemoryFile {
  bytes = new PagedBytes()
  nameIsDurable = false
  removed = false
  private syncedSize = 0
  /** What failed syncs dropped: still readable from the cache, but no later sync stores it. */
  private dropped: readonly (readonly [start: number, end: number])[] = []

  constructor(
    readonly path: string,
    private mayEndInZeros: boolean,
  ) {}

  sync(size = this.bytes.size): void {
    this.syncedSize = Math.max(this.syncedSize, size)
    this.nameIsDurable = true
  }

  failSync(size: number): void {
    if (size > this.syncedSize) this.dropped = [...this.dropped, [this.syncedSize, size]]
  }

  /** Makes what is read and what is on the disk the same. */
  recover(): void {
    for (const [start, end] of this.dropped) this.bytes.change(start, end, () => 0)
    this.dropped = []
    this.mayEndInZeros = false
    this.sync()
  }

  afterProcessCrash(): MemoryFile {
    const copy = new MemoryFile(this.path, this.mayEndInZeros)
    copy.bytes = this.bytes.snapshot()
    copy.nameIsDurable = this.nameIsDurable
    copy.syncedSize = this.syncedSize
    copy.dropped = this.dropped
    return copy
  }

  afterPowerLoss(random: Random): MemoryFile | undefined {
    if (!this.nameIsDurable && random() < 0.5) return undefined
    const copy = this.afterProcessCrash()
    if (this.bytes.size > this.syncedSize) damageFrom(this.syncedSize, copy.bytes, random)
    if (this.mayEndInZeros && random() < 0.5) {
      copy.bytes.resize(copy.bytes.size + 1 + below(MAX_TRAILING_ZEROS, random))
    }
    if (this.dropped.length > 0 && random() < 0.25) copy.dropped = []
    copy.recover()
    return copy
  }
}

function damageFrom(start: number, bytes: PagedBytes, random: Random): void {
  const length = bytes.size - start
  const fate = random()
  if (fate < 0.25) bytes.resize(start)
  else if (fate < 0.5) bytes.resize(start + below(length, random))
  else if (fate < 0.85) {
    const sectorBytes = SECTOR_SIZES[below(SECTOR_SIZES.length, random)]!
    for (let holes = 1 + below(MAX_HOLES, random); holes > 0; holes--) {
      const inside = start + below(length, random)
      const sector = inside - (inside % sectorBytes)
      const filling = random() < 0.5 ? () => 0 : () => below(256, random)
      bytes.change(Math.max(start, sector), sector + sectorBytes, filling)
    }
  }
}

function below(limit: number, random: Random): number {
  return Math.floor(random() * limit)
}
