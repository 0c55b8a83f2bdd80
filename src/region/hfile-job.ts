import type { FileSystem, WritableFile } from '../fs/file-system.js'
import { BlockCache } from '../hfile/block-cache.js'
import type { HFileReader } from '../hfile/reader.js'
import { HFileWriter } from '../hfile/writer.js'
import { imageCursor, type MemStoreImage } from '../memstore/memstore.js'
import { NO_BYTES } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { Cell, compareQualifiers, sameRow } from '../model/cell.js'
import { drive, type Wait } from '../model/cursor.js'
import type { FamilySettings } from '../model/descriptors.js'
import { yieldToEventLoop } from '../model/environment.js'
import { containsRange, type KeyRange } from '../model/key-range.js'
import { KIB, MIB } from '../model/limits.js'
import type { FileReference } from './manifest.js'
import { traitsOf } from './markers.js'
import { type ForwardCursor, mergeCursors } from './merged-cursor.js'
import { openHFile } from './open-files.js'
import { BoundedCursor, RowBounds } from './row-bounds.js'
import { Fate, Visibility } from './visibility.js'

/** A flush or a compaction of one family: merges its inputs into one HFile. It can cross threads. */
export interface HFileJob {
  readonly root: string
  readonly outputPath: string
  readonly family: FamilySettings
  readonly range: KeyRange
  readonly memstores: readonly MemStoreImage[]
  readonly files: readonly FileReference[]
  readonly inputBytes: number
  /** Whether the inputs hold every write to the family up to `nowMs`. */
  readonly isComplete: boolean
  readonly nowMs: number
}

/** Undefined if no cell was left, and so no file was made. */
export type HFileJobResult = { readonly sizeBytes: number; readonly traits: number } | undefined

/** Between slices of about a millisecond, the thread's other work runs. */
const SLICE_BYTES = 512 * KIB
const INDEX_CACHE_BYTES = 4 * MIB

export async function runHFileJob(
  fs: FileSystem,
  job: HFileJob,
  signal: AbortSignal | undefined,
): Promise<HFileJobResult> {
  const cache = new BlockCache(INDEX_CACHE_BYTES)
  const readers: HFileReader[] = []
  let output: WritableFile | undefined
  try {
    const cursors = job.memstores.map(imageCursor)
    for (const file of job.files) {
      const reader = await openHFile(fs, `${job.root}/${file.path}`, cache)
      readers.push(reader)
      const cursor = reader.cursor({ cacheBlocks: false })
      cursors.push(
        containsRange(file, job.range) ? cursor : new BoundedCursor(cursor, new RowBounds(file)),
      )
    }
    const survivors = new Survivors(mergeCursors(cursors), job, signal)
    await survivors.start()
    await drive(() => survivors.copyTo(undefined))
    if (!survivors.hasMore) return undefined

    output = await fs.create(`${job.root}/${job.outputPath}`, 'table')
    const writer = new HFileWriter(output, { ...job.family, createdAtMs: job.nowMs })
    await drive(() => survivors.copyTo(writer))
    const { sizeBytes } = await writer.finish({
      maxSequenceId: survivors.maxSequenceId,
      majorCompaction: job.isComplete,
    })
    const written = output
    output = undefined
    await written.close()
    return { sizeBytes, traits: survivors.traits }
  } finally {
    await Promise.allSettled([output?.close(), ...readers.map((reader) => reader.close())])
  }
}

function withoutValue(cell: Cell): Cell {
  const writer = new CellWriter(0)
  writer.addWithValue(cell, NO_BYTES)
  writer.addTags(cell.ttlMs())
  const emptied = new Cell()
  emptied.pointAtTagged(writer.slab, writer.start)
  emptied.sequenceId = cell.sequenceId
  return emptied
}

/** The cells that a rewrite must keep. */
class Survivors {
  traits = 0
  maxSequenceId = 0
  private readonly visibility: Visibility
  private readonly bounds: RowBounds
  private readonly column = new Cell()
  /** What is left to do with the cursor's cell. */
  private stage: 'judge' | 'write' | 'leave' = 'judge'
  private fate: Fate = Fate.Gone
  private sliceBytes = 0

  constructor(
    private readonly cursor: ForwardCursor,
    job: HFileJob,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.visibility = new Visibility(job.family, job.isComplete ? 'complete' : 'partial', job.nowMs)
    this.bounds = new RowBounds(job.range)
  }

  get hasMore(): boolean {
    return this.stage === 'write'
  }

  start(): Wait {
    return this.cursor.seek(this.bounds.start)
  }

  /** Call again after each wait. With no writer, it stops at the first cell to write. */
  copyTo(writer: HFileWriter | undefined): Wait {
    this.signal?.throwIfAborted()
    const { cursor } = this
    for (let cell = cursor.cell; cell; cell = cursor.cell) {
      if (this.stage === 'judge') {
        if (!this.enter(cell)) break
        this.fate = this.visibility.admit(cell)
        this.stage = this.fate === Fate.Visible || this.fate === Fate.KeyOnly ? 'write' : 'leave'
      }
      if (this.stage === 'write') {
        if (!writer) break
        this.stage = 'leave'
        this.traits |= traitsOf(cell)
        this.maxSequenceId = Math.max(this.maxSequenceId, cell.sequenceId)
        const written = writer.add(this.fate === Fate.KeyOnly ? withoutValue(cell) : cell)
        if (written) return written
      }
      this.stage = 'judge'
      this.sliceBytes += cell.valueEnd - cell.offset
      const moved = cursor.next()
      if (moved) return moved
      if (this.sliceBytes >= SLICE_BYTES) {
        this.sliceBytes = 0
        return yieldToEventLoop()
      }
    }
    return undefined
  }

  /** Returns false past the end of the range. */
  private enter(cell: Cell): boolean {
    if (!sameRow(cell, this.column)) {
      if (!this.bounds.isBelowEnd(cell)) return false
      this.visibility.startRow()
    } else if (compareQualifiers(cell, this.column) === 0) {
      return true
    }
    this.visibility.startColumn()
    this.column.assign(cell)
    return true
  }
}
