import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { Connection, type Ticket } from './zookeeper-connection.js'
import type { Endpoint } from './zookeeper-hosts.js'

export interface SessionOptions {
  endpoints: readonly Endpoint[]
  credentials: string | undefined
  sessionTimeoutMs: number
  /** Watches do not carry over from the connection before. */
  onOpened(connection: Connection): void
  /** A connection has ended, or an attempt at one. */
  onEnded(why: Error, isExpired: boolean): void
}

const FIRST_PAUSE_MS = 20
const LONGEST_PAUSE_MS = 400
// A server that is starting may take a handshake and never answer it. So the wait is short at first,
// whatever the session's timeout, and doubles for as long as every server is silent.
const FIRST_HANDSHAKE_TIMEOUT_MS = 1000
const CLOSE_TIMEOUT_MS = 1000

/**
 * Keeps a connection to some server of the ensemble. A session is given up only when ZooKeeper says
 * that it is over, so ephemeral znodes outlast a cut, a short partition and a restart.
 */
export class Session {
  private readonly closed = new AbortController()
  private ticket: Ticket | undefined
  private connection: Connection | undefined
  private endpointIndex: number
  private silentHandshakes = 0

  constructor(private readonly options: SessionOptions) {
    this.endpointIndex = randomInt(options.endpoints.length)
    void this.stayConnected()
  }

  async close(): Promise<void> {
    this.closed.abort()
    if (!this.ticket) return this.connection?.end('closed')
    const connection = this.connection?.isEnded === false ? this.connection : this.connect()
    await connection.closeSession(CLOSE_TIMEOUT_MS)
  }

  private async stayConnected(): Promise<void> {
    const { signal } = this.closed
    let pauseMs = FIRST_PAUSE_MS
    while (!signal.aborted) {
      const connection = (this.connection = this.connect())
      const startMs = performance.now()
      const wasOpened = await connection.opened
      if (wasOpened && !signal.aborted) {
        this.ticket = connection.ticket
        this.silentHandshakes = 0
        this.options.onOpened(connection)
      }
      const why = await connection.ended
      if (signal.aborted) return
      if (connection.isSilent && !wasOpened) this.silentHandshakes++
      if (connection.isExpired) this.ticket = undefined
      this.options.onEnded(why, connection.isExpired)

      const isProgress = connection.isExpired || performance.now() - startMs > LONGEST_PAUSE_MS
      pauseMs = isProgress ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS)
      await sleep(randomInt(pauseMs / 2, pauseMs), undefined, { signal }).catch(() => undefined)
    }
  }

  private connect(): Connection {
    const { endpoints, credentials, sessionTimeoutMs } = this.options
    const silentRounds = Math.floor(this.silentHandshakes / endpoints.length)
    return new Connection({
      endpoint: endpoints[this.endpointIndex++ % endpoints.length]!,
      ticket: this.ticket,
      credentials,
      sessionTimeoutMs,
      handshakeTimeoutMs: Math.min(
        FIRST_HANDSHAKE_TIMEOUT_MS * 2 ** silentRounds,
        sessionTimeoutMs,
      ),
    })
  }
}
