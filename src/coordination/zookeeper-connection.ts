import type { Socket } from 'node:net'
import zookeeper, { type Client } from 'node-zookeeper-client'
import { StorageError, toError } from '../model/errors.js'
import type { Endpoint } from './zookeeper-hosts.js'

/** What resumes a session on another connection. */
export interface Ticket {
  sessionId: Buffer
  sessionPassword: Buffer
}

export interface ConnectionOptions {
  endpoint: Endpoint
  /** Without one, a new session begins. */
  ticket: Ticket | undefined
  /** `user:password`, for digest authentication. */
  credentials: string | undefined
  sessionTimeoutMs: number
  handshakeTimeoutMs: number
}

export type Reply<T> = (error: unknown, value: T) => void

/** The insides of node-zookeeper-client 1.1.3 that we reach for. */
interface ConnectionManager {
  socket: Socket
  connectTimeoutHandler: NodeJS.Timeout
  connect(): void
  findNextServer(use: (endpoint: Endpoint) => void): void
  onSocketData(bytes: Buffer): void
}

// Silence is counted in beats, not in time, so that a process that was frozen reads what has
// arrived before it judges. Giving up after four leaves two for moving the session elsewhere.
const BEATS_PER_TIMEOUT = 6
const PATIENCE_BEATS = 4

/**
 * One TCP connection to ZooKeeper, with a library client of its own that never reconnects. Left to
 * reconnect, the library queues calls without a deadline, parses the new stream after the remains of
 * the old, offers a zxid that a wiped server refuses for ever, and sets timers that nobody can clear.
 */
export class Connection {
  /** Whether it got a session. */
  readonly opened: Promise<boolean>
  /** Why it ended. By then every call has failed, and no timer or socket is left. */
  readonly ended: Promise<Error>
  /** ZooKeeper said that the ticket's session is over. */
  isExpired = false
  /** It ended for want of an answer. */
  isSilent = false

  private readonly client: Client
  private readonly manager: ConnectionManager
  private readonly pendingCalls = new Set<(error: Error) => void>()
  private failure: Error | undefined
  private onEnded!: (error: Error) => void
  private heartbeat: NodeJS.Timeout
  private silentBeats = 0
  private hasSession = false

  constructor(private readonly options: ConnectionOptions) {
    const { endpoint, ticket, credentials, sessionTimeoutMs } = options
    // The library cannot parse an IPv6 address, so the endpoint is handed over below.
    const client = zookeeper.createClient('unused', { sessionTimeout: sessionTimeoutMs, ...ticket })
    const manager = (client as unknown as { connectionManager: ConnectionManager })
      .connectionManager
    this.client = client
    this.manager = manager
    this.ended = new Promise((resolve) => (this.onEnded = resolve))
    this.opened = new Promise((resolve) => {
      client.once('connected', () => resolve(true))
      void this.ended.then(() => resolve(false))
    })

    // It throws on bytes that it cannot parse, and on error codes newer than itself.
    const parse = manager.onSocketData.bind(manager)
    manager.onSocketData = (bytes) => {
      try {
        parse(bytes)
      } catch (error) {
        this.end(`its reply cannot be read (${toError(error).message})`)
      }
    }
    manager.findNextServer = (use) => use(endpoint)
    if (credentials) client.addAuthInfo('digest', Buffer.from(credentials))
    client.connect()
    manager.connect = () => undefined
    clearTimeout(manager.connectTimeoutHandler)

    this.heartbeat = setInterval(() => this.beat(), options.handshakeTimeoutMs / PATIENCE_BEATS)
    manager.socket.on('error', (error: NodeJS.ErrnoException) => {
      this.end(error.code ?? error.message)
    })
    manager.socket.prependListener('close', () => this.end('it closed the connection'))
    client.once('connected', () => this.onSession())
    client.once('authenticationFailed', () => this.end('it refuses digest authentication'))
    client.once('expired', () => {
      this.isExpired = true
      this.end('the session has expired')
    })
  }

  get isEnded(): boolean {
    return this.failure !== undefined
  }

  get ticket(): Ticket {
    return {
      sessionId: this.client.getSessionId(),
      sessionPassword: this.client.getSessionPassword(),
    }
  }

  /** Makes one of the library's calls. It is answered, or fails when the connection ends. */
  call<T = void>(start: (client: Client, reply: Reply<T>) => void): Promise<T> {
    if (this.failure) return Promise.reject(this.failure)
    return new Promise((resolve, reject) => {
      start(this.client, (error, value) => {
        this.silentBeats = 0
        this.pendingCalls.delete(reject)
        if (error) reject(error)
        else resolve(value)
      })
      this.pendingCalls.add(reject)
    })
  }

  /** Ends the session too, if ZooKeeper answers in time, and so removes its ephemeral znodes. */
  async closeSession(timeoutMs: number): Promise<void> {
    const deadline = setTimeout(() => this.end('it did not answer'), timeoutMs)
    if (await this.opened) this.client.close()
    await this.ended
    clearTimeout(deadline)
  }

  end(why: string): void {
    if (this.failure) return
    const { host, port } = this.options.endpoint
    const what = this.hasSession || this.isExpired ? 'Lost' : 'Cannot reach'
    this.failure = new StorageError('IO_ERROR', `${what} ZooKeeper at ${host}:${port}: ${why}`)
    clearInterval(this.heartbeat)
    this.manager.socket.destroy()
    for (const reject of this.pendingCalls) reject(this.failure)
    this.onEnded(this.failure)
  }

  private onSession(): void {
    this.hasSession = true
    this.silentBeats = 0
    // The server has the last word on the timeout.
    clearInterval(this.heartbeat)
    const beatMs = this.client.getSessionTimeout() / BEATS_PER_TIMEOUT
    this.heartbeat = setInterval(() => this.beat(), beatMs)
  }

  private beat(): void {
    if (++this.silentBeats >= PATIENCE_BEATS) {
      this.isSilent = true
      this.end('it did not answer')
    } else if (this.hasSession) {
      // A refusal is as good a sign of life as an answer.
      this.call<unknown>((client, reply) => client.exists('/', reply)).catch(() => undefined)
    }
  }
}

export function isRefusal(error: unknown, name: 'NO_NODE' | 'NODE_EXISTS' | 'NO_AUTH'): boolean {
  return error instanceof zookeeper.Exception && error.name === name
}
