import { resolve } from 'node:path'
import { connectZooKeeper } from '../coordination/zookeeper.js'
import { LocalFileSystem } from '../fs/local.js'
import { systemClock, systemRandom } from '../model/environment.js'
import { invalid, toError } from '../model/errors.js'
import { isLoopback } from '../rpc/gate.js'
import { listenOnSocket, NO_LOG } from '../rpc/listener.js'
import type { ListenOptions } from '../rpc/services.js'
import type { World } from './cluster.js'
import { checkUrl, socketDial } from './remote.js'

const SESSION_TIMEOUT_MS = 5000
const ANY_ADDRESS = new Set(['0.0.0.0', '::', ''])

export interface NodeOptions {
  /** The folder that all the cluster's processes share. */
  readonly data: string
  /** `host:port,host:port`, perhaps with a `/path`. */
  readonly zookeeper: string
  readonly sessionTimeoutMs?: number | undefined
  /** The `host:port` at which others reach this process, if it is not where it listens. */
  readonly advertise?: string | undefined
  /** Trusted, in place of the system's authorities, when this process calls another. In PEM. */
  readonly ca?: string | Uint8Array | undefined
  readonly listen: ListenOptions
}

/** Sockets, ZooKeeper and a shared folder. */
export function realWorld({
  data,
  zookeeper,
  sessionTimeoutMs = SESSION_TIMEOUT_MS,
  advertise,
  ca,
  listen,
}: NodeOptions): World {
  const { host = '127.0.0.1', tls, secret, requireToken, log = NO_LOG } = listen
  const advertised =
    advertise === undefined ? undefined : checkUrl(`${tls ? 'wss' : 'ws'}://${advertise}`)
  const isPrivate =
    isLoopback(host) && (advertised === undefined || isLoopback(new URL(advertised).hostname))
  if (secret === undefined && (requireToken || !isPrivate)) {
    throw invalid(
      'A cluster that asks for tokens, as it does beyond loopback, needs a secret for its servers',
    )
  }
  if (!isPrivate && !tls) throw invalid('A cluster beyond loopback needs a TLS certificate and key')
  if (ANY_ADDRESS.has(host) && advertised === undefined) {
    throw invalid(
      `A process that listens on '${host}' must advertise the host:port at which others reach it`,
    )
  }
  const fs = new LocalFileSystem()
  const root = resolve(data)
  return {
    fs,
    root,
    log,
    clock: systemClock,
    random: systemRandom,
    dial: socketDial({ token: secret, ca }),
    async listen(services, storeId) {
      const listener = await listenOnSocket(services, { fs, root, storeId }, listen)
      return { url: advertised ?? listener.url, close: () => listener.close() }
    },
    coordinate: (storeId) =>
      connectZooKeeper({
        hosts: zookeeper,
        storeId,
        secret,
        sessionTimeoutMs,
        onError: (error) => log.warn({ reason: toError(error).message }, 'ZooKeeper is in trouble'),
        onState: (isConnected) =>
          log.info({ isConnected }, 'The connection to ZooKeeper has changed'),
      }),
  }
}
