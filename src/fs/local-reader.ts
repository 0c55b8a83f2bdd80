import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { performance } from 'node:perf_hooks'
import pLimit from 'p-limit'
import type { Wait } from '../model/cursor.js'
import { assert, corrupt, StorageError } from '../model/errors.js'
import { GIB } from '../model/limits.js'
import {
  close,
  type DescriptorHolder,
  descriptorPool,
  openDescriptor,
  read,
} from './descriptors.js'
import type { ReadableFile } from './file-system.js'
import { attempt, storageError } from './os-error.js'
import type { ReadPace } from './read-pace.js'

const NO_DESCRIPTOR = -1

/** Each call in flight pins a descriptor, and stands before the log's syncs in Node's thread pool. */
const inTurn = pLimit(16)

export class LocalReader implements ReadableFile, DescriptorHolder {
  recentlyUsed = false
  private fd = NO_DESCRIPTOR
  private reopening: Promise<void> | undefined
  /** Asynchronous reads that are using the descriptor or opening it. */
  private pins = 0
  private unfinished: Set<Promise<void>> | undefined
  private closed = false

  private constructor(
    private readonly path: string,
    readonly size: number,
    private readonly pace: ReadPace,
  ) {}

  static open(path: string, pace: ReadPace): Promise<LocalReader> {
    // The file must be found again after a chdir.
    const absolute = isAbsolute(path) ? path : `${process.cwd()}/${path}`
    return inTurn(async () => {
      const fd = await openDescriptor(absolute, 'r')
      try {
        const stats = fstatSync(fd)
        if (stats.isDirectory()) {
          throw new StorageError('FILE_NOT_FOUND', `Cannot open ${path}: it is a directory`)
        }
        const reader = new LocalReader(absolute, stats.size, pace)
        reader.hold(fd)
        return reader
      } catch (error) {
        await close(fd)
        throw error
      }
    })
  }

  read(target: Uint8Array, position: number): Wait {
    assert(!this.closed, 'a file is not read after it is closed')
    this.recentlyUsed = true
    if (this.reopening || !this.pace.mayBlock(target.length)) return this.enqueue(target, position)
    const start = performance.now()
    try {
      if (this.fd === NO_DESCRIPTOR) this.hold(openSync(this.path, 'r'))
      for (let done = 0; done < target.length;) {
        const count = readSync(this.fd, target, done, target.length - done, position + done)
        if (count === 0) throw this.cutShort(position + done)
        done += count
      }
    } catch (error) {
      if (descriptorPool.relieve(error)) return this.enqueue(target, position)
      throw storageError('read', this.path, error)
    }
    this.pace.blocked(target.length, performance.now() - start)
    return undefined
  }

  async close(): Promise<void> {
    this.closed = true
    if (this.unfinished) await Promise.allSettled(this.unfinished)
    descriptorPool.delete(this)
    const fd = this.fd
    this.fd = NO_DESCRIPTOR
    // The last close of a removed file frees its blocks, which takes a while.
    if (fd !== NO_DESCRIPTOR) await attempt('close', this.path, () => close(fd))
  }

  releaseIfIdle(): boolean {
    if (this.pins > 0) return false
    const fd = this.fd
    this.fd = NO_DESCRIPTOR
    closeSync(fd)
    return true
  }

  private hold(fd: number): void {
    this.fd = fd
    descriptorPool.add(this)
  }

  private enqueue(target: Uint8Array, position: number): Promise<void> {
    const unfinished = (this.unfinished ??= new Set())
    const reading: Promise<void> = inTurn(() => this.readPinned(target, position)).finally(() =>
      unfinished.delete(reading),
    )
    unfinished.add(reading)
    return reading
  }

  private async readPinned(target: Uint8Array, position: number): Promise<void> {
    this.pins++
    try {
      if (this.fd === NO_DESCRIPTOR) await (this.reopening ??= this.reopen())
      for (let done = 0; done < target.length;) {
        const length = Math.min(target.length - done, GIB)
        const { bytesRead } = await read(this.fd, target, done, length, position + done)
        if (bytesRead === 0) throw this.cutShort(position + done)
        done += bytesRead
      }
    } catch (error) {
      throw storageError('read', this.path, error)
    } finally {
      this.pins--
    }
  }

  private async reopen(): Promise<void> {
    try {
      this.hold(await openDescriptor(this.path, 'r'))
    } finally {
      this.reopening = undefined
    }
  }

  private cutShort(offset: number): Error {
    return corrupt(this.path, offset, 'the file ends too soon')
  }
}
