import { ChunkPool } from '../memstore/chunk-pool.js'
import { PENDING_WRITES } from '../memstore/memstore.js'
import { NO_BYTES, Slab, type Span } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import {
  Cell,
  CellType,
  compareQualifiers,
  familyName,
  LENGTHS_BYTES,
  writeUint64,
} from '../model/cell.js'
import type { Wait } from '../model/cursor.js'
import type { FamilyDescriptor } from '../model/descriptors.js'
import { InputError, invalid, StateError } from '../model/errors.js'
import { MAX_CELL_BYTES, MAX_TIMESTAMP } from '../model/limits.js'
import { COUNTER_BYTES, counterValue, OperationType } from '../model/operations.js'
import { findPushedOut, getRow } from './get.js'
import { DELETE_TIME_BYTES, EARLIER_WRITES_ONLY } from './markers.js'
import { type ColumnSelection, type ConditionSpec, LATEST_OF_EVERYTHING } from './read-spec.js'
import type { RegionState } from './region-state.js'
import type { RowBounds } from './row-bounds.js'
import type { Snapshot } from './row-reader.js'
import { MUST_WAIT, type Stamper } from './stamper.js'
import { HeldMemStore, Store } from './store.js'
import { View } from './view.js'

/** Above every real sequence id, and within the read point that sees pending writes. */
const FIRST_STAGED_ID = PENDING_WRITES - 2 ** 32

const results = new CellWriter()
const deleteTime = new Slab(new Uint8Array(DELETE_TIME_BYTES))
const staged = new Cell()

/**
 * Turns a call's operations into the cells that they write, without changing the region. An
 * operation that reads sees pending writes, and the cells staged before it.
 */
export class StagedMutation {
  /** False once the condition has failed. */
  isWanted = true
  private readonly operation = new Cell()
  private offset: number
  /** The cell that met the condition, if it is dated ahead of the clock. */
  private checked: Cell | undefined = undefined
  /** Where in `cells` the increments and appends are. */
  private resultOffsets: number[] | undefined = undefined
  /** The staged cells by family id, up to `overlaidBytes`. Made only for a read that follows a write. */
  private overlay: Map<number, HeldMemStore> | undefined = undefined
  private overlaidBytes = 0

  constructor(
    private readonly state: RegionState,
    private readonly bounds: RowBounds,
    private readonly stamper: Stamper,
    private readonly operations: Span,
    private condition: ConditionSpec | undefined,
    /** Receives packed cells with tags. */
    readonly cells: CellWriter,
  ) {
    this.offset = operations.start
    cells.truncate(0)
  }

  /** Call again after each wait. */
  run(): Wait {
    const { operation, operations } = this
    this.stamper.tick()
    while (this.offset < operations.end && this.isWanted) {
      const next = operation.pointAtTagged(operations.slab, this.offset)
      if (!this.bounds.contains(operation)) {
        throw new StateError(
          'REGION_MOVED',
          `A row lies outside region ${this.state.descriptor.id}`,
        )
      }
      let wait: Wait
      if (this.condition) {
        wait = this.check(this.condition)
      } else {
        this.offset = next
        wait =
          operation.familyLength > 0
            ? this.stage(this.state.view.storeOf(operation).family)
            : this.stageInAll(this.state.table.families)
      }
      if (wait) return wait
    }
    return undefined
  }

  /** The cells that increments and appends wrote, without tags. */
  results(): Span | undefined {
    if (!this.resultOffsets) return undefined
    const { slab, start } = this.cells
    for (const offset of this.resultOffsets) results.add(staged.pointAt(slab, start + offset))
    return results.take()
  }

  private check({ read, expectsCell }: ConditionSpec): Wait {
    this.condition = undefined
    // A family that does not exist is an error whichever way the condition goes.
    this.state.view.checkFamilies(this.operations)
    return this.read(
      (snapshot) => getRow(snapshot, this.operation, read),
      ({ slab, start, end }) => {
        const found = end > start ? new Cell().pointAt(slab, start) : undefined
        this.isWanted = (found !== undefined) === expectsCell
        if (found && found.timeMs > this.stamper.now) this.checked = found
        return undefined
      },
    )
  }

