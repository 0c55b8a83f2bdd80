import { compareBytes, Slab } from '../../model/bytes.js'
import type { Cell } from '../../model/cell.js'
import { KIB } from '../../model/limits.js'

const MAX_REMEMBERED = 20_000

/** Remembers what was made of each cell's family and qualifier, since rows mostly repeat them. */
export class ByColumn<T> {
  private readonly made = new Map<number, { readonly name: Slab; readonly value: T }>()

  constructor(private readonly make: (cell: Cell) => T) {}

  of(cell: Cell): T {
    // With the family's length, which comes before it.
    const start = cell.familyOffset - 1
    const length = cell.qualifierOffset + cell.qualifierLength - start
    let hash = 0
    for (let i = 0; i < length; i++) hash = (31 * hash + cell.view.getUint8(start + i)) & 0x3fffffff
    const known = this.made.get(hash)
    if (
      known &&
      compareBytes(known.name.view, 0, known.name.bytes.length, cell.view, start, length) === 0
    ) {
      return known.value
    }
    const value = this.make(cell)
    if (this.made.size < MAX_REMEMBERED && length <= KIB) {
      this.made.set(hash, { name: new Slab(cell.slab.copyOf(start, length)), value })
    }
    return value
  }
}
