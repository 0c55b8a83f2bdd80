import { type Cell, LENGTHS_BYTES, sameRow } from '../model/cell.js'
import { KIB } from '../model/limits.js'
import type { BlockOutput } from './block-frame.js'
import { sharedLength } from './block.js'
import { type Extent, EXTENT_BYTES, Magic } from './format.js'
import {
  encodeIndexBlock,
  encodeRootEntries,
  type IndexEntry,
  separatorKey,
} from './index-block.js'
import { int32, int64 } from './numbers.js'

const MAX_FIRST_QUALIFIER_BYTES = KIB

export function keyOf(cell: Cell): Uint8Array {
  const keyOffset = cell.offset + LENGTHS_BYTES
  return cell.slab.copyOf(keyOffset, cell.valueOffset - keyOffset)
}

/** HBase takes this for the file's first key. It is in the root, so it must not be huge. */
export function firstIndexKey(cell: Cell): Uint8Array {
  return cell.qualifierLength > MAX_FIRST_QUALIFIER_BYTES ? separatorKey(cell.row()) : keyOf(cell)
}

/** The shortest key above `left` and not above `right`, or the key of `right` in one column. */
export function indexKeyBetween(left: Cell, right: Cell): Uint8Array {
  if (!sameRow(left, right)) {
    const limit = Math.min(left.rowLength, right.rowLength)
    const shared = sharedLength(left.view, left.rowOffset, right.view, right.rowOffset, limit)
    return separatorKey(right.slab.window(right.rowOffset, shared + 1))
  }
  const limit = Math.min(left.qualifierLength, right.qualifierLength)
  const offset = right.qualifierOffset
  const shared = sharedLength(left.view, left.qualifierOffset, right.view, offset, limit)
  if (shared === right.qualifierLength) return keyOf(right)
  return separatorKey(right.row(), right.family(), right.slab.window(offset, shared + 1))
}

interface Level {
  entries: IndexEntry[]
  bytes: number
}

export interface WrittenIndex {
  readonly rootOffset: number
  readonly rootEntryCount: number
  readonly indexLevels: number
  readonly indexBytes: number
}

/** Builds the index from the leaves up, and holds one open block for each level. */
export class IndexWriter {
  private readonly levels: Level[] = [{ entries: [], bytes: 0 }]
  private readonly leaves: (Extent & { firstBlock: number })[] = []
  private blocksInLeaves = 0
  private indexBytes = 0

  constructor(
    private readonly output: BlockOutput,
    private readonly blockSizeBytes: number,
  ) {}

  add(entry: IndexEntry, depth = 0): void {
    const level = (this.levels[depth] ??= { entries: [], bytes: 0 })
    level.entries.push(entry)
    level.bytes += 4 + EXTENT_BYTES + entry.key.length
    // With two entries or more in a block, each level is smaller than the last, whatever the keys.
    if (level.bytes >= this.blockSizeBytes && level.entries.length > 1) this.writeLevel(depth)
  }

  finish(): WrittenIndex {
    for (let depth = 0; depth < this.levels.length - 1; depth++) {
      if (this.levels[depth]!.entries.length > 0) this.writeLevel(depth)
    }
    const { entries } = this.levels.at(-1)!
    const root = Buffer.concat([encodeRootEntries(entries), ...this.middleKeyPointer()])
    return {
      rootOffset: this.output.writeBlock(Magic.rootIndex, root).offset,
      rootEntryCount: entries.length,
      indexLevels: this.levels.length,
      indexBytes: this.indexBytes + root.length,
    }
  }

  private writeLevel(depth: number): void {
    const { entries } = this.levels[depth]!
    this.levels[depth] = { entries: [], bytes: 0 }
    const payload = encodeIndexBlock(entries)
    const magic = depth === 0 ? Magic.leafIndex : Magic.intermediateIndex
    const extent = this.output.writeBlock(magic, payload)
    this.indexBytes += payload.length
    if (depth === 0) {
      this.leaves.push({ ...extent, firstBlock: this.blocksInLeaves })
      this.blocksInLeaves += entries.length
    }
    this.add({ ...extent, key: entries[0]!.key }, depth + 1)
  }

  /** A root above leaves ends with the leaf and the entry at which HBase splits the file. */
  private middleKeyPointer(): Buffer[] {
    const middle = (this.blocksInLeaves - 1) >> 1
    const leaf = this.leaves.findLast(({ firstBlock }) => firstBlock <= middle)
    return leaf ? [int64(leaf.offset), int32(leaf.size), int32(middle - leaf.firstBlock)] : []
  }
}
