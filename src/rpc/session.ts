import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { toError, unavailable } from '../model/errors.js'
import type { Access } from './access.js'
import { type Endpoint, reportToCaller } from './endpoint.js'
import { checkFrame } from './frame-check.js'
import { Outbox, unpackFrame } from './frames.js'
import { MAX_CALLS_UNDER_WAY, MAX_QUEUED_BYTES, MESSAGES_PER_FRAME, STALL_MS } from './limits.js'

export const SESSION_TICK_MS = 1000
const IDLE_TICKS_BETWEEN_PINGS = 10
/** Their answers may be large, and are not counted while they are being made. */
const MAX_READS_UNDER_WAY = 64

interface Request {
  readonly message: unknown[]
  /** Its share of its frame. */
  readonly bytes: number
}

/** Serves one connection. When it has enough to do or to send, it stops reading, and TCP holds the client. */
export class Session {
  private readonly outbox = new Outbox((frame) => this.socket.send(frame, this.afterSend))
  private readonly waiting: Request[] = []
  private callsUnderWay = 0
  private readsUnderWay = 0
  private bytesUnderWay = 0
  private isDraining = false
  private bytesRead = 0
  private quietTicks = 0

  constructor(
    private readonly socket: WebSocket,
    private readonly tcp: Socket,
    private readonly endpoint: Endpoint,
    private readonly access: Access,
    private readonly onDropped: (reason: string) => void,
  ) {
    socket.on('message', (frame: Buffer) => this.receive(frame))
    // After one of these, such as a frame that is too large, ws closes the connection itself.
    socket.on('error', (error) => onDropped(error.message))
    socket.on('close', () => (this.waiting.length = 0))
  }

  /** Whether every call that it began has been answered. */
  get isIdle(): boolean {
    return this.callsUnderWay === 0 && this.socket.bufferedAmount === 0
  }

  /** Refuses further calls. */
  drain(): void {
    this.isDraining = true
  }

  drop(reason: string | undefined): void {
    if (reason !== undefined) this.onDropped(reason)
    this.waiting.length = 0
    this.socket.terminate()
  }

  tick(): void {
    const hasHeard = this.tcp.bytesRead !== this.bytesRead
    this.bytesRead = this.tcp.bytesRead
    const isBackedUp = this.socket.bufferedAmount > 0
    const isOurTurn = this.socket.isPaused && !isBackedUp
    if (hasHeard || isOurTurn) this.quietTicks = 0
    if (++this.quietTicks > STALL_MS / SESSION_TICK_MS) return this.drop('it has stalled')
    const isAwaited = hasHeard || this.callsUnderWay > 0
    if (!isBackedUp && (isAwaited || this.quietTicks % IDLE_TICKS_BETWEEN_PINGS === 0))
      this.socket.ping()
  }

  private receive(frame: Buffer): void {
    if (this.socket.readyState !== this.socket.OPEN) return
    try {
      checkFrame(frame)
      const messages = unpackFrame(frame)
      if (!Array.isArray(messages) || messages.length > MESSAGES_PER_FRAME)
        throw new Error(`it is not a list of up to ${MESSAGES_PER_FRAME} calls`)
      for (const message of messages) {
        if (typeof message?.[0] !== 'number' || !Array.isArray(message[2]))
          throw new Error('a call is not [id, method, args]')
        this.waiting.push({ message, bytes: Math.ceil(frame.length / messages.length) })
      }
    } catch (error) {
      return this.drop(`a frame is malformed: ${toError(error).message}`)
    }
    this.pump()
  }

  private readonly afterSend = (): void => {
    this.quietTicks = 0
    if (this.waiting.length > 0) this.pump()
  }

  private pump(): void {
    const { waiting, socket } = this
    let started = 0
    for (; started < waiting.length && this.hasRoom(); started++) this.start(waiting[started]!)
    waiting.splice(0, started)
    if (waiting.length > 0) socket.pause()
    else if (socket.isPaused) socket.resume()
  }

  private hasRoom(): boolean {
    return (
      this.callsUnderWay < MAX_CALLS_UNDER_WAY &&
      this.readsUnderWay < MAX_READS_UNDER_WAY &&
      this.bytesUnderWay + this.socket.bufferedAmount < MAX_QUEUED_BYTES
    )
  }

  private start({ message: [id, method, args], bytes }: Request): void {
    let answer: unknown
    try {
      if (this.isDraining) throw unavailable('The server is stopping')
      answer = this.endpoint.call(this.access, method, args as unknown[])
    } catch (error) {
      return this.outbox.add([id, null, reportToCaller(error)])
    }
    if (!(answer instanceof Promise)) return this.outbox.add([id, answer])
    const reads = Number(method === 'get' || method === 'scan')
    this.callsUnderWay++
    this.readsUnderWay += reads
    this.bytesUnderWay += bytes
    const finish = (reply: unknown[]): void => {
      this.callsUnderWay--
      this.readsUnderWay -= reads
      this.bytesUnderWay -= bytes
      this.outbox.add(reply)
    }
    answer.then(
      (result: unknown) => finish([id, result]),
      (error: unknown) => finish([id, null, reportToCaller(error)]),
    )
  }
}
