import type { FileSystem, WritableFile } from '../fs/file-system.js'
import type { CellWriter } from '../model/cell-writer.js'
import {
  encodeSegmentHeader,
  SEGMENT_HEADER_BYTES,
  sealFrame,
  type SegmentEnd,
  type SegmentHeader,
  segmentPath,
} from './format.js'
import { markHas } from './segments.js'

/** The segment that a log is appending to. */
export class SegmentWriter {
  /** Up to the end of the last frame that was committed. */
  length = SEGMENT_HEADER_BYTES
  private syncedLength = SEGMENT_HEADER_BYTES
  /** The `syncedOffset` of the last frame. */
  private declaredLength = SEGMENT_HEADER_BYTES

  private constructor(
    readonly number: number,
    private readonly file: WritableFile,
    private readonly salt: number,
  ) {}

  static async create(
    fs: FileSystem,
    directory: string,
    number: number,
    header: SegmentHeader,
  ): Promise<SegmentWriter> {
    const path = segmentPath(directory, number)
    const file = await fs.create(path, 'log')
    try {
      await file.append(encodeSegmentHeader(header))
      await file.sync()
    } catch (error) {
      await file.close().catch(() => {})
      // On a full disk, every write would leave one.
      await fs.remove(path).catch(() => {})
      throw error
    }
    await markHas(fs, directory, number).catch(async (error: unknown) => {
      await file.close().catch(() => {})
      throw error
    })
    return new SegmentWriter(number, file, header.salt)
  }

  /** Whether synced records have no later frame that says so. */
  get hasUndeclaredSync(): boolean {
    return this.declaredLength < this.syncedLength
  }

  async commit(frame: CellWriter, sync: boolean, confirm?: () => Promise<void>): Promise<void> {
    const wait = this.file.append(sealFrame(frame, this.salt, this.length, this.syncedLength))
    if (wait) await wait
    this.declaredLength = this.syncedLength
    if (sync) await this.file.sync()
    if (confirm) await confirm()
    this.length += frame.length
    if (sync) this.syncedLength = this.length
  }

  end(failed: boolean): SegmentEnd {
    return { number: this.number, length: this.length, syncedLength: this.syncedLength, failed }
  }

  /** Syncs what is not yet synced, and closes. */
  async finish(): Promise<void> {
    try {
      if (this.syncedLength < this.length) await this.file.sync()
    } finally {
      await this.abandon()
    }
  }

  /** Nothing depends on the closing itself: what counts was synced, or was reported as failed. */
  abandon(): Promise<void> {
    return this.file.close().catch(() => {})
  }
}
