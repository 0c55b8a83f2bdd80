import { randomUUID } from 'node:crypto'
import { type Dirent, writeFile } from 'node:fs'
import { link, lstat, readdir, rm, stat, unlink } from 'node:fs/promises'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import pLimit from 'p-limit'
import { close, fdatasync, openDescriptor, syncPath, withRoom } from './descriptors.js'
import { DurableNames } from './durable-names.js'
import type {
  DirectoryEntry,
  FileSystem,
  FileUse,
  ReadableFile,
  WritableFile,
} from './file-system.js'
import { LocalReader } from './local-reader.js'
import { LocalLogWriter, LocalTableWriter } from './local-writer.js'
import { makeDirectories } from './make-directories.js'
import { attempt, isErrno } from './os-error.js'
import { ReadPace } from './read-pace.js'

const DRAFT_PREFIX = '.windrow-draft-'
/** Removing a draft that is still in use only fails its `createIfAbsent`. */
const DRAFT_STALE_AFTER_MS = 10 * 60_000

/** Each publication holds descriptors, and a new table may bring thousands at once. */
const inTurn = pLimit(16)

/** Files in an ordinary POSIX folder. Paths are the operating system's. */
export class LocalFileSystem implements FileSystem {
  /** A worker thread could not run what a subclass overrides. */
  readonly url: string | undefined = this.constructor === LocalFileSystem ? 'file:' : undefined
  private readonly names = new DurableNames()
  private readonly pace = new ReadPace()
  /** One that has only read changes nothing, not even to remove stale drafts. */
  private hasPublished = false

  lockFolder(path: string): string | undefined {
    return `${path}/coordination`
  }

  async create(path: string, use: FileUse): Promise<WritableFile> {
    const fd = await attempt('create', path, () => createExclusive(path))
    const Writer = use === 'log' ? LocalLogWriter : LocalTableWriter
    return new Writer(path, fd, this.names)
  }

  createIfAbsent(path: string, contents: Uint8Array): Promise<boolean> {
    this.hasPublished = true
    return inTurn(attempt<boolean>, 'create', path, async () => {
      // Looking first lets a caller learn that it lost even when the disk is full.
      const won = !(await ifPresent(lstat(path))) && (await publish(path, contents))
      if (!won) await syncPath(path)
      await this.names.sync(path)
      return won
    })
  }

  open(path: string): Promise<ReadableFile> {
    return attempt('open', path, () => LocalReader.open(path, this.pace))
  }

  async recoverLog(path: string): Promise<ReadableFile> {
    // The size is taken first, so the sync covers it even if a fenced writer is still appending.
    const log = await this.open(path)
    try {
      await attempt('sync', path, () => syncPath(path).then(() => this.names.sync(path)))
      return log
    } catch (error) {
      await log.close()
      throw error
    }
  }

  list(directory: string): Promise<DirectoryEntry[]> {
    return attempt('list', directory, async () => {
      const entries: DirectoryEntry[] = []
      for (const entry of await publishedEntries(directory, this.hasPublished)) {
        const path = `${directory}/${entry.name}`
        if (entry.isDirectory() && (await isEmpty(path, this.hasPublished))) continue
        const target = entry.isSymbolicLink() ? await ifPresent(stat(path)) : entry
        entries.push({ name: entry.name, isDirectory: target?.isDirectory() ?? false })
      }
      return entries
    })
  }

  remove(path: string): Promise<void> {
    return attempt('remove', path, async () => {
      if (!(await ifPresent(lstat(path)))?.isDirectory()) return ifPresent(unlink(path))
      await rm(path, { recursive: true, force: true }).finally(() => this.names.forget())
    })
  }
}

async function createExclusive(path: string): Promise<number> {
  const fd = await ifPresent(openDescriptor(path, 'wx+'))
  if (fd !== undefined) return fd
  await makeDirectories(dirname(path))
  return openDescriptor(path, 'wx+')
}

/** A hard link gives a complete, synced draft its name in one step, and never replaces a file. */
async function publish(path: string, contents: Uint8Array): Promise<boolean> {
  const draft = `${dirname(path)}/${DRAFT_PREFIX}${randomUUID()}`
  const fd = await createExclusive(draft)
  try {
    try {
      await promisify(writeFile)(fd, contents)
      await fdatasync(fd)
    } finally {
      await close(fd)
    }
    return await linkIfAbsent(draft, path)
  } finally {
    await discard(draft)
  }
}

async function linkIfAbsent(draft: string, path: string): Promise<boolean> {
  try {
    await link(draft, path)
    return true
  } catch (error) {
    if (!isErrno(error, 'EEXIST')) throw error
    // NFS repeats a call whose reply was lost, and then finds the link that it has just made.
    return (await lstat(draft)).nlink > 1
  }
}

/** A draft that cannot be removed now stays hidden, and a later listing tries again. */
function discard(draft: string): Promise<void> {
  return unlink(draft).catch(() => undefined)
}

/** Leaves out drafts, and may remove those that a crash left behind. */
async function publishedEntries(directory: string, tidies: boolean): Promise<Dirent[]> {
  const entries = await ifPresent(withRoom(() => readdir(directory, { withFileTypes: true })))
  const published: Dirent[] = []
  for (const entry of entries ?? []) {
    if (!entry.name.startsWith(DRAFT_PREFIX)) published.push(entry)
    else if (tidies) await discardIfStale(`${directory}/${entry.name}`)
  }
  return published
}

async function discardIfStale(draft: string): Promise<void> {
  const stats = await ifPresent(lstat(draft))
  if (stats && Date.now() - stats.mtimeMs > DRAFT_STALE_AFTER_MS) await discard(draft)
}

async function isEmpty(directory: string, tidies: boolean): Promise<boolean> {
  try {
    const entries = await publishedEntries(directory, tidies)
    if (entries.some((entry) => !entry.isDirectory())) return false
    for (const { name } of entries)
      if (!(await isEmpty(`${directory}/${name}`, tidies))) return false
    return true
  } catch (error) {
    if (isErrno(error, 'EACCES', 'EPERM')) return false
    throw error
  }
}

async function ifPresent<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call
  } catch (error) {
    if (isErrno(error, 'ENOENT')) return undefined
    throw error
  }
}
