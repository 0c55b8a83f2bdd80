import { connect } from 'node:net'
import type { Catalog } from '../catalog/catalog.js'
import { FENCE_WAIT_MS, type Members } from '../catalog/members.js'
import type { Clock } from '../model/environment.js'
import { StateError } from '../model/errors.js'

const PROBE_MS = 2000

function isListening(url: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(url)
  return new Promise((resolve) => {
    const socket = connect({
      host: hostname.replace(/^\[(.*)\]$/, '$1'),
      port: Number(port || (protocol === 'wss:' ? 443 : 80)),
      signal: AbortSignal.timeout(PROBE_MS),
    })
    socket.on('error', () => resolve(false))
    socket.on('connect', () => {
      socket.destroy()
      resolve(true)
    })
  })
}

/**
 * Takes the catalog for a process that holds the folder's lock. A cluster whose servers still run
 * is left in peace. One that only seems dead is fenced, so that nothing rests on the guess.
 */
export async function takeFromCluster(
  catalog: Catalog,
  members: Members,
  root: string,
  clock: Clock,
): Promise<void> {
  const serverUrls = await Promise.all((await members.ids()).map((id) => members.urlOf(id)))
  const urls = serverUrls.filter((url) => url !== undefined)
  const live = await Promise.all(urls.map(isListening))
  const url = urls[live.indexOf(true)]
  if (url !== undefined) {
    throw new StateError(
      'LOCKED',
      `The store at ${root} is in use by a cluster. Connect to ${url}, or stop the cluster first.`,
    )
  }
  await catalog.takeOver(undefined)
  const ids = await members.ids()
  for (const id of ids) await members.fence(id)
  if (ids.length > 0) await clock.sleep(FENCE_WAIT_MS)
  for (const id of ids) await members.forget(id)
}
