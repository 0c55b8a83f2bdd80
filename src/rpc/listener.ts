import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { type AddressInfo, isIPv6, type Socket } from 'node:net'
import { WebSocketServer } from 'ws'
import type { FileSystem } from '../fs/file-system.js'
import { checkBoolean, checkInteger, checkKeys, checkString, isRecord } from '../model/check.js'
import { systemClock } from '../model/environment.js'
import { invalid, toError } from '../model/errors.js'
import { Budget } from './budget.js'
import { Endpoint, type Services } from './endpoint.js'
import { checkPem, Gate, isLoopback } from './gate.js'
import { DEFAULT_PORT, MAX_CONNECTIONS, MAX_FRAME_BYTES } from './limits.js'
import type { Listener, ListenOptions, Logger } from './services.js'
import { Session, SESSION_TICK_MS } from './session.js'
import { Tokens } from './tokens.js'

const LISTEN_KEYS = ['host', 'port', 'tls', 'secret', 'requireToken', 'log']
const HANDSHAKE_MS = 10_000
const DRAIN_MS = 10_000
const DRAIN_POLL_MS = 10
/** A socket that is destroyed with input unread is reset, which may cost the client our last frames. */
const LEAVE_MS = 1000

export const NO_LOG: Logger = { info() {}, warn() {} }

function urlOf(isSecure: boolean, host: string, port: number): string {
  return `${isSecure ? 'wss' : 'ws'}://${isIPv6(host) ? `[${host}]` : host}:${port}`
}

async function waitUntil(isDone: () => boolean, limitMs: number): Promise<void> {
  for (let waitedMs = 0; waitedMs < limitMs && !isDone(); waitedMs += DRAIN_POLL_MS)
    await systemClock.sleep(DRAIN_POLL_MS)
}

function serverFor({ tls }: ListenOptions): Server {
  const answer = (_request: IncomingMessage, response: ServerResponse): void => {
    response
      .writeHead(426, { connection: 'close' })
      .end('This is a Windrow server. It speaks WebSocket.\n')
  }
  if (tls === undefined) return createServer(answer)
  if (!isRecord(tls)) throw invalid('tls must be an object with cert and key')
  checkKeys('tls', tls, ['cert', 'key'])
  const pem = { cert: checkPem('tls.cert', tls.cert), key: checkPem('tls.key', tls.key) }
  try {
    return createTlsServer({ ...pem, handshakeTimeout: HANDSHAKE_MS }, answer)
  } catch (error) {
    throw invalid(`tls needs a certificate and its key, in PEM: ${toError(error).message}`)
  }
}

export function listenOnSocket(
  services: Services,
  store: { readonly fs: FileSystem; readonly root: string; readonly storeId: string },
  options: ListenOptions,
): Promise<Listener> {
  return SocketListener.start(
    new Endpoint(services),
    store.storeId,
    new Tokens(store.fs, store.root),
    options,
  )
}

