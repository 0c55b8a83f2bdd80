import type { Random } from '../model/environment.js'
import { assert, StorageError } from '../model/errors.js'
import {
  type Call,
  carryOut,
  diskFull,
  type Intercept,
  type Judge,
  judgeBy,
  notFound,
  type Verdict,
} from './faults.js'
import type {
  DirectoryEntry,
  FileSystem,
  FileUse,
  ReadableFile,
  WritableFile,
} from './file-system.js'
import { MemoryDisk } from './memory-disk.js'
import { MemoryFile } from './memory-file.js'
import { MemoryReader, MemoryWriter } from './memory-handles.js'

export type { Call, Fault, Intercept } from './faults.js'

/**
 * Files in memory. It is also the crash simulator, so it keeps the contract's promises and no
 * others, and throws at a caller that breaks the contract.
 */
export class MemoryFileSystem implements FileSystem {
  /** Called before each call takes effect. The copies made by a crash start without one. */
  intercept: Intercept | undefined
  private disk = new MemoryDisk()
  private readonly judge: Judge = (call) => judgeBy(this.intercept, call)

  /** Past it, an append is torn and a `createIfAbsent` refused, with `DISK_FULL`. */
  get capacityBytes(): number {
    return this.disk.capacityBytes
  }

  set capacityBytes(bytes: number) {
    this.disk.capacityBytes = bytes
  }

  get usedBytes(): number {
    return this.disk.usedBytes
  }

  lockFolder(_path: string): string | undefined {
    return undefined
  }

  create(path: string, use: FileUse): Promise<WritableFile> {
    return this.perform({ name: 'create', path }, (verdict) => {
      const file = new MemoryFile(path, use === 'log')
      if (verdict === 'skip') file.removed = true
      else this.add(file)
      return new MemoryWriter(file, this.disk, this.judge)
    })
  }

  createIfAbsent(path: string, contents: Uint8Array): Promise<boolean> {
    return this.perform({ name: 'createIfAbsent', path }, (verdict) => {
      const existing = this.disk.find(path)
      if (verdict === 'skip') return !existing
      if (existing) {
        if (verdict !== 'fail-after') existing.sync()
        return false
      }
      if (contents.length > this.disk.freeBytes) throw diskFull(path)
      const file = new MemoryFile(path, false)
      file.bytes.append(contents)
      file.sync()
      file.nameIsDurable = verdict !== 'fail-after'
      this.add(file)
      return true
    })
  }

  open(path: string): Promise<ReadableFile> {
    return this.perform({ name: 'open', path }, () => new MemoryReader(this.file(path), this.judge))
  }

  recoverLog(path: string): Promise<ReadableFile> {
    return this.perform({ name: 'recoverLog', path }, (verdict) => {
      const file = this.file(path)
      if (verdict !== 'skip') file.recover()
      return new MemoryReader(file, this.judge)
    })
  }

  list(directory: string): Promise<DirectoryEntry[]> {
    return this.perform({ name: 'list', path: directory }, (verdict) =>
      verdict === 'skip' ? [] : this.disk.list(directory),
    )
  }

  remove(path: string): Promise<void> {
    return this.perform({ name: 'remove', path }, (verdict) => {
      if (verdict !== 'skip') this.disk.remove(path)
    })
  }

  /**
   * The disk as it might be if the power failed now. Unsynced data is lost, cut short or holed, a
   * file that was never synced may vanish, a log may end in zeros, and removed files may return.
   */
  afterPowerLoss(random: Random): MemoryFileSystem {
    return MemoryFileSystem.on(this.disk.afterPowerLoss(random))
  }

  /** Everything is kept, but what was not durable still is not. */
  afterProcessCrash(): MemoryFileSystem {
    return MemoryFileSystem.on(this.disk.afterProcessCrash())
  }

  /** Every file's path, sorted. */
  paths(): string[] {
    return this.disk
      .files()
      .map((file) => file.path)
      .sort()
  }

  sizeOf(path: string): number {
    return this.file(path).bytes.size
  }

  /** Damages a stored file by inverting the bits of `mask` in one byte. */
  flipByte(path: string, offset: number, mask = 0xff): void {
    const { bytes } = this.file(path)
    assert(offset >= 0 && offset < bytes.size, `offset ${offset} lies within ${path}`)
    bytes.change(offset, offset + 1, (byte) => byte ^ mask)
  }

  /** Damages a stored file by cutting it short. */
  truncate(path: string, size: number): void {
    const { bytes } = this.file(path)
    assert(size >= 0 && size <= bytes.size, `${path} has at least ${size} bytes`)
    this.disk.usedBytes -= bytes.size - size
    bytes.resize(size)
  }

  private static on(disk: MemoryDisk): MemoryFileSystem {
    const fs = new MemoryFileSystem()
    fs.disk = disk
    return fs
  }

  private async perform<T>(call: Call, effect: (verdict: Verdict) => T): Promise<T> {
    const verdict = await this.judge(call)
    return carryOut(call, verdict, () => effect(verdict))
  }

  private file(path: string): MemoryFile {
    const file = this.disk.find(path)
    if (!file) throw notFound(path)
    return file
  }

  private add(file: MemoryFile): void {
    if (this.disk.add(file)) return
    throw new StorageError('IO_ERROR', `Cannot create ${file.path}: the name is taken`)
  }
}
