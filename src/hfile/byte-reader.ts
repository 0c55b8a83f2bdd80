import type { Slab } from '../model/bytes.js'
import { readUint64 } from '../model/cell.js'
import { corrupt, CorruptionError } from '../model/errors.js'
import { readVlong, vlongBytes } from './numbers.js'

export function unsupported(path: string, what: string): CorruptionError {
  return new CorruptionError('UNSUPPORTED_FORMAT', `${path} ${what}, which Windrow does not read`)
}

/** Reads [at, end) of a slab, and reports whatever does not fit as damage at `fileOffset`. */
export class ByteReader {
  constructor(
    readonly slab: Slab,
    public at: number,
    readonly end: number,
    readonly path: string,
    readonly fileOffset: number,
  ) {}

  get remaining(): number {
    return this.end - this.at
  }

  damage(what: string): CorruptionError {
    return corrupt(this.path, this.fileOffset, what)
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    if (!(length >= 0 && length <= this.remaining)) {
      throw this.damage(`a field of ${length} bytes does not fit the ${this.remaining} that remain`)
    }
    this.at += length
    return this.at - length
  }

  /** Takes the next bytes as a reader of their own. */
  part(length: number): ByteReader {
    return new ByteReader(this.slab, this.skip(length), this.at, this.path, this.fileOffset)
  }

  /** A view, not a copy. */
  bytes(length: number): Buffer {
    return this.slab.bytes.subarray(this.skip(length), this.at)
  }

  rest(): Buffer {
    return this.bytes(this.remaining)
  }

  uint8(): number {
    return this.slab.view.getUint8(this.skip(1))
  }

  uint16(): number {
    return this.slab.view.getUint16(this.skip(2))
  }

  uint32(): number {
    return this.slab.view.getUint32(this.skip(4))
  }

  uint64(): number {
    return readUint64(this.slab.view, this.skip(8))
  }

  /** Seven bits a byte, lowest first, as in protobuf. */
  varint(): number {
    for (let value = 0, scale = 1; scale <= 2 ** 63; scale *= 128) {
      const byte = this.uint8()
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
    throw this.damage('a number is longer than 64 bits')
  }

  vlong(): number {
    const start = this.skip(1)
    this.skip(vlongBytes(this.slab.view.getUint8(start)) - 1)
    return readVlong(this.slab.view, start)
  }
}
