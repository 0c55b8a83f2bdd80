import { invalid } from '../model/errors.js'
import type { FileSystem } from './file-system.js'
import { LocalFileSystem } from './local.js'

let local: LocalFileSystem | undefined

/** Opens the back end that a `FileSystem.url` names. All jobs in a thread share it. */
export function fileSystemAt(url: string): FileSystem {
  if (url === 'file:') return (local ??= new LocalFileSystem())
  throw invalid(`No built-in filesystem has the URL ${JSON.stringify(url)}`)
}
