import { Database } from '../client/database.js'
import { MemoryFileSystem } from '../fs/memory.js'
import { checkString, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { startEmbedded } from './embedded.js'
import { checkOpenOptions, type ConnectOptions, type OpenOptions } from './options.js'
import { findPlace } from './place.js'
import { openShared } from './shared-store.js'

const IN_MEMORY = 'memory:'
const SERVED = /^wss?:\/\//i

/**
 * Opens the store in a folder, and makes it if the folder is empty or missing. Opening it again in
 * this process gives another handle on the same store, which closes with its last handle.
 *
 * `'memory:'` gives a new store that lasts until it is closed. A `ws://` or `wss://` URL, or
 * several, connects to a server or to a cluster.
 *
 * Each kind ignores the options that are only for the other.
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
  if (location === '') throw invalid("The store's location must not be empty")
  if (!options.fs) {
    if (location === IN_MEMORY)
      return new Database(await startEmbedded(new MemoryFileSystem(), '/windrow', environment))
    checkPath(location as string)
  }
  const place = await findPlace(location as string, options.fs)
  return new Database(await openShared(place, options, environment))
}

function checkPath(location: string): void {
  // A mistyped URL must not become a folder.
  // It is not shown whole, since it may hold a password.
  if (/^(memory:|:memory:|[a-z][a-z\d+.-]*:\/\/)/i.test(location)) {
    throw invalid(
      `Cannot open ${show(location.replace(/\/\/.*/s, '//...'))}: give the path of a folder, a ws:// URL, or '${IN_MEMORY}'`,
    )
  }
}
