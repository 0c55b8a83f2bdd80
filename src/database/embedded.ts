import { Catalog } from '../catalog/catalog.js'
import { Members } from '../catalog/members.js'
import { openCoordinator } from '../coordination/embedded.js'
import type { FileSystem } from '../fs/file-system.js'
import { Master } from '../master/master.js'
import { soleRoster } from '../master/roster.js'
import { randomId } from '../model/environment.js'
import type { Connection, Listener, ListenOptions } from '../rpc/services.js'
import { takeFromCluster } from './cluster-check.js'
import { EmbeddedServer } from './embedded-server.js'
import { checkFolder } from './folder-check.js'
import type { Environment } from './options.js'

export interface EmbeddedStore extends Connection {
  /** Flushes the writes that were acknowledged without waiting for the log. */
  flushUnlogged(): Promise<void>
}

/** Starts a master and one region server in this process, and connects to them directly. */
export async function startEmbedded(
  fs: FileSystem,
  root: string,
  environment: Environment,
): Promise<EmbeddedStore> {
  await checkFolder(fs, root)
  const coordinator = await openCoordinator(fs, root, environment.lockWaitMs)
  let stopServices = async (): Promise<void> => {}
  const stop = (): Promise<void> => stopServices().finally(() => coordinator.close())
  try {
    const catalog = await Catalog.readOrStart(fs, root, environment.random)
    await takeFromCluster(catalog, new Members(fs, root), root, environment.clock)
    const { storeId } = catalog
    const id = randomId(environment.random)
    const roster = soleRoster(id, () => server)
    const master: Master = new Master({ ...environment, fs, root, catalog, coordinator, roster })
    const server = new EmbeddedServer({
      ...environment,
      id,
      fs,
      root,
      storeId,
      master,
      lease: undefined,
    })
    const listeners: Listener[] = []
    stopServices = async () => {
      await Promise.all(listeners.map((listener) => listener.close()))
      await master.close()
      await server.close()
    }
    await master.start()

    const listen = async (options: ListenOptions): Promise<Listener> => {
      const { listenOnSocket } = await import('../rpc/listener.js')
      const services = {
        regions: () => server,
        master: async () => master,
        member: () => undefined,
        directions: async () => ({ storeId, master: undefined, members: [] }),
      }
      const listener = await listenOnSocket(services, { fs, root, storeId }, options)
      listeners.push(listener)
      return listener
    }
    const flushUnlogged = (): Promise<void> => server.flushUnlogged()
    return { master, server: () => server, remote: undefined, listen, flushUnlogged, close: stop }
  } catch (error) {
    await stop().catch(() => {})
    throw error
  }
}
