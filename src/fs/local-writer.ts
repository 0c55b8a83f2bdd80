import { writeSync } from 'node:fs'
import type { Wait } from '../model/cursor.js'
import { assert } from '../model/errors.js'
import { GIB, KIB, MIB } from '../model/limits.js'
import { close, fdatasync, ftruncate, read, write } from './descriptors.js'
import type { DurableNames } from './durable-names.js'
import type { WritableFile } from './file-system.js'
import { attempt, storageError } from './os-error.js'

abstract class LocalWriter implements WritableFile {
  protected end = 0
  protected syncedEnd = 0
  /** The kernel reports a lost write once; a later sync would succeed without the data. */
  protected syncFailure: Error | undefined
  private nameIsDurable = false
  private closed = false

  constructor(
    protected readonly path: string,
    protected readonly fd: number,
    private readonly names: DurableNames,
  ) {}

  append(bytes: Uint8Array): Wait {
    this.checkUsable()
    try {
      for (let done = 0; done < bytes.length;) {
        const count = writeSync(this.fd, bytes, done, Math.min(bytes.length - done, GIB), this.end)
        done += count
        this.end += count
      }
    } catch (error) {
      throw storageError('write', this.path, error)
    }
    return undefined
  }

  async sync(): Promise<void> {
    this.checkUsable()
    try {
      await this.syncData()
      this.syncedEnd = this.end
      if (!this.nameIsDurable) await this.names.sync(this.path)
      this.nameIsDurable = true
    } catch (error) {
      throw (this.syncFailure = storageError('sync', this.path, error))
    }
  }

  async close(): Promise<void> {
    if (this.closed) return
    this.closed = true
    await attempt('close', this.path, () => this.finish().finally(() => close(this.fd)))
  }

  protected abstract syncData(): Promise<void>
  /** The last use of the descriptor. */
  protected abstract finish(): Promise<void>

  private checkUsable(): void {
    assert(!this.closed, 'a file is not written after it is closed')
    if (this.syncFailure) throw this.syncFailure
  }
}

/** Beyond this, writing each byte twice costs about what the journal does. */
const SMALL_SYNC_BYTES = 96 * KIB
const SMALL_SYNCS_BEFORE_ZEROING = 16
const MIN_ZEROED_BYTES = 16 * KIB
const MAX_ZEROED_BYTES = 256 * KIB
let zeros: Uint8Array | undefined

/**
 * Syncing a file that grew also commits its new size to the filesystem's journal. After a run of
 * small syncs the log therefore keeps zeros ahead of its end, so that most syncs only overwrite.
 */
export class LocalLogWriter extends LocalWriter {
  private zeroedEnd = 0
  private smallSyncs = 0

  protected syncData(): Promise<void> {
    const unsynced = this.end - this.syncedEnd
    this.smallSyncs = unsynced <= SMALL_SYNC_BYTES ? this.smallSyncs + 1 : 0
    if (this.smallSyncs >= SMALL_SYNCS_BEFORE_ZEROING && this.end + unsynced > this.zeroedEnd) {
      this.zeroAhead()
    }
    return fdatasync(this.fd)
  }

  protected async finish(): Promise<void> {
    if (this.zeroedEnd > this.end) await ftruncate(this.fd, this.end)
    if (this.syncFailure) await this.rewriteUnsynced()
  }

  private zeroAhead(): void {
    const start = Math.max(this.end, this.zeroedEnd)
    const length = Math.min(Math.max(this.end, MIN_ZEROED_BYTES), MAX_ZEROED_BYTES)
    try {
      zeros ??= new Uint8Array(MAX_ZEROED_BYTES)
      this.zeroedEnd = start + writeSync(this.fd, zeros, 0, length, start)
    } catch {
      // Only speed is lost. If the disk is full or broken, the next append or this sync says so.
      this.smallSyncs = 0
    }
  }

  /**
   * After a failed sync Linux keeps the pages but marks them clean, so recovery would read records
   * that its own sync does not store. Writing them again makes that sync honest.
   */
  private async rewriteUnsynced(): Promise<void> {
    const buffer = Buffer.allocUnsafeSlow(MIB)
    for (let at = this.syncedEnd; at < this.end;) {
      const { bytesRead } = await read(this.fd, buffer, 0, buffer.length, at)
      if (bytesRead === 0) return
      at += (await write(this.fd, buffer, 0, bytesRead, at)).bytesWritten
    }
  }
}

const WRITE_BACK_BYTES = 4 * MIB

/** Writes back as it goes, because the log's syncs would queue behind one giant sync at the end. */
export class LocalTableWriter extends LocalWriter {
  private writtenBackEnd = 0
  /** Never rejects: a failure is kept for the next call. */
  private writingBack: Promise<void> | undefined

  /** Waits only when the disk is a whole stretch behind. */
  override append(bytes: Uint8Array): Wait {
    void super.append(bytes)
    if (this.end - this.writtenBackEnd < WRITE_BACK_BYTES) return undefined
    if (this.writingBack) return this.writingBack.then(() => this.startWriteBack())
    this.startWriteBack()
    return undefined
  }

  protected async syncData(): Promise<void> {
    await this.writingBack
    if (this.syncFailure) throw this.syncFailure
    await fdatasync(this.fd)
  }

  protected async finish(): Promise<void> {
    await this.writingBack
  }

  private startWriteBack(): void {
    this.writtenBackEnd = this.end
    this.writingBack = fdatasync(this.fd)
      .catch((error: unknown) => {
        this.syncFailure ??= storageError('sync', this.path, error)
      })
      .finally(() => (this.writingBack = undefined))
  }
}
