import { resolve } from 'node:path'
import { Database } from '../client/database.js'
import type { FileSystem } from '../fs/file-system.js'
import { LocalFileSystem } from '../fs/local.js'
import { MemoryFileSystem } from '../fs/memory.js'
import { withStorageErrors } from '../fs/with-storage-errors.js'
import { checkString, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { startEmbedded } from './embedded.js'
import { checkOpenOptions, type ConnectOptions, type OpenOptions } from './options.js'

const IN_MEMORY = 'memory:'
const SERVED = /^wss?:\/\//i

/**
 * Opens the store in a folder, and makes it if the folder is empty or missing. `'memory:'` gives a
 * new store that lasts until it is closed. A `ws://` or `wss://` URL, or several, connects to a
 * server or to a cluster. Each kind ignores the options that are only for the other.
 */
export async function open(
  location: string | readonly string[],
  options: OpenOptions & ConnectOptions = {},
): Promise<Database> {
  const environment = checkOpenOptions(options)
  if (Array.isArray(location) || SERVED.test(checkString("The store's location", location))) {
    const { connect } = await import('./remote.js')
    return new Database(await connect([location].flat(), options))
  }
  const [fs, root] = storageAt(location as string, options.fs)
  return new Database(await startEmbedded(fs, root, environment))
}

function storageAt(location: string, own: FileSystem | undefined): [FileSystem, string] {
  if (location === '') throw invalid("The store's location must not be empty")
  if (own) return [withStorageErrors(own), location.replace(/\/+$/, '')]
  if (location === IN_MEMORY) return [new MemoryFileSystem(), '/windrow']
  // A mistyped URL must not become a folder.
  // It is not shown whole, since it may hold a password.
  if (/^(memory:|:memory:|[a-z][a-z\d+.-]*:\/\/)/i.test(location)) {
    throw invalid(
      `Cannot open ${show(location.replace(/\/\/.*/s, '//...'))}: give the path of a folder, a ws:// URL, or '${IN_MEMORY}'`,
    )
  }
  return [new LocalFileSystem(), resolve(location)]
}
