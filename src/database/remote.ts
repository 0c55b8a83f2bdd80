import { checkFilledList, checkInteger, checkKeys, checkString } from '../model/check.js'
import { systemClock, systemRandom } from '../model/environment.js'
import { invalid } from '../model/errors.js'
import type { Dial } from '../rpc/channel.js'
import { checkCredential, checkPem } from '../rpc/gate.js'
import { DEFAULT_PORT } from '../rpc/limits.js'
import { RemoteConnection } from '../rpc/remote-connection.js'
import type { Connection } from '../rpc/services.js'
import { type Credentials, SocketChannel } from '../rpc/socket-channel.js'
import type { ConnectOptions } from './options.js'

const DEFAULT_TIMEOUT_MS = 30_000

/** It is not shown in errors, since it may hold a password. */
export function checkUrl(value: unknown): string {
  const text = checkString('A URL', value)
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^wss?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
    throw invalid(
      'A URL must be ws://host:port or wss://host:port. A token is passed as an option.',
    )
  }
  // URL drops a port of 80 or 443 even if it was given.
  const port = /:(\d+)\/?$/.exec(text)?.[1] ?? DEFAULT_PORT
  return `${url.protocol}//${url.hostname}:${port}`
}

export function socketDial(credentials: Credentials): Dial {
  return (url, storeId) => new SocketChannel(url, storeId, credentials)
}

export function connect(urls: readonly string[], options: ConnectOptions): Promise<Connection> {
  checkFilledList('The list of URLs', urls)
  const {
    token = process.env['WINDROW_TOKEN'] || undefined,
    tls = {},
    timeoutMs = DEFAULT_TIMEOUT_MS,
  } = options
  checkKeys('tls', tls, ['ca'])
  checkInteger('timeoutMs', timeoutMs, 1, 2 ** 31 - 1)
  const dial = socketDial({
    token: token === undefined ? token : checkCredential('A token', token),
    ca: tls.ca === undefined ? undefined : checkPem('tls.ca', tls.ca),
  })
  return RemoteConnection.open(urls.map(checkUrl), dial, {
    timeoutMs,
    clock: systemClock,
    random: systemRandom,
  })
}
