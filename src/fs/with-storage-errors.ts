import type { Wait } from '../model/cursor.js'
import type { FileSystem, ReadableFile, WritableFile } from './file-system.js'
import { attempt, storageError } from './os-error.js'

/** One for each filesystem, because the lock on a store without a folder goes by its identity. */
const wrappers = new WeakMap<FileSystem, FileSystem>()

/** A user's filesystem, with whatever it throws turned into a `StorageError` that names the file. */
export function withStorageErrors(fs: FileSystem): FileSystem {
  const wrapper: FileSystem = wrappers.get(fs) ?? {
    url: fs.url,
    lockFolder: (path) => fs.lockFolder(path),
    create: (path, use) =>
      attempt('create', path, async () => writable(await fs.create(path, use), path)),
    createIfAbsent: (path, bytes) => attempt('create', path, () => fs.createIfAbsent(path, bytes)),
    open: (path) => attempt('open', path, async () => readable(await fs.open(path), path)),
    recoverLog: (path) =>
      attempt('recover', path, async () => readable(await fs.recoverLog(path), path)),
    list: (directory) => attempt('list', directory, () => fs.list(directory)),
    remove: (path) => attempt('remove', path, () => fs.remove(path)),
  }
  wrappers.set(fs, wrapper)
  return wrapper
}

function writable(file: WritableFile, path: string): WritableFile {
  return {
    append: (bytes) => attemptStep('write', path, () => file.append(bytes)),
    sync: () => attempt('sync', path, () => file.sync()),
    close: () => attempt('close', path, () => file.close()),
  }
}

function readable(file: ReadableFile, path: string): ReadableFile {
  return {
    size: file.size,
    read: (target, position) => attemptStep('read', path, () => file.read(target, position)),
    close: () => attempt('close', path, () => file.close()),
  }
}

function attemptStep(action: string, path: string, step: () => Wait): Wait {
  try {
    const wait = step()
    return wait && attempt(action, path, () => wait)
  } catch (error) {
    throw storageError(action, path, error)
  }
}
