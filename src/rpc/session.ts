import type { Socket } from 'node:net'
import type { WebSocket } from 'ws'
import { toError, unavailable } from '../model/errors.js'
import { KIB } from '../model/limits.js'
import type { Budget, Spender } from './budget.js'
import { reportToCaller } from './endpoint.js'
import { checkFrame } from './frame-check.js'
import { Outbox, sizeOf, unpackFrame } from './frames.js'
import {
  MAX_CALLS_UNDER_WAY,
  MAX_QUEUED_BYTES,
  MAX_READS_UNDER_WAY,
  MESSAGES_PER_FRAME,
  SMALL_CALL_BYTES,
  STALL_MS,
  VALUE_BYTES,
} from './limits.js'
import { NOTHING_ELSE_BEGUN } from './sent-calls.js'

export const SESSION_TICK_MS = 1000
const IDLE_TICKS_BETWEEN_PINGS = 10
/** What a chunk takes in one of the socket's queues, beside its bytes. */
const QUEUE_ENTRY_BYTES = KIB
const PONG_BYTES = 6 + QUEUE_ENTRY_BYTES

interface Request {
  readonly id: number
  readonly method: unknown
  readonly args: unknown[]
  readonly isRead: boolean
  /** Its share of its frame, decoded. */
  readonly bytes: number
}

function requestsIn(frame: Buffer): Request[] {
  const frameBytes = frame.length + VALUE_BYTES * checkFrame(frame)
  const messages = unpackFrame(frame)
  if (!Array.isArray(messages) || messages.length > MESSAGES_PER_FRAME)
    throw new Error(`it is not a list of up to ${MESSAGES_PER_FRAME} calls`)
  const bytes = Math.ceil(frameBytes / messages.length)
  return messages.map((message) => {
    if (!Array.isArray(message) || typeof message[0] !== 'number' || !Array.isArray(message[2]))
      throw new Error('a call is not [id, method, args]')
    const method = message[1]
    const isRead = method === 'get' || method === 'scan'
    return { id: message[0], method, args: message[2], isRead, bytes }
  })
}

/** Serves one connection. When it has enough to do or to send, it stops reading, and TCP holds the client. */
export class Session implements Spender {
  private readonly outbox = new Outbox((frame) => this.send(frame))
  private readonly waiting: Request[] = []
  private callsUnderWay = 0
  private readsUnderWay = 0
  /** An answer's size is not known until it is made, so the last ones say how many to make at once. */
  private readsAtOnce = 1
  /** A call's bytes are counted in each of these in turn, and then its answer's. */
  private arrivingBytes = 0
  private waitingBytes = 0
  private bytesUnderWay = 0
  private unsentBytes = 0
  private isDraining = false
  private quietTicks = 0
  private pongsDue = 0

  constructor(
    private readonly socket: WebSocket,
    tcp: Socket,
    private readonly budget: Budget,
    private readonly call: (method: unknown, args: unknown[]) => unknown,
    private readonly onDropped: (reason: string) => void,
  ) {
    budget.join(this)
    // ws tells nothing of a frame until it has all of it.
    tcp.prependListener('data', (chunk) => {
      this.quietTicks = 0
      this.arrivingBytes += chunk.length + QUEUE_ENTRY_BYTES
    })
    tcp.on('data', () => this.account())
    socket.on('message', (frame: Buffer) => this.receive(frame))
    socket.on('pong', () => this.receivePong())
    socket.on('ping', (data) => {
      if (socket.bufferedAmount === 0) socket.pong(data)
    })
    socket.on('error', (error) => this.drop(error.message))
    socket.on('close', () => this.release())
  }

  /** Whether every call that it has taken has been answered. */
  get isIdle(): boolean {
    return this.callsUnderWay + this.waiting.length + this.unsentBytes === 0
  }

  /** Refuses further calls. */
  drain(): void {
    this.isDraining = true
  }

  /** Closes, and tells the client that its unanswered calls are safe to repeat, if they all are. */
  takeLeave(): void {
    if (this.callsUnderWay > 0) return this.drop('the server stopped before its calls ended')
    this.outbox.flush()
    this.release()
    this.socket.close(NOTHING_ELSE_BEGUN, 'the server is stopping')
    // The client's own close frame must be read.
    this.socket.resume()
  }

  drop(reason: string): void {
    this.onDropped(reason)
    this.release()
    this.socket.terminate()
  }

