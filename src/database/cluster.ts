import { Catalog } from '../catalog/catalog.js'
import { Members } from '../catalog/members.js'
import type { ClusterCoordinator } from '../coordination/coordinator.js'
import type { FileSystem } from '../fs/file-system.js'
import { Bystander } from '../master/bystander.js'
import { ClusterMaster } from '../master/cluster-master.js'
import { SerialQueue } from '../model/concurrency.js'
import type { Clock, Random } from '../model/environment.js'
import { hasCode, toError } from '../model/errors.js'
import type { Dial } from '../rpc/channel.js'
import type { Services } from '../rpc/endpoint.js'
import type { Directions, Listener, Logger } from '../rpc/services.js'
import { ClusterServer } from '../server/cluster-server.js'
import type { ServerSettings } from '../server/settings.js'
import { checkFolder } from './folder-check.js'

const REJOIN_PAUSE_MS = 1000

/** All that a cluster's process has of the outside world, so that a simulation can stand in for it. */
export interface World {
  readonly fs: FileSystem
  readonly root: string
  readonly clock: Clock
  readonly random: Random
  readonly log: Logger
  readonly dial: Dial
  /** The listener's URL is the one that others are told. */
  listen(services: Services, storeId: string): Promise<Listener>
  coordinate(storeId: string): ClusterCoordinator
}

/** A running master or region server. */
export interface ClusterNode {
  readonly url: string
  /** Hands its work to others first. */
  close(): Promise<void>
}

/** The first process to find the folder empty makes the store. */
async function storeIdIn({ fs, root, random }: World): Promise<string> {
  await checkFolder(fs, root)
  const created = await Catalog.readOrStart(fs, root, random)
  if (created.isStored) return created.storeId
  // Losing the race is as good as winning it.
  await created.commit({}).catch((error: unknown) => {
    if (!hasCode(error, 'LOCKED')) throw error
  })
  return (await Catalog.read(fs, root))!.storeId
}

interface Role extends Pick<Services, 'regions' | 'member'> {
  master(): ClusterMaster | undefined
}

interface Node {
  readonly storeId: string
  readonly listener: Listener
  readonly coordinator: ClusterCoordinator
  readonly stop: () => Promise<void>
}

/** What masters and region servers have in common. */
async function startNode(world: World, role: Role): Promise<Node> {
  const { fs, root } = world
  const storeId = await storeIdIn(world)
  const coordinator = world.coordinate(storeId)
  const bystander = new Bystander(fs, root, coordinator)
  const members = new Members(fs, root)
  let known = new Map<string, string | undefined>()
  let listing: Promise<void> | undefined
  // While there is no master every client asks every process, and a member's URL never changes.
  const list = async (): Promise<void> => {
    const entry = async (id: string): Promise<[string, string | undefined]> => [
      id,
      known.get(id) ?? (await members.urlOf(id)),
    ]
    known = new Map(await Promise.all((await members.ids()).map(entry)))
  }
  const directions = async (): Promise<Directions> => {
    await (listing ??= list().finally(() => (listing = undefined)))
    const master = role.master()?.isActive ? listener.url : coordinator.leader
    return { storeId, master, members: [...known.values()].filter((url) => url !== undefined) }
  }
  const all: Services = {
    ...role,
    master: async () => (await role.master()?.active()) ?? bystander,
    directions,
  }
  const listener = await world.listen(all, storeId).catch(async (error: unknown) => {
    await coordinator.close()
    throw error
  })
  return {
    storeId,
    listener,
    coordinator,
    stop: () => coordinator.close().finally(() => listener.close()),
  }
}

function reporterTo(log: Logger): (error: unknown) => void {
  return (error) =>
    log.warn({ reason: toError(error).message }, 'Background work failed, and will be tried again')
}

export async function startMaster(world: World): Promise<ClusterNode> {
  let master: ClusterMaster | undefined
  const { storeId, listener, coordinator, stop } = await startNode(world, {
    regions: () => undefined,
    member: () => undefined,
    master: () => master,
  })
  const { url } = listener
  const dial = (address: string): ReturnType<Dial> => world.dial(address, storeId)
  const started = (master = new ClusterMaster({
    ...world,
    url,
    coordinator,
    dial,
    onError: reporterTo(world.log),
  }))
  return { url, close: () => started.close().finally(stop) }
}

export async function startRegionServer(
  world: World,
  settings: ServerSettings,
): Promise<ClusterNode> {
  const { log, clock } = world
  const onError = reporterTo(log)
  let server: ClusterServer | undefined
  let isClosing = false
  const lives = new SerialQueue()
  const { storeId, listener, coordinator, stop } = await startNode(world, {
    regions: () => server?.regions,
    member: (id) => (server?.id === id ? server : undefined),
    master: () => undefined,
  })

  const join = async (): Promise<void> => {
    const life: ClusterServer = new ClusterServer({ ...world, storeId, settings, onError }, () => {
      if (server !== life) return
      server = undefined
      if (isClosing) return
      log.warn({ server: life.id }, 'This server has been fenced, and rejoins as a new one')
      void lives.run(() => life.abort().catch(onError).then(rejoin))
    })
    server = life
    await life.join(listener.url).catch(async (error: unknown) => {
      server = undefined
      await life.abort()
      throw error
    })
    coordinator.announce(life.id)
    log.info({ server: life.id }, 'This server has joined')
  }
  const rejoin = async (): Promise<void> => {
    while (!isClosing && !server) {
      await join().catch((error: unknown) => {
        onError(error)
        return clock.sleep(REJOIN_PAUSE_MS)
      })
    }
  }
  await join().catch((error: unknown) => stop().then(() => Promise.reject(error)))
  const close = (): Promise<void> => {
    isClosing = true
    return lives.run(async () => server?.leave()).finally(stop)
  }
  return { url: listener.url, close }
}
