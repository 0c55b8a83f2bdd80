import type { CellWriter } from '../model/cell-writer.js'
import type { ByteReader } from './byte-reader.js'

const CAPACITY = 127
const NEW_TAG = 0xff

/**
 * Undoes HBase's compression of tags. A tag is 0xFF, a varint length and its bytes, or the
 * slot(2) of an earlier tag of the block. Once full, the slot that was used least recently is reused.
 */
export class TagDictionary {
  /** By slot, the least recently used first. */
  private readonly tags = new Map<number, ByteReader>()

  /** Adds tags, each with its length, until they fill `length` bytes. */
  expand(input: ByteReader, length: number, out: CellWriter): void {
    const end = out.length + length
    while (out.length < end) {
      const { slab, at, remaining } = this.nextTag(input)
      if (out.length + 2 + remaining > end) throw input.damage('a tag is longer than its cell says')
      out.skip(2)
      out.slab.view.setUint16(out.end - 2, remaining)
      out.addBytes(slab, at, remaining)
    }
  }

  private nextTag(input: ByteReader): ByteReader {
    const { tags } = this
    const first = input.uint8()
    const isNew = first === NEW_TAG
    const slot = isNew ? this.freeSlot() : first * 256 + input.uint8()
    const tag = isNew ? input.part(input.varint()) : tags.get(slot)
    if (!tag) throw input.damage('a tag refers to one that never came')
    tags.delete(slot)
    tags.set(slot, tag)
    return tag
  }

  private freeSlot(): number {
    return this.tags.size < CAPACITY ? this.tags.size : this.tags.keys().next().value!
  }
}