  private stageInAll(families: readonly FamilyDescriptor[]): Wait {
    for (let i = 0; i < families.length; i++) {
      const wait = this.stage(families[i]!)
      if (wait) return wait.then(() => this.stageInAll(families.slice(i + 1)))
    }
    return undefined
  }

  private stage(family: FamilyDescriptor): Wait {
    const { operation } = this
    switch (operation.type) {
      case CellType.Put:
        return this.stagePut(family)
      case CellType.DeleteColumn:
      case CellType.DeleteFamily:
        return this.stageRangeDelete(family)
      case CellType.Delete:
      case CellType.DeleteFamilyVersion:
        return this.stageVersionDelete(family)
      case OperationType.Increment:
      case OperationType.Append:
        return this.readNewest(family, (newest) => this.stageUpdate(family, newest))
      default:
        throw invalid(`There is no operation of type ${operation.type}`)
    }
  }

  private stagePut(family: FamilyDescriptor): Wait {
    const { operation, cells } = this
    const stamp = operation.hasLatestTimestamp ? this.stamper.stamp(operation, family) : undefined
    if (stamp === MUST_WAIT) return this.stageLater(family)
    const length = this.offset - operation.offset
    cells.addBytes(operation.slab, operation.offset, length)
    const timestampOffset = cells.end - length + operation.valueOffset - operation.offset - 9
    if (stamp === undefined) return undefined
    const { checked } = this
    if (checked && checked.timeMs > stamp && this.isLiftedTo(checked, family)) {
      cells.slab.view.setBigInt64(timestampOffset, checked.timestamp)
    } else {
      writeUint64(cells.slab.view, timestampOffset, stamp)
    }
    return undefined
  }

  /**
   * A swap must replace the cell that it compared, however that is dated, or every contender would
   * win. The classic rules date the other columns likewise, but not by a stamp of the server's that
   * leads the clock, which would hide their next writes.
   */
  private isLiftedTo(checked: Cell, family: FamilyDescriptor): boolean {
    if (!family.newVersionBehavior && this.stamper.isFarAhead(checked.timeMs)) return true
    return familyName(checked) === family.name && compareQualifiers(checked, this.operation) === 0
  }

  private async stageLater(family: FamilyDescriptor): Promise<void> {
    await this.state.host.clock.sleep(1)
    this.stamper.tick()
    await this.stage(family)
  }

  private stageRangeDelete(family: FamilyDescriptor): undefined {
    const { operation, stamper } = this
    if (!operation.hasLatestTimestamp)
      return void this.add(operation, family, operation.type, NO_BYTES)
    const now = stamper.stampDelete()
    writeUint64(deleteTime.view, 0, now)
    const marker = this.add(operation, family, operation.type, deleteTime.bytes)
    if (!family.newVersionBehavior) marker.setTimeMs(stamper.highest)
  }

  private stageVersionDelete(family: FamilyDescriptor): Wait {
    const { operation } = this
    const stageMarker = (version: Cell, value: Uint8Array): Wait =>
      this.markPushedOut(family, () => void this.add(version, family, operation.type, value))
    if (!operation.hasLatestTimestamp) return stageMarker(operation, NO_BYTES)
    return this.readNewest(family, (newest) => {
      // The next put may get the same stamp, and even a classic marker must not hide that.
      const mayRecur =
        newest && newest.timeMs >= this.stamper.now && !this.stamper.isFarAhead(newest.timeMs)
      return newest && stageMarker(newest, mayRecur ? EARLIER_WRITES_ONLY : NO_BYTES)
    })
  }

  /** Deleting a version makes room in its column, which what was pushed out must not fill. */
  private markPushedOut(family: FamilyDescriptor, then: () => undefined): Wait {
    const { versions, minVersions, ttlSeconds } = family
    if (versions === Infinity && (minVersions === 0 || ttlSeconds === Infinity)) return then()
    return this.read(
      (snapshot) => findPushedOut(snapshot, this.operation, this.selection(family)),
      (pushedOut) => {
        for (const put of pushedOut)
          this.add(put, family, CellType.DeleteColumn, EARLIER_WRITES_ONLY)
        return then()
      },
    )
  }

