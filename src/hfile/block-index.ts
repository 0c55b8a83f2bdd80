import type { Cell } from '../model/cell.js'
import type { BlockSource, Soon } from './block-source.js'
import type { Block } from './block.js'
import { Magic } from './format.js'
import { childOffset, childSize, findEntry } from './index-block.js'

/** An entry of an index block, with the way to it from the root. In a leaf it names a data block. */
export class Place {
  readonly offset: number

  constructor(
    readonly index: Block,
    readonly entry: number,
    /** The levels of the index below this one. */
    readonly height: number,
    readonly parent: Place | undefined,
  ) {
    this.offset = childOffset(index, entry)
  }

  get size(): number {
    return childSize(this.index, this.entry)
  }

  at(entry: number): Place {
    return new Place(this.index, entry, this.height, this.parent)
  }
}

export type Direction = 1 | -1

/** Picks the entry to follow in each block on the way down: by key, or the first or the last. */
type Goal = Cell | Direction

function entryFor(index: Block, goal: Goal): number {
  if (typeof goal !== 'number') return findEntry(index, goal)
  return goal > 0 ? 0 : index.count - 1
}

/** Finds data blocks. The root stays in memory, and the levels below it go through the cache. */
export class BlockIndex {
  constructor(
    private readonly source: BlockSource,
    private readonly root: Block,
    private readonly levels: number,
  ) {}

  /** The last block before which all cells are below `key`. */
  find(key: Cell): Soon<Place> {
    const entry = findEntry(this.root, key)
    return this.descend(new Place(this.root, entry, this.levels - 1, undefined), key)
  }

  /** The block after or before, if there is one. */
  step(from: Place, direction: Direction): Soon<Place> | undefined {
    for (let place: Place | undefined = from; place; place = place.parent) {
      const entry = place.entry + direction
      if (entry >= 0 && entry < place.index.count) return this.descend(place.at(entry), direction)
    }
    return undefined
  }

  /** The last block that starts at or before `offset`, or else the first. */
  async findByOffset(offset: number): Promise<Place> {
    let place = new Place(this.root, 0, this.levels - 1, undefined)
    for (;;) {
      // Only leaves hold the offsets of data, so each probe goes down to one.
      for (let high = place.index.count - 1; place.entry < high;) {
        const probe = place.at((place.entry + high + 1) >> 1)
        if ((await this.descend(probe, 1)).offset <= offset) place = probe
        else high = probe.entry - 1
      }
      if (place.height === 0) return place
      place = new Place(await this.childOf(place), 0, place.height - 1, place)
    }
  }

  private descend(from: Place, goal: Goal): Soon<Place> {
    let place = from
    while (place.height > 0) {
      const child = this.childOf(place)
      if (child instanceof Promise) return this.descendLater(place, child, goal)
      place = new Place(child, entryFor(child, goal), place.height - 1, place)
    }
    return place
  }

  private async descendLater(parent: Place, loading: Promise<Block>, goal: Goal): Promise<Place> {
    const child = await loading
    return this.descend(new Place(child, entryFor(child, goal), parent.height - 1, parent), goal)
  }

  private childOf(place: Place): Soon<Block> {
    const magic = place.height === 1 ? Magic.leafIndex : Magic.intermediateIndex
    return (
      this.source.cached(magic, place.offset) ??
      this.source.load(magic, place.offset, place.size, true)
    )
  }
}
