import { realpath, stat } from 'node:fs/promises'
import { posix, resolve } from 'node:path'
import type { FileSystem } from '../fs/file-system.js'
import { LocalFileSystem } from '../fs/local.js'
import { makeDirectories } from '../fs/make-directories.js'
import { attempt } from '../fs/os-error.js'
import { withStorageErrors } from '../fs/with-storage-errors.js'

/** Where a store is. Two places are one if their `storage` and `key` are the same. */
export interface Place {
  readonly fs: FileSystem
  readonly root: string
  /** A user's own filesystem, or undefined for the local disk. */
  readonly storage: object | undefined
  readonly key: string
  /** Tells a folder from a new one that has taken its name. */
  readonly inode?: bigint
}

/** A folder on the local disk is made if it is missing, since only then does it have one true name. */
export async function findPlace(location: string, own: FileSystem | undefined): Promise<Place> {
  if (own && own.url !== 'file:') {
    const root = location.replace(/\/+$/, '')
    return { fs: withStorageErrors(own), root, storage: own, key: posix.resolve('/', root) }
  }
  const path = resolve(location)
  return attempt('open the store at', path, async () => {
    await makeDirectories(path)
    // The store stays where it is if a link on the way to it is changed.
    const root = await realpath(path)
    const { ino: inode } = await stat(root, { bigint: true })
    return { fs: own ?? new LocalFileSystem(), root, storage: undefined, key: root, inode }
  })
}
