import { show } from '../model/check.js'
import { SerialQueue } from '../model/concurrency.js'
import { systemClock } from '../model/environment.js'
import { invalid, StateError } from '../model/errors.js'
import type { Connection, Listener } from '../rpc/services.js'
import { SETTING_NAMES } from '../server/settings.js'
import { type EmbeddedStore, startEmbedded } from './embedded.js'
import type { Environment, OpenOptions } from './options.js'
import type { Place } from './place.js'
import { SharedListeners } from './shared-listeners.js'
import { VERSION } from './version.js'

/*
 * Hot reload and bundlers load this module many times, so the open stores are listed on the global
 * object. Each copy has its own client, and calls the store through the service contracts. Every
 * version must keep this symbol, and the `storage`, `key` and `version` of what it lists.
 */
const REGISTRY = Symbol.for('windrow.stores')

function openStores(): Set<SharedStore> {
  return ((globalThis as { [REGISTRY]?: Set<SharedStore> })[REGISTRY] ??= new Set())
}

/** A handle on the store at `place`, which is started unless this process has it open. */
export function openShared(
  place: Place,
  options: OpenOptions,
  environment: Environment,
): Promise<Connection> {
  const stores = openStores()
  let store = [...stores].find(({ storage, key }) => storage === place.storage && key === place.key)
  if (!store) stores.add((store = new SharedStore(place.storage, place.key)))
  if (store.version !== VERSION) {
    throw new StateError(
      'LOCKED',
      `The store at ${place.root} is open in this process in Windrow ${store.version}, and this is Windrow ${VERSION}. ` +
        'Install one version (`npm ls windrow` lists them), and restart.',
    )
  }
  return store.open(place, { options, environment })
}

interface Opener {
  readonly options: OpenOptions
  readonly environment: Environment
}

interface Running {
  readonly place: Place
  readonly store: EmbeddedStore
  readonly listeners: SharedListeners
  readonly environment: Environment
}

/** Runs a store while it has handles. */
class SharedStore {
  readonly version: string = VERSION
  /** Opens and closes take turns, so none sees a store that is starting or stopping. */
  private readonly turns = new SerialQueue()
  private readonly openers = new Set<Opener>()
  private running: Running | undefined

  constructor(
    readonly storage: object | undefined,
    readonly key: string,
  ) {}

  open(place: Place, opener: Opener): Promise<Connection> {
    const deadline = systemClock.monotonic() + opener.environment.lockWaitMs
    return this.inTurn(async () => {
      if (this.running) checkAgreement(this.running, place, opener.options)
      this.openers.add(opener)
      try {
        this.running ??= await this.start(place, opener.environment, deadline)
      } catch (error) {
        this.openers.delete(opener)
        throw error
      }
      return this.handleOn(this.running, opener)
    })
  }

  private async start(place: Place, environment: Environment, deadline: number): Promise<Running> {
    const store = await startEmbedded(place.fs, place.root, {
      ...environment,
      lockWaitMs: deadline - systemClock.monotonic(),
      onError: (error) => this.report(error, environment),
    })
    return { place, store, listeners: new SharedListeners(store), environment }
  }

  private handleOn({ store, listeners }: Running, opener: Opener): Connection {
    const own: Listener[] = []
    return {
      ...store,
      async listen(options) {
        const listener = await listeners.listen(options, opener)
        own.push(listener)
        return listener
      },
      close: () =>
        this.inTurn(async () => {
          try {
            await Promise.all(own.map((listener) => listener.close()))
            // The other handles may never be closed, and this one's caller may now end the process.
            if (this.openers.size > 1) return await store.flushUnlogged()
            this.running = undefined
            await store.close()
          } finally {
            this.openers.delete(opener)
          }
        }),
    }
  }

  /** Tells each `onError` once. Without any, one opener's default stands for all. */
  private report(error: unknown, first: Environment): void {
    const openers = [...this.openers]
    const handlers = new Map(openers.map((each) => [each.options.onError, each.environment]))
    if (handlers.size > 1) handlers.delete(undefined)
    for (const { onError } of handlers.size > 0 ? handlers.values() : [first]) onError(error)
  }

  private inTurn<T>(task: () => Promise<T>): Promise<T> {
    return this.turns.run(task).finally(() => {
      if (!this.running && this.turns.size === 0) openStores().delete(this)
    })
  }
}

/** An option that is left out takes the store as it is. */
function checkAgreement(running: Running, { root, inode }: Place, options: OpenOptions): void {
  if (inode !== running.place.inode) {
    throw new StateError(
      'LOCKED',
      `The folder ${root} was removed or replaced while this process had it open. Close its handles or restart.`,
    )
  }
  const { settings, clock, random } = running.environment
  const current = { ...settings, clock, random }
  for (const name of [...SETTING_NAMES, 'clock', 'random'] as const) {
    if ((options[name] ?? current[name]) === current[name]) continue
    throw invalid(
      `The store at ${root} is open in this process with ${name} ${show(current[name])}, not ${show(options[name])}. ` +
        'To change that, close its handles or restart.',
    )
  }
}
