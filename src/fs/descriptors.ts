import fs from 'node:fs'
import { promisify } from 'node:util'
import { isErrno } from './os-error.js'

// Plain descriptors rather than FileHandles, which cost more per call and cannot open synchronously.
// On macOS libuv turns both kinds of sync into F_FULLFSYNC, which also empties the drive's cache.
export const fdatasync = promisify(fs.fdatasync)
export const fsync = promisify(fs.fsync)
export const fstat = promisify(fs.fstat)
export const ftruncate = promisify(fs.ftruncate)
export const read = promisify(fs.read)
export const write = promisify(fs.write)
export const close = promisify(fs.close)
const open = promisify(fs.open)

/** A file that holds a descriptor and can open another when it is next read. */
export interface DescriptorHolder {
  recentlyUsed: boolean
  /** Closes the descriptor, unless a read is using it. */
  releaseIfIdle(): boolean
}

const MAX_HELD = 512
const MIN_HELD = 8

/** Bounds the descriptors that readers hold, closing those not used lately (the clock algorithm). */
class DescriptorPool {
  private readonly holders = new Set<DescriptorHolder>()
  private limit = MAX_HELD
  /** How often it has given some back. */
  reliefCount = 0

  add(holder: DescriptorHolder): void {
    this.trimTo(this.limit - 1)
    this.holders.add(holder)
  }

  delete(holder: DescriptorHolder): void {
    this.holders.delete(holder)
  }

  /**
   * If `error` says that descriptors ran out, gives half of ours back for good. Calls that
   * were under way together fail together, so one that began before the last relief only tries again.
   */
  relieve(error: unknown, reliefsBefore = this.reliefCount): boolean {
    if (!isErrno(error, 'EMFILE', 'ENFILE')) return false
    if (this.reliefCount > reliefsBefore) return true
    const held = this.holders.size
    this.limit = Math.max(MIN_HELD, held >> 1)
    this.trimTo(held >> 1)
    if (this.holders.size === held) return false
    this.reliefCount++
    return true
  }

  private trimTo(count: number): void {
    let visitsLeft = 2 * this.holders.size
    for (const holder of this.holders) {
      if (this.holders.size <= count || visitsLeft-- === 0) return
      this.holders.delete(holder)
      if (holder.recentlyUsed || !holder.releaseIfIdle()) this.holders.add(holder)
      holder.recentlyUsed = false
    }
  }
}

/** The limit on descriptors is the process's, so all stores in a thread share one pool. */
export const descriptorPool = new DescriptorPool()

/** Runs a call that needs a descriptor, making room if there is none. */
export async function withRoom<T>(call: () => Promise<T>): Promise<T> {
  for (;;) {
    const { reliefCount } = descriptorPool
    try {
      return await call()
    } catch (error) {
      if (!descriptorPool.relieve(error, reliefCount)) throw error
    }
  }
}

export function openDescriptor(path: string, flags: string | number): Promise<number> {
  return withRoom(() => open(path, flags))
}

export async function syncPath(path: string): Promise<void> {
  const fd = await openDescriptor(path, 'r')
  try {
    await fsync(fd)
  } finally {
    fs.closeSync(fd)
  }
}
