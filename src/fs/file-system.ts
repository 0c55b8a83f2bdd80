import type { Wait } from '../model/cursor.js'

/**
 * Where a store keeps its files. It asks only for what a POSIX folder, HDFS and S3 all give: files
 * are written once, front to back, and are never renamed, overwritten or reopened for writing.
 *
 * Paths are separated by `/`. Directories come into being with their first file, and an empty one
 * is the same as none. Reads and listings are fresh: they show every call that has finished.
 * Failures are `StorageError`s; any other error is reported to users as an `IO_ERROR`.
 */
export interface FileSystem {
  /**
   * Names a built-in back end that a worker thread can open for itself. Without it, flushes and
   * compactions run on the main thread, in slices.
   */
  readonly url?: string | undefined

  /**
   * The folder on this machine that holds the lock which keeps other processes out of the store at
   * `path`, or undefined if no other process can reach this storage.
   */
  lockFolder(path: string): string | undefined

  /** Starts a new file; it is an error if one exists. */
  create(path: string, use: FileUse): Promise<WritableFile>

  /**
   * Publishes a whole file durably, unless the name is taken: then it returns false, once the file
   * that has the name is durable. Nobody ever sees part of the contents. Of many callers, in any
   * process, exactly one wins: every commit, claim and fence stands on this. If it throws, the
   * file may or may not exist.
   */
  createIfAbsent(path: string, contents: Uint8Array): Promise<boolean>

  /** Fails with `FILE_NOT_FOUND` if there is no such file. */
  open(path: string): Promise<ReadableFile>

  /**
   * Takes over a log whose writer is gone or fenced, and opens it. All that it then holds is
   * durable, and its size is its real end, whatever a listing says.
   */
  recoverLog(path: string): Promise<ReadableFile>

  /** The entries directly in a directory, in any order; none if it does not exist. */
  list(directory: string): Promise<DirectoryEntry[]>

  /** Removes a file, or a directory with all in it, if it exists. A crash may undo that. */
  remove(path: string): Promise<void>
}

/**
 * A `log` is synced often and read after a crash, and may then, or even after `close`, end
 * in zeros that were never appended. A `table` is synced once, when it is complete, and read only after it is closed.
 */
export type FileUse = 'log' | 'table'

export interface DirectoryEntry {
  name: string
  isDirectory: boolean
}

/** One call at a time: each waits for the one before. After a failure, only `close` is called. */
export interface WritableFile {
  /** Once done, the bytes outlive this process, and the caller may reuse the buffer. */
  append(bytes: Uint8Array): Wait
  /** Once done, the file's name and all appended so far outlive a loss of power. */
  sync(): Promise<void>
  close(): Promise<void>
}

export interface ReadableFile {
  readonly size: number
  /**
   * Fills `target` from `position`; the range lies within `size`. Returns no promise if the bytes
   * were at hand. Any number of reads may be under way.
   */
  read(target: Uint8Array, position: number): Wait
  /** Reads that are under way still finish. */
  close(): Promise<void>
}

export async function readWholeFile(fs: FileSystem, path: string): Promise<Buffer> {
  const file = await fs.open(path)
  try {
    const contents = Buffer.allocUnsafeSlow(file.size)
    await file.read(contents, 0)
    return contents
  } finally {
    await file.close()
  }
}
