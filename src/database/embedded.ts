import { Catalog } from '../catalog/catalog.js'
import { openCoordinator } from '../coordination/embedded.js'
import type { FileSystem } from '../fs/file-system.js'
import { Master } from '../master/master.js'
import type { Connection } from '../rpc/services.js'
import { RegionServer } from '../server/region-server.js'
import { checkFolder } from './folder-check.js'
import type { Environment } from './options.js'

/** Starts a master and one region server in this process, and connects to them directly. */
export async function startEmbedded(
  fs: FileSystem,
  root: string,
  environment: Environment,
): Promise<Connection> {
  await checkFolder(fs, root)
  const coordinator = await openCoordinator(fs, root)
  let stopServices = async (): Promise<void> => {}
  const stop = (): Promise<void> => stopServices().finally(() => coordinator.close())
  try {
    const catalog = await Catalog.open(fs, root, environment.random)
    const master: Master = new Master({
      ...environment,
      fs,
      root,
      catalog,
      coordinator,
      connect: () => server,
    })
    const server = new RegionServer({ ...environment, fs, root, storeId: catalog.storeId, master })
    stopServices = () => master.close().then(() => server.close())
    await coordinator.registerServer(server.id)
    await master.start()
    let closing: Promise<void> | undefined
    return { master, server: () => server, close: () => (closing ??= stop()) }
  } catch (error) {
    await stop().catch(() => {})
    throw error
  }
}