  private stageUpdate(family: FamilyDescriptor, newest: Cell | undefined): Wait {
    const { operation, stamper } = this
    const value =
      operation.type === OperationType.Increment
        ? sum(newest, operation)
        : joined(newest, operation)
    const isUserDated = newest !== undefined && stamper.isFarAhead(newest.timeMs)
    const stamp = isUserDated ? 0 : stamper.stamp(operation, family, newest?.timeMs)
    if (stamp === MUST_WAIT) return this.stageLater(family)
    ;(this.resultOffsets ??= []).push(this.cells.length)
    const cell = this.add(operation, family, CellType.Put, value, operation.ttlMs())
    if (isUserDated) {
      const next = newest.timestamp < MAX_TIMESTAMP ? newest.timestamp + 1n : MAX_TIMESTAMP
      cell.view.setBigInt64(cell.valueOffset - 9, next)
    } else {
      cell.setTimeMs(stamp)
    }
    return undefined
  }

  /** Stages a cell with the row, qualifier and timestamp of `key`. The result is borrowed. */
  private add(
    key: Cell,
    family: FamilyDescriptor,
    type: number,
    value: Uint8Array,
    ttlMs = Infinity,
  ): Cell {
    const { cells } = this
    const start = cells.length
    cells.addInFamily(key, this.state.view.storeNamed(family.name).name, type, value)
    cells.addTags(ttlMs)
    return staged.pointAt(cells.slab, cells.start + start)
  }

  private selection(family: FamilyDescriptor): ColumnSelection {
    const isWholeFamily = this.operation.type === CellType.DeleteFamilyVersion
    return {
      family: family.name,
      qualifiers: isWholeFamily ? undefined : [this.operation.qualifier()],
    }
  }

  private readNewest(family: FamilyDescriptor, use: (newest: Cell | undefined) => Wait): Wait {
    const spec = { ...LATEST_OF_EVERYTHING, columns: [this.selection(family)] }
    return this.read(
      (snapshot) => getRow(snapshot, this.operation, spec),
      ({ slab, start, end }) => use(end > start ? new Cell().pointAt(slab, start) : undefined),
    )
  }

  /** `use` may point into the view that was read, until it returns. */
  private read<T>(read: (snapshot: Snapshot) => T | Promise<T>, use: (result: T) => Wait): Wait {
    const view = this.cells.length === 0 ? this.state.view.retain() : this.overlaidView()
    return view.releaseAfter(() => {
      const result = read({ view, readPoint: PENDING_WRITES, nowMs: this.stamper.wallMs })
      return result instanceof Promise ? result.then(use) : use(result)
    })
  }

  private overlaidView(): View {
    const { view } = this.state
    const overlay = (this.overlay ??= new Map<number, HeldMemStore>())
    const { slab, start, end } = this.cells
    for (let at = start + this.overlaidBytes; at < end;) {
      const sequenceId = FIRST_STAGED_ID + at - start
      at = staged.pointAtTagged(slab, at)
      const { id } = view.storeOf(staged).family
      if (!overlay.has(id)) overlay.set(id, new HeldMemStore(ChunkPool.unshared()).retain())
      overlay.get(id)!.add(staged, sequenceId)
    }
    this.overlaidBytes = end - start
    const stores = view.stores.map((store) => {
      const memstore = overlay.get(store.family.id)
      return memstore ? new Store(store.family, [memstore, ...store.memstores], store.files) : store
    })
    return new View(view.table, stores)
  }
}

function sum(counter: Cell | undefined, increment: Cell): Uint8Array {
  const value = Buffer.allocUnsafe(COUNTER_BYTES)
  value.writeBigInt64BE(
    BigInt.asIntN(64, (counter ? counterValue(counter) : 0n) + counterValue(increment)),
  )
  return value
}

function joined(head: Cell | undefined, append: Cell): Uint8Array {
  const size = append.valueEnd - append.offset - LENGTHS_BYTES + (head?.valueLength ?? 0)
  if (size > MAX_CELL_BYTES) {
    throw new InputError(
      'LIMIT_EXCEEDED',
      `The append would make a cell of ${size} bytes; the limit is ${MAX_CELL_BYTES}`,
    )
  }
  return head ? Buffer.concat([head.value(), append.value()]) : append.value()
}