  tick(): void {
    const isBackedUp = this.socket.bufferedAmount > 0
    const isOurTurn = this.socket.isPaused && !isBackedUp
    if (isOurTurn) this.quietTicks = 0
    if (++this.quietTicks > STALL_MS / SESSION_TICK_MS) return this.drop('it has stalled')
    const isAwaited = this.arrivingBytes + this.waiting.length + this.callsUnderWay > 0
    if (isBackedUp || !(isAwaited || this.quietTicks % IDLE_TICKS_BETWEEN_PINGS === 0)) return
    this.pongsDue++
    this.socket.ping()
  }

  pump(): void {
    const { waiting, socket } = this
    while (waiting.length > 0 && this.hasRoomFor(waiting[0]!)) this.start(waiting.shift()!)
    if (waiting.length > 0) socket.pause()
    else if (socket.isPaused) socket.resume()
    this.account()
  }

  private get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN
  }

  private release(): void {
    this.waiting.length = 0
    this.budget.leave(this)
  }

  private account(): void {
    this.budget.setBuffered(this, this.arrivingBytes + this.waitingBytes + this.unsentBytes)
  }

  /** Others that come between the parts of a frame may be kept with them, so they count. */
  private receivePong(): void {
    if (this.pongsDue === 0) return
    this.pongsDue--
    this.arrivingBytes = Math.max(this.arrivingBytes - PONG_BYTES, 0)
  }

  private receive(frame: Buffer): void {
    if (!this.isOpen) return
    this.arrivingBytes = 0
    try {
      for (const request of requestsIn(frame)) {
        this.waiting.push(request)
        this.waitingBytes += request.bytes
      }
    } catch (error) {
      return this.drop(`a frame is malformed: ${toError(error).message}`)
    }
    this.pump()
  }

  private hasRoomFor({ isRead, bytes }: Request): boolean {
    const hasOwnRoom =
      this.callsUnderWay < MAX_CALLS_UNDER_WAY &&
      this.bytesUnderWay + this.unsentBytes < MAX_QUEUED_BYTES &&
      (!isRead || this.readsUnderWay < this.readsAtOnce)
    if (!hasOwnRoom || !this.budget.isWorkFull) return hasOwnRoom
    if (bytes <= SMALL_CALL_BYTES && this.callsUnderWay === 0) return true
    this.budget.awaitRoom(this)
    return false
  }

  private start(request: Request): void {
    const { id, method, args, isRead, bytes } = request
    this.waitingBytes -= bytes
    let answer: unknown
    try {
      if (this.isDraining) throw unavailable('The server is stopping')
      answer = this.call(method, args)
    } catch (error) {
      return this.reply([id, null, reportToCaller(error)], isRead)
    }
    if (!(answer instanceof Promise)) return this.reply([id, answer], isRead)
    this.callsUnderWay++
    this.readsUnderWay += Number(isRead)
    this.bytesUnderWay += bytes
    this.budget.beginWork(bytes)
    answer.then(
      (result: unknown) => this.finish(request, [id, result]),
      (error: unknown) => this.finish(request, [id, null, reportToCaller(error)]),
    )
  }

  private finish({ isRead, bytes }: Request, message: unknown[]): void {
    this.callsUnderWay--
    this.readsUnderWay -= Number(isRead)
    this.bytesUnderWay -= bytes
    this.reply(message, isRead)
    this.budget.endWork(bytes)
  }

  private reply(message: unknown[], isRead: boolean): void {
    if (!this.isOpen) return
    const bytes = sizeOf(message)
    if (isRead) {
      const fit = Math.ceil(MAX_QUEUED_BYTES / bytes)
      this.readsAtOnce = Math.min(this.readsAtOnce + 1, fit, MAX_READS_UNDER_WAY)
    }
    this.outbox.add(message, bytes)
  }

  private send(packed: Buffer): void {
    // A small frame that has to wait would keep alive the large buffer in which it was packed.
    const wouldPin = this.socket.bufferedAmount > 0 && 16 * packed.length < packed.buffer.byteLength
    const bytes = packed.length + QUEUE_ENTRY_BYTES
    this.unsentBytes += bytes
    this.socket.send(wouldPin ? Buffer.from(packed) : packed, () => {
      this.unsentBytes -= bytes
      this.quietTicks = 0
      this.pump()
    })
    this.account()
  }
}