class SocketListener implements Listener {
  url = ''
  private readonly server: Server
  private readonly gate: Gate
  private readonly log: Logger
  private readonly upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_FRAME_BYTES,
    autoPong: false,
  })
  private readonly budget = new Budget()
  /** With the id of each one's token. */
  private readonly sessions = new Map<Session, string | undefined>()
  private readonly sockets = new Set<Socket>()
  private stopTicking: (() => void) | undefined
  private closing: Promise<void> | undefined

  private constructor(
    private readonly endpoint: Endpoint,
    storeId: string,
    private readonly tokens: Tokens,
    options: ListenOptions,
    needsToken: boolean,
  ) {
    this.gate = new Gate(storeId, tokens, options.secret, needsToken)
    this.log = options.log ?? NO_LOG
    if (typeof this.log.warn !== 'function')
      throw invalid('log must have the methods info and warn')
    this.server = serverFor(options)
    this.server.maxConnections = MAX_CONNECTIONS
    this.server.headersTimeout = this.server.requestTimeout = HANDSHAKE_MS
    this.server.setTimeout(HANDSHAKE_MS)
    this.server.on('connection', (socket: Socket) => {
      this.sockets.add(socket)
      socket.on('close', () => this.sockets.delete(socket))
    })
    this.server.on('drop', () =>
      this.log.warn({ reason: `There are ${MAX_CONNECTIONS} already` }, 'Refused a connection'),
    )
    this.server.on(
      'upgrade',
      (request, socket: Socket, head) => void this.upgrade(request, socket, head),
    )
  }

  static async start(
    endpoint: Endpoint,
    storeId: string,
    tokens: Tokens,
    options: ListenOptions,
  ): Promise<SocketListener> {
    checkKeys('the options of listen', options, LISTEN_KEYS)
    const host = checkString('host', options.host ?? '127.0.0.1')
    const port = checkInteger('port', options.port ?? DEFAULT_PORT, 0, 65_535)
    if (!isLoopback(host) && !options.tls)
      throw invalid(`To listen on '${host}', which is not loopback, give a TLS certificate and key`)
    const needsToken =
      checkBoolean('requireToken', options.requireToken ?? false) ||
      !isLoopback(host) ||
      options.secret !== undefined
    const listener = new SocketListener(endpoint, storeId, tokens, options, needsToken)
    const { server, log } = listener
    await once(server.listen({ host, port, exclusive: true }), 'listening').catch(
      (error: unknown) => {
        throw invalid(`Cannot listen on ${host} port ${port}: ${toError(error).message}`)
      },
    )
    server.on('error', (error) =>
      log.warn({ reason: error.message }, 'Could not accept a connection'),
    )
    listener.url = urlOf(options.tls !== undefined, host, (server.address() as AddressInfo).port)
    listener.stopTicking = systemClock.every(SESSION_TICK_MS, () => listener.tick())
    return listener
  }

  close(): Promise<void> {
    return (this.closing ??= this.drainAndClose())
  }

  private async drainAndClose(): Promise<void> {
    const closed = once(this.server.close(), 'close')
    for (const session of this.sessions.keys()) session.drain()
    await waitUntil(() => [...this.sessions.keys()].every((session) => session.isIdle), DRAIN_MS)
    this.stopTicking?.()
    for (const session of this.sessions.keys()) session.takeLeave()
    await waitUntil(() => this.sessions.size === 0, LEAVE_MS)
    for (const socket of this.sockets) socket.destroy()
    await closed
  }

  private async upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    socket.on('error', () => socket.destroy())
    const client = `${socket.remoteAddress}:${socket.remotePort}`
    const admission = await this.gate.admit(request).catch((error: unknown) => {
      this.log.warn({ reason: toError(error).message }, 'Could not read the tokens')
      return { status: 503, reason: 'The tokens cannot be read' }
    })
    if ('status' in admission) {
      const { status, reason } = admission
      this.log.warn({ client, reason }, 'Refused a connection')
      socket.end(
        `HTTP/1.1 ${status} ${reason}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`,
        () => socket.destroy(),
      )
      return
    }
    // Its client has sent no call yet, and so is left in no doubt.
    if (this.closing) return void socket.destroy()
    this.upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      const onDropped = (reason: string): void =>
        this.log.warn({ client, reason }, 'Dropped a connection')
      const session = new Session(
        webSocket,
        socket,
        this.budget,
        (method, args) => this.endpoint.call(admission.access, method, args),
        onDropped,
      )
      this.sessions.set(session, admission.tokenId)
      webSocket.on('close', () => this.sessions.delete(session))
    })
  }

  private tick(): void {
    for (const session of this.sessions.keys()) session.tick()
    const withTokens = [...this.sessions].filter(([, tokenId]) => tokenId !== undefined)
    if (withTokens.length === 0) return
    void this.tokens
      .liveIds()
      .catch(() => new Set<string>())
      .then((live) => {
        for (const [session, tokenId] of withTokens)
          if (!live.has(tokenId!)) session.drop('its token is no longer valid')
      })
  }
}
