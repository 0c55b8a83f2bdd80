import type { WritableFile } from '../fs/file-system.js'
import { HFileWriter } from '../hfile/writer.js'
import { printable, type Span } from '../model/bytes.js'
import { Cell } from '../model/cell.js'
import type { FamilyDescriptor } from '../model/descriptors.js'
import { invalid, StateError } from '../model/errors.js'
import { traitsOf } from './markers.js'
import type { HeldFile } from './open-files.js'
import type { NewFile, RegionState } from './region-state.js'
import { RowBounds } from './row-bounds.js'

interface OpenFile {
  readonly family: FamilyDescriptor
  readonly held: HeldFile
  readonly output: WritableFile
  readonly writer: HFileWriter
  traits: number
}

/**
 * Sorted cells on their way into a region, as one new HFile for each family. Nothing sees them until
 * the region commits the load. One call at a time, and after a failure only `discard`.
 */
export class Load {
  private readonly bounds: RowBounds
  private readonly finished: NewFile[] = []
  private open: OpenFile | undefined = undefined

  constructor(private readonly state: RegionState) {
    this.bounds = new RowBounds(state.descriptor)
  }

  /** Fails unless the region is the one that the load began in, and has stayed open since. */
  of(state: RegionState): this {
    if (state === this.state) return this
    throw new StateError('REGION_MOVED', `Region ${state.descriptor.id} has moved during a load`)
  }

  /** Packed cells with tags. Each family's are in order, and together. */
  async add({ slab, start, end }: Span): Promise<void> {
    const cell = new Cell()
    // The writer checks the order, so the two ends of each family's share bound all of it.
    for (let at = start; at < end;) {
      const { family } = this.state.view.storeOf(this.checkBounds(cell.pointAt(slab, at)))
      if (this.open?.family.id !== family.id) await this.startFile(family)
      const file = this.open!
      let last = at
      while (at < end) {
        const next = cell.pointAtTagged(slab, at)
        if (this.state.view.storeOf(cell).family.id !== family.id) break
        file.traits |= traitsOf(cell)
        last = at
        at = next
        const wait = file.writer.add(cell)
        if (wait) await wait
      }
      this.checkBounds(cell.pointAt(slab, last))
    }
  }

  /** Makes what has been added durable. */
  async finishFile(): Promise<void> {
    if (!this.open) return
    const { family, held, output, writer, traits } = this.open
    const { sizeBytes } = await writer.finish({ maxSequenceId: 0, majorCompaction: false })
    const { startRow, endRow } = this.state.descriptor
    const reference = {
      path: held.path,
      familyId: family.id,
      startRow,
      endRow,
      sizeBytes,
      traits,
      agedFromMs: this.state.host.clock.now(),
      isMajor: false,
    }
    this.open = undefined
    this.finished.push({ reference, held })
    await output.close()
  }

  /** Hands over the finished files, with their holds. */
  takeFiles(): NewFile[] {
    return this.finished.splice(0)
  }

  /** Removes the files that have not been taken. */
  async discard(): Promise<void> {
    const { open } = this
    this.open = undefined
    await open?.output.close().catch(() => {})
    for (const { held } of [...this.takeFiles(), ...(open ? [open] : [])]) {
      await this.state.discardFile(held)
    }
  }

  private async startFile(family: FamilyDescriptor): Promise<void> {
    await this.finishFile()
    if (this.finished.some(({ reference }) => reference.familyId === family.id)) {
      throw invalid(`The cells of family ${family.name} must come together in a load`)
    }
    const { fs, root, clock } = this.state.host
    const held = this.state.holdNewFile(family)
    try {
      const output = await fs.create(`${root}/${held.path}`, 'table')
      const writer = new HFileWriter(output, { ...family, createdAtMs: clock.now() })
      this.open = { family, held, output, writer, traits: 0 }
    } catch (error) {
      await this.state.discardFile(held)
      throw error
    }
  }

  private checkBounds(cell: Cell): Cell {
    if (this.bounds.contains(cell)) return cell
    const { id } = this.state.descriptor
    throw invalid(`Row '${printable(cell.row())}' of a load lies outside region ${id}`)
  }
}
