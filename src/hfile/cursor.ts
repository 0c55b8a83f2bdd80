import { Cell, compareKeys, compareRows, compareWithinRow } from '../model/cell.js'
import type { CellCursor, Wait } from '../model/cursor.js'
import { corrupt } from '../model/errors.js'
import type { BlockIndex, Direction, Place } from './block-index.js'
import type { BlockSource, Soon } from './block-source.js'
import type { Block } from './block.js'
import { readCell } from './data-block.js'
import { Magic } from './format.js'
import { ReadAhead } from './read-ahead.js'

/** What all cursors of a file share. */
export interface Contents {
  readonly source: BlockSource
  /** Undefined if the file has no cells. */
  readonly index: BlockIndex | undefined
  readonly lastRow: Cell
  /** No cell of the file has a higher sequence id. */
  readonly maxSequenceId: number
}

export class HFileCursor implements CellCursor {
  cell: Cell | undefined = undefined
  /** The one Cell that is handed out. During a move it also probes. */
  private readonly own = new Cell()
  private place: Place | undefined = undefined
  private block: Block | undefined = undefined
  /** Where the cell after `own` starts. */
  private nextOffset = 0
  /** Blocks that were missing from the cache since the cursor last jumped. */
  private missesInRun = 0
  private readAhead: ReadAhead | undefined = undefined

  constructor(
    private readonly contents: Contents,
    private readonly cacheBlocks: boolean,
    private readonly defaultSequenceId: number,
  ) {}

  next(): Wait {
    const block = this.block!
    if (this.nextOffset >= block.end) return this.leaveBlock(1)
    this.moveTo(block, this.nextOffset)
    return undefined
  }

  seek(key: Cell): Wait {
    const { block, contents } = this
    if (block && this.seekNearby(block, key)) {
      this.cell = this.own
      return undefined
    }
    this.cell = undefined
    if (!contents.index || compareRows(key, contents.lastRow) > 0) return undefined
    return this.enter(contents.index.find(key), 1, key)
  }

  seekBefore(key: Cell): Wait {
    const { block, contents } = this
    if (block && this.startsBefore(block, key) && !this.endsBefore(block, key)) {
      return this.land(block, -1, key)
    }
    this.cell = undefined
    return contents.index && this.enter(contents.index.find(key), -1, key)
  }

  skipWrittenUpTo(sequenceId: number, key: Cell): Wait {
    const highest = Math.max(this.contents.maxSequenceId, this.defaultSequenceId)
    return highest <= sequenceId ? this.seek(key) : undefined
  }

  /** Seeks without the index, if the current block is sure to hold the answer. */
  private seekNearby(block: Block, key: Cell): boolean {
    const own = this.own
    if (this.cell && this.nextOffset < block.end && compareKeys(own, key) < 0) {
      // Most seeks of a scan end at the very next cell.
      this.moveTo(block, this.nextOffset)
      if (compareKeys(own, key) >= 0) return true
      const passed = own.offset
      return !this.endsBefore(block, key) && this.findAtOrAfter(block, key, passed)
    }
    return (
      this.startsBefore(block, key) &&
      !this.endsBefore(block, key) &&
      this.findAtOrAfter(block, key, block.start)
    )
  }

  private startsBefore(block: Block, key: Cell): boolean {
    const order = block.compareRow(0, key)
    if (order !== 0) return order < 0
    return compareWithinRow(this.moveTo(block, block.start), key) < 0
  }

  private endsBefore(block: Block, key: Cell): boolean {
    const order = block.compareRow(block.count - 1, key)
    if (order !== 0) return order < 0
    return compareWithinRow(this.moveToLast(block), key) < 0
  }

  /** Moves to the block's first cell at or after `key`. All cells before `from` are below it. */
  private findAtOrAfter(block: Block, key: Cell, from: number): boolean {
    const row = block.findRow(key)
    if (row === block.count) return false
    let offset = Math.max(from, block.entryStart(row))
    if (block.compareRow(row, key) === 0) {
      const rowEnd = block.entryEnd(row)
      if (key.qualifierLength < 0) offset = rowEnd // The key lies past its row.
      for (; offset < rowEnd; offset = this.nextOffset) {
        if (compareWithinRow(this.moveTo(block, offset), key) >= 0) return true
      }
    }
    if (offset >= block.end) return false
    this.moveTo(block, offset)
    return true
  }

