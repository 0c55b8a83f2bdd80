import type { FileSystem } from '../fs/file-system.js'
import { SerialQueue } from '../model/concurrency.js'
import { systemClock } from '../model/environment.js'
import { hasCode, StateError } from '../model/errors.js'
import type { Assignments, Coordinator } from './coordinator.js'
import type { KeyValueStore } from './key-value-store.js'
import { openMemoryStore } from './memory-store.js'

const REGIONS = 'regions/'
const LOCK_POLL_MS = 25

/**
 * Takes the lead of the store at `path`, or fails with `LOCKED` if it is open already. It waits up to
 * `waitMs` for another process to let go. It starts with no assignments, and does not keep the
 * process alive.
 */
export async function openCoordinator(
  fs: FileSystem,
  path: string,
  waitMs = 0,
): Promise<Coordinator> {
  const folder = fs.lockFolder(path)
  if (folder === undefined) return new EmbeddedCoordinator(openMemoryStore(fs, path))
  const { LevelStore } = await import('./level-store.js')
  const deadline = systemClock.monotonic() + waitMs
  for (;;) {
    try {
      return new EmbeddedCoordinator(await LevelStore.open(path, folder))
    } catch (error) {
      if (!hasCode(error, 'LOCKED') || systemClock.monotonic() >= deadline) throw error
      await systemClock.sleep(LOCK_POLL_MS)
    }
  }
}

class EmbeddedCoordinator implements Coordinator {
  private readonly calls = new SerialQueue()
  private published: Assignments = new Map()
  private closing: Promise<void> | undefined

  constructor(private readonly store: KeyValueStore) {}

  publish(assignments: Assignments): Promise<void> {
    const { published } = this
    this.published = assignments
    const changed = [...new Set([...published.keys(), ...assignments.keys()])].filter(
      (id) => published.get(id) !== assignments.get(id),
    )
    return this.inOrder(() =>
      this.store.write(changed.map((id) => [REGIONS + id, assignments.get(id)])),
    )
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
    return this.calls.run(call)
  }
}
