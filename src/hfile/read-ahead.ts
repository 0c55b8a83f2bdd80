import { KIB } from '../model/limits.js'
import type { Place } from './block-index.js'
import type { BlockSource, Soon } from './block-source.js'
import type { Block } from './block.js'
import { ByteReader } from './byte-reader.js'
import { Magic } from './format.js'
import { childOffset, childSize } from './index-block.js'

const FIRST_WINDOW_BYTES = 72 * KIB
const MAX_WINDOW_BYTES = 272 * KIB

/**
 * Loads data blocks for a cursor that runs forward through the file, many in one read. They share
 * that read's memory, so they stay out of the cache.
 */
export class ReadAhead {
  private window: ByteReader | undefined = undefined

  constructor(private readonly source: BlockSource) {}

  /** The block, if the last read brought it. */
  take({ offset, size }: Place): Block | undefined {
    if (!this.window) return undefined
    const { slab, end, path, fileOffset } = this.window
    const at = offset - fileOffset
    if (at < 0 || at + size > end) return undefined
    return this.source.decode(Magic.encodedData, new ByteReader(slab, at, at + size, path, offset))
  }

  load(place: Place): Soon<Block> {
    const { index, offset } = place
    const limit = this.window ? MAX_WINDOW_BYTES : FIRST_WINDOW_BYTES
    let size = place.size
    for (let entry = place.entry + 1; entry < index.count; entry++) {
      const longer = childOffset(index, entry) + childSize(index, entry) - offset
      if (longer > limit || longer <= size) break
      size = longer
    }
    const start = (window: ByteReader): Block => {
      this.window = window
      return this.take(place)!
    }
    const window = this.source.read(offset, size)
    return window instanceof Promise ? window.then(start) : start(window)
  }
}
