import { lstat, readdir, realpath, rm, stat } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { Level } from 'level'
import { makeDirectories } from '../fs/make-directories.js'
import { storageError } from '../fs/os-error.js'
import { hasCode, StateError, StorageError, toError } from '../model/errors.js'
import { claimFolder, type Release } from './folder-claim.js'
import { forgetHolder, lockedError, recordHolder } from './holder.js'
import type { Change, KeyValueStore } from './key-value-store.js'

const LOCK_FILE = 'LOCK'

/**
 * State in `level`, whose lock keeps out other processes, also those in other containers. Nothing
 * is synced, since nothing is wanted after this process ends.
 */
export class LevelStore implements KeyValueStore {
  private db!: Level
  /** What `close` undoes, last first. */
  private readonly held: Release[] = []

  private constructor(
    private readonly storePath: string,
    private folder: string,
  ) {}

  static async open(storePath: string, folder: string): Promise<LevelStore> {
    const store = new LevelStore(resolve(storePath), folder)
    try {
      await store.acquire()
      return store
    } catch (error) {
      await store.close().catch(() => undefined)
      throw levelError('open the store at', store.storePath, error)
    }
  }

  async write(changes: readonly Change[]): Promise<void> {
    const operations = changes.map(([key, value]) =>
      value === undefined ? { type: 'del' as const, key } : { type: 'put' as const, key, value },
    )
    await this.attempt('write', this.db.batch(operations))
  }

  entries(prefix: string): Promise<[string, string][]> {
    return this.attempt('read', this.db.iterator({ gte: prefix, lt: `${prefix}\u{10ffff}` }).all())
  }

  async close(): Promise<void> {
    const release = this.held.pop()
    if (release) await this.attempt('close', release()).finally(() => this.close())
  }

  private async acquire(): Promise<void> {
    // A claim on the store's own folder still stands if the lock folder is wiped under a holder.
    if (dirname(resolve(this.folder)) === this.storePath) {
      await this.claim(dirname(this.folder))
      const stats = await stat(this.folder).catch(() => undefined)
      if (!stats?.isDirectory()) await rm(this.folder, { force: true })
    }
    await this.claim(this.folder)
    // LevelDB goes on using the name, which must outlast a chdir.
    const folder = (this.folder = await realpath(this.folder))
    this.db = await this.openEmpty().catch(async (error: unknown) => {
      if (error instanceof StateError) throw error
      await wipe(folder)
      return this.openEmpty()
    })
    this.held.push(() => this.db.close())
    this.held.push(() => forgetHolder(folder))
    await recordHolder(folder)
  }

  private async claim(folder: string): Promise<void> {
    await makeDirectories(folder)
    if (!(await stat(folder)).isDirectory()) throw new Error(`${folder} is a file, not a folder`)
    const release = await claimFolder(folder)
    if (!release) throw await lockedError(this.storePath, this.folder)
    this.held.push(release)
  }

  private async openEmpty(): Promise<Level> {
    const db = new Level(this.folder)
    try {
      await db.open()
      await db.clear()
      // LevelDB does not verify blocks, and damage that disorders keys defeats their deletion.
      if ((await db.keys({ limit: 1 }).all()).length > 0) throw new Error('old entries remain')
      return db
    } catch (error) {
      await db.close()
      throw isHeldElsewhere(error) ? await lockedError(this.storePath, this.folder) : error
    }
  }

  private attempt<T>(action: string, call: Promise<T>): Promise<T> {
    return call.catch((error: unknown) => {
      throw levelError(action, this.folder, error)
    })
  }
}

/** Spares the lock file: with a new one in its place, a second process could lock that. */
async function wipe(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = `${folder}/${name}`
    if (name === LOCK_FILE && (await lstat(path)).isFile()) continue
    await rm(path, { recursive: true, force: true })
  }
}

/** `level` wraps whatever stops it from opening. */
function causeOf(thrown: unknown): Error {
  const error = toError(thrown)
  return hasCode(error, 'LEVEL_DATABASE_NOT_OPEN') ? toError(error.cause ?? error) : error
}

// LevelDB passes on only the text of an errno.
const DISK_FULL = /: (No space left on device|Dis[ck] quota exceeded|Quota exceeded)$/
const CANNOT_LOCK = /: (No locks available|Function not implemented|.*not supported)$/

function isHeldElsewhere(thrown: unknown): boolean {
  const cause = causeOf(thrown)
  return hasCode(cause, 'LEVEL_LOCKED') && !CANNOT_LOCK.test(cause.message)
}

function levelError(action: string, path: string, thrown: unknown): Error {
  const cause = causeOf(thrown)
  return DISK_FULL.test(cause.message)
    ? new StorageError('DISK_FULL', `Cannot ${action} ${path}: ${cause.message}`, { cause })
    : storageError(action, path, cause)
}
