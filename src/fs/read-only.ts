import { assert } from '../model/errors.js'
import type { FileSystem } from './file-system.js'

function refuse(): never {
  assert(false, 'nothing is written through a read-only filesystem')
}

/** A view that changes nothing, and reads a log without taking it from its writer. */
export function readOnly(fs: FileSystem): FileSystem {
  return {
    lockFolder: () => undefined,
    open: (path) => fs.open(path),
    recoverLog: (path) => fs.open(path),
    list: (directory) => fs.list(directory),
    create: refuse,
    createIfAbsent: refuse,
    remove: refuse,
  }
}
