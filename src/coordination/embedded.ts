import type { FileSystem } from '../fs/file-system.js'
import { StateError } from '../model/errors.js'
import type { Coordinator } from './coordinator.js'
import type { KeyValueStore } from './key-value-store.js'
import { openMemoryStore } from './memory-store.js'

const SERVERS = 'servers/'
const REGIONS = 'regions/'

/**
 * Takes the lead of the store at `path`, or fails with `LOCKED` if it is open already. It starts
 * with no servers and no assignments, and does not keep the process alive.
 */
export async function openCoordinator(fs: FileSystem, path: string): Promise<Coordinator> {
  const folder = fs.lockFolder(path)
  if (folder === undefined) return new EmbeddedCoordinator(openMemoryStore(fs, path))
  const { LevelStore } = await import('./level-store.js')
  return new EmbeddedCoordinator(await LevelStore.open(path, folder))
}

class EmbeddedCoordinator implements Coordinator {
  private lastCall: Promise<unknown> = Promise.resolve()
  private closing: Promise<void> | undefined

  constructor(private readonly store: KeyValueStore) {}

  registerServer(serverId: string): Promise<void> {
    return this.inOrder(() => this.store.write([[SERVERS + serverId, '']]))
  }

  async liveServers(): Promise<string[]> {
    const entries = await this.inOrder(() => this.store.entries(SERVERS))
    return entries.map(([key]) => key.slice(SERVERS.length))
  }

  assign(changes: ReadonlyMap<number, string | undefined>): Promise<void> {
    const writes = Array.from(changes, ([region, server]) => [REGIONS + region, server] as const)
    return this.inOrder(() => this.store.write(writes))
  }

  async assignments(): Promise<Map<number, string>> {
    const entries = await this.inOrder(() => this.store.entries(REGIONS))
    return new Map(entries.map(([key, server]) => [Number(key.slice(REGIONS.length)), server]))
  }

  close(): Promise<void> {
    return (this.closing ??= this.inOrder(() => this.store.close()))
  }

  /** `level` runs calls on a pool of threads, where a later one could overtake an earlier one. */
  private inOrder<T>(call: () => Promise<T>): Promise<T> {
    if (this.closing) return Promise.reject(new StateError('CLOSED', 'The store is closed'))
    const result = this.lastCall.then(call)
    this.lastCall = result.catch(() => undefined)
    return result
  }
}
