import type { IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { WebSocket } from 'ws'
import { systemClock } from '../model/environment.js'
import {
  AccessError,
  type ErrorReport,
  InputError,
  invalid,
  reviveError,
  toError,
  UnavailableError,
  unavailable,
} from '../model/errors.js'
import type { Channel } from './channel.js'
import { Outbox, sizeOf, unpackFrame } from './frames.js'
import { type Call, NOTHING_ELSE_BEGUN, SentCalls } from './sent-calls.js'
import { isLoopback } from './gate.js'
import {
  FULL_FRAME_BYTES,
  MAX_CALLS_UNDER_WAY,
  MAX_FRAME_BYTES,
  MAX_QUEUED_BYTES,
  PROTOCOL,
  SILENCE_MS,
  STORE_HEADER,
} from './limits.js'

const TICK_MS = 250
/** Their callers look for the region again, which may have left a server that does not answer. */
const ROUTED_METHODS = new Set(['get', 'scan', 'mutate', 'regionStatus'])
/** How long a handshake may hold those up. It goes on without them, since it may be only slow. */
const ROUTED_WAIT_MS = 1000
/** It may share its frame. One past the limit would cost the other calls their connection. */
const MAX_CALL_BYTES = MAX_FRAME_BYTES - 2 * FULL_FRAME_BYTES

export interface Credentials {
  readonly token: string | undefined
  /** Trusted in place of the system's authorities. */
  readonly ca: string | Uint8Array | undefined
}

function refusal(url: string, { statusCode, statusMessage }: IncomingMessage): Error {
  const message = `${url} refused the connection: ${statusCode} ${statusMessage}`
  if (statusCode === 401) return new AccessError('UNAUTHENTICATED', message)
  if (statusCode === 403) return new AccessError('FORBIDDEN', message)
  // 410: another store is there now.
  return unavailable(message, statusCode === 410 ? { code: 'ECONNREFUSED' } : undefined)
}

/** Calls over one WebSocket. While it has none under way, it does not keep the process alive. */
export class SocketChannel implements Channel {
  private socket: WebSocket | undefined
  /** Set once the socket is open. */
  private link: { readonly tcp: Socket; readonly outbox: Outbox } | undefined
  private readonly unsent = new Set<Call>()
  private readonly sent = new SentCalls()
  private ticks = 0
  /** Counted in ticks, so that a pause of this process is not taken for one of the server. */
  private heardAt = 0
  private bytesRead = 0
  private stopTicking: (() => void) | undefined
  /** Whether calls have been sent back from this handshake, and so may come again. */
  private expectsRetries = false
  private isClosed = false

  constructor(
    private readonly url: string,
    private readonly storeId: string | undefined,
    private readonly credentials: Credentials,
  ) {}

  call(method: string, args: unknown[], timeoutMs = Infinity): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw unavailable(`The connection to ${this.url} is closed`)
      const message: Call['message'] = [0, method, args]
      const bytes = sizeOf(message)
      if (bytes > MAX_CALL_BYTES)
        throw new InputError('LIMIT_EXCEEDED', `The call to ${method} is too large to send`)
      if (!this.socket) this.connect()
      if (this.isQuiet) this.heardAt = this.ticks
      if (this.sent.awaited === 0) this.link?.tcp.ref()
      const deadline = this.ticks + Math.ceil(timeoutMs / TICK_MS)
      const call: Call = { message, bytes, deadline, resolve, reject }
      if (this.unsent.size === 0 && this.hasRoom) this.send(call)
      else this.unsent.add(call)
    })
  }

  close(): void {
    this.isClosed = true
    this.drop(unavailable(`The connection to ${this.url} was closed`))
  }

  /** A call that was given up still counts, or short deadlines would hide a dead connection. */
  private get isQuiet(): boolean {
    return this.sent.count + this.unsent.size === 0 && this.link !== undefined
  }

  private get hasRoom(): boolean {
    return (
      this.link !== undefined &&
      this.sent.count < MAX_CALLS_UNDER_WAY &&
      this.sent.bytes < MAX_QUEUED_BYTES
    )
  }

  private send(call: Call): void {
    this.sent.add(call)
    this.link!.outbox.add(call.message, call.bytes)
  }

  private sendWaiting(): void {
    for (const call of this.unsent) {
      if (!this.hasRoom) break
      this.unsent.delete(call)
      this.send(call)
    }
    if (this.sent.awaited + this.unsent.size === 0) this.link?.tcp.unref()
  }

  private connect(): void {
    const { url, storeId } = this
    const { token, ca } = this.credentials
    const { protocol, hostname } = new URL(url)
    if (token !== undefined && protocol === 'ws:' && !isLoopback(hostname)) {
      throw invalid(`A token would cross the network in the clear to ${url}. Use wss://`)
    }
    const headers = {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(storeId !== undefined && { [STORE_HEADER]: storeId }),
    }
    const trust = ca === undefined ? {} : { ca: Buffer.from(ca) }
    const socket = new WebSocket(url, PROTOCOL, {
      headers,
      ...trust,
      maxPayload: 0,
      perMessageDeflate: false,
    })
    this.socket = socket
    this.heardAt = this.ticks
    this.bytesRead = 0
    this.expectsRetries = false
    this.stopTicking = systemClock.every(TICK_MS, () => this.tick())
    const drop = (error: Error, mayHaveBegun = true): void => {
      if (this.socket === socket) this.drop(error, mayHaveBegun)
    }
    socket.on('unexpected-response', (_request, response) => drop(refusal(url, response)))
    socket.on('error', (error: NodeJS.ErrnoException) =>
      drop(unavailable(`Cannot reach ${url}: ${error.message || error.code}`, error)),
    )
    socket.on('close', (code, reason) => {
      const why = reason.length > 0 ? `: ${String(reason)}` : ''
      drop(unavailable(`${url} closed the connection${why}`), code !== NOTHING_ELSE_BEGUN)
    })
    socket.on('upgrade', ({ socket: tcp }) => {
      socket.on('open', () => {
        this.heardAt = this.ticks
        this.link = { tcp, outbox: new Outbox((frame) => socket.send(frame)) }
        this.sendWaiting()
      })
    })
    socket.on('message', (frame: Buffer) => {
      try {
        if (this.socket === socket) this.receive(frame)
      } catch (error) {
        drop(unavailable(`${url} sent a malformed answer: ${toError(error).message}`))
      }
    })
  }

  private receive(frame: Buffer): void {
    for (const [id, result, error] of unpackFrame(frame)) {
      const call = this.sent.take(id as number)
      if (error) call?.reject(reviveError(error as ErrorReport))
      else call?.resolve(result)
    }
    this.sendWaiting()
  }

  private tick(): void {
    const bytesRead = this.link?.tcp.bytesRead ?? 0
    if (bytesRead !== this.bytesRead || this.isQuiet) this.heardAt = this.ticks
    this.bytesRead = bytesRead
    if (++this.ticks - this.heardAt > SILENCE_MS / TICK_MS) {
      return this.drop(unavailable(`${this.url} has been silent for ${SILENCE_MS / 1000} s`))
    }
    const late = `${this.url} did not answer in time`
    for (const call of this.unsent) {
      if (this.ticks > call.deadline && this.unsent.delete(call)) call.reject(unavailable(late))
    }
    for (const call of this.sent.giveUp(this.ticks))
      call.reject(new UnavailableError('OUTCOME_UNKNOWN', late))
    if (this.link) return this.sendWaiting()
    if (this.ticks - this.heardAt >= ROUTED_WAIT_MS / TICK_MS) this.sendBackRouted()
    // A connection that is still being made would keep the process alive.
    if (this.unsent.size === 0 && !this.expectsRetries) this.drop(unavailable(late))
  }

  private sendBackRouted(): void {
    for (const call of this.unsent) {
      if (!ROUTED_METHODS.has(call.message[1])) continue
      this.unsent.delete(call)
      this.expectsRetries = true
      call.reject(unavailable(`${this.url} has not answered the handshake`))
    }
  }

  private drop(error: Error, mayHaveBegun = true): void {
    this.stopTicking?.()
    this.socket?.terminate()
    this.socket = this.link = undefined
    const doubt = new UnavailableError('OUTCOME_UNKNOWN', error.message)
    for (const call of this.sent.takeAll()) call.reject(mayHaveBegun ? doubt : error)
    for (const call of this.unsent) call.reject(error)
    this.unsent.clear()
  }
}