  /** Moves to the block's last cell before `key`. */
  private findBefore(block: Block, key: Cell): boolean {
    const row = block.findRow(key)
    let found = -1
    if (row < block.count && block.compareRow(row, key) === 0) {
      const rowEnd = block.entryEnd(row)
      for (let offset = block.entryStart(row); offset < rowEnd; offset = this.nextOffset) {
        if (compareWithinRow(this.moveTo(block, offset), key) >= 0) break
        found = offset
      }
    }
    if (found >= 0) this.moveTo(block, found)
    else if (row > 0) this.moveToEndOfRow(block, row - 1)
    return found >= 0 || row > 0
  }

  private moveTo(block: Block, offset: number): Cell {
    this.nextOffset = readCell(block, offset, this.own)
    if (this.nextOffset < 0) throw this.damage('a cell does not fit its block')
    if (this.own.sequenceId === 0) this.own.sequenceId = this.defaultSequenceId
    return this.own
  }

  private moveToEndOfRow(block: Block, row: number): Cell {
    const rowEnd = block.entryEnd(row)
    this.moveTo(block, block.entryStart(row))
    while (this.nextOffset < rowEnd) this.moveTo(block, this.nextOffset)
    return this.own
  }

  private moveToLast(block: Block): Cell {
    if (block.lastCellOffset < 0) {
      block.lastCellOffset = this.moveToEndOfRow(block, block.count - 1).offset
    }
    return this.moveTo(block, block.lastCellOffset)
  }

  private leaveBlock(direction: Direction): Wait {
    this.cell = undefined
    const place = this.contents.index!.step(this.place!, direction)
    return place && this.enter(place, direction, undefined)
  }

  /** Goes to the nearest cell from `key` in that direction or, without one, from the block's edge. */
  private enter(place: Soon<Place>, direction: Direction, key: Cell | undefined): Wait {
    if (place instanceof Promise) return this.enterLater(place, direction, key)
    const from = this.place
    // An index that led back would make a scan endless.
    if (!key && (place.offset - from!.offset) * direction <= 0) {
      throw this.damage('the index lists blocks out of order')
    }
    const block = place.offset === from?.offset ? this.block! : this.fetch(place)
    if (block instanceof Promise) return this.landLater(place, block, direction, key)
    this.place = place
    this.block = block
    return this.land(block, direction, key)
  }

  private async enterLater(
    place: Promise<Place>,
    direction: Direction,
    key: Cell | undefined,
  ): Promise<void> {
    await this.enter(await place, direction, key)
  }

  private async landLater(
    place: Place,
    block: Promise<Block>,
    direction: Direction,
    key: Cell | undefined,
  ): Promise<void> {
    this.block = await block
    this.place = place
    await this.land(this.block, direction, key)
  }

  private land(block: Block, direction: Direction, key: Cell | undefined): Wait {
    if (key) {
      const isFound =
        direction > 0 ? this.findAtOrAfter(block, key, block.start) : this.findBefore(block, key)
      if (!isFound) return this.leaveBlock(direction)
    } else if (direction > 0) {
      this.moveTo(block, block.start)
    } else {
      this.moveToLast(block)
    }
    this.cell = this.own
    return undefined
  }

  private fetch(place: Place): Soon<Block> {
    const source = this.contents.source
    const from = this.place
    const isRunning =
      from !== undefined &&
      place.entry === (place.index === from.index ? from.entry + 1 : 0) &&
      place.offset > from.offset
    if (!isRunning) this.missesInRun = 0
    const block = source.cached(Magic.encodedData, place.offset) ?? this.readAhead?.take(place)
    if (block) return block
    // A get often steps into one more block, to see its row end. That one is worth caching too.
    if (isRunning && this.missesInRun++ > 0) {
      return (this.readAhead ??= new ReadAhead(source)).load(place)
    }
    return source.load(Magic.encodedData, place.offset, place.size, this.cacheBlocks)
  }

  private damage(what: string): Error {
    this.cell = undefined
    return corrupt(this.contents.source.path, this.place!.offset, what)
  }
}
