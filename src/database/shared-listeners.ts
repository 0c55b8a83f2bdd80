import { isDeepStrictEqual } from 'node:util'
import { SerialQueue } from '../model/concurrency.js'
import type { Connection, Listener, ListenOptions } from '../rpc/services.js'

interface Listening {
  readonly options: ListenOptions
  readonly listener: Listener
  readonly owners: Set<object>
}

/**
 * Handles that listen with the same options share the port until the last of them stops, since a
 * module that is reloaded calls `listen` again while its old self still holds it.
 */
export class SharedListeners {
  private readonly all = new Set<Listening>()
  private readonly turns = new SerialQueue()

  constructor(private readonly store: Connection) {}

  listen(given: ListenOptions, owner: object): Promise<Listener> {
    const options = { ...given, log: undefined }
    const fits = (each: Listening): boolean =>
      options.port !== 0 && !each.owners.has(owner) && isDeepStrictEqual(each.options, options)
    return this.turns.run(async () => {
      const listening = [...this.all].find(fits) ?? {
        options,
        listener: await this.store.listen(given),
        owners: new Set(),
      }
      this.all.add(listening)
      listening.owners.add(owner)
      let closing: Promise<void> | undefined
      const close = (): Promise<void> => (closing ??= this.leave(listening, owner))
      return { url: listening.listener.url, close }
    })
  }

  private async leave(listening: Listening, owner: object): Promise<void> {
    listening.owners.delete(owner)
    if (listening.owners.size > 0) return
    this.all.delete(listening)
    await listening.listener.close()
  }
}
