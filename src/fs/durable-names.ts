import { type BigIntStats, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { shared } from '../model/concurrency.js'
import { syncPath } from './descriptors.js'
import { isErrno } from './os-error.js'

const MAX_REMEMBERED = 50_000

/**
 * A name outlives a loss of power only if every directory on the way to it has been synced. That a
 * directory exists proves nothing, since whoever made it may have crashed or still be syncing, so
 * each one's entry is synced the first time that it is met. They have just been walked, so looking at
 * them waits for no disk, and costs less than a trip to the thread pool.
 */
export class DurableNames {
  /** By identity, not path: another thread or process may remove a directory and make it again. */
  private readonly anchored = new Map<string, Promise<void>>()
  /** A table's folder gets thousands of entries at once. */
  private readonly parentSyncs = new Map<string, () => Promise<void>>()

  async sync(path: string): Promise<void> {
    const directory = realpathSync.native(dirname(path))
    await Promise.all([syncDirectory(directory), this.anchor(directory)])
  }

  /** Called when a directory is removed, because its inode may be used again at once. */
  forget(): void {
    this.anchored.clear()
    this.parentSyncs.clear()
  }

  private async anchor(directory: string): Promise<void> {
    const stats = statSync(directory, { bigint: true })
    const identity = `${stats.ino} ${stats.birthtimeNs} ${directory}`
    let anchoring = this.anchored.get(identity)
    if (!anchoring) {
      if (this.anchored.size >= MAX_REMEMBERED) this.forget()
      anchoring = this.syncEntry(directory, stats)
      this.anchored.set(identity, anchoring)
      anchoring.catch(() => this.anchored.delete(identity))
    }
    await anchoring
  }

  private async syncEntry(directory: string, stats: BigIntStats): Promise<void> {
    const parent = dirname(directory)
    if (parent === directory || statSync(parent, { bigint: true }).dev !== stats.dev) return
    const sync = this.parentSyncs.get(parent) ?? shared(() => syncDirectory(parent))
    this.parentSyncs.set(parent, sync)
    const syncing = sync().catch((error: unknown) => {
      // A directory that we may not even read, as /home often is, was not made by a store.
      if (!isErrno(error, 'EACCES', 'EPERM', 'EROFS')) throw error
    })
    await Promise.all([syncing, this.anchor(parent)])
  }
}

async function syncDirectory(directory: string): Promise<void> {
  try {
    await syncPath(directory)
  } catch (error) {
    // Some network filesystems have no such call: they change directories synchronously.
    if (!isErrno(error, 'EINVAL', 'ENOTSUP')) throw error
  }
}
