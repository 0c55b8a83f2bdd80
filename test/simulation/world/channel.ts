import {
  type ErrorReport,
  reviveError,
  UnavailableError,
  unavailable,
} from '../../../src/model/errors.js'
import type { Channel } from '../../../src/rpc/channel.js'
import { unpackFrame } from '../../../src/rpc/frames.js'
import { SILENCE_MS } from '../../../src/rpc/limits.js'
import { type Caller, type Network, pack } from './network.js'
import type { Process } from './process.js'

const TICK_MS = 250

interface Call {
  readonly method: string
  readonly frame: Buffer
  /** In ticks. */
  readonly deadline: number
  resolve: (result: unknown) => void
  reject: (error: unknown) => void
}

/** Behaves as SocketChannel does. Calls are sent as soon as the connection is open. */
export class SimulatedChannel implements Channel {
  private connection: Caller | undefined
  private send: ((method: string, frame: Buffer) => void) | undefined
  private readonly calls = new Map<number, Call>()
  private lastId = 0
  private ticks = 0
  private heardAt = 0
  private isTicking = false
  private isClosed = false

  constructor(
    private readonly network: Network,
    private readonly process: Process,
    private readonly url: string,
    private readonly storeId: string | undefined,
  ) {}

  call(method: string, args: unknown[], timeoutMs = Infinity) {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw unavailable(`The connection to ${this.url} is closed`)
      if (!this.connection) this.connect()
      if (this.calls.size === 0) this.heardAt = this.ticks
      const frame = pack([++this.lastId, method, args])
      const deadline = this.ticks + timeoutMs / TICK_MS
      this.calls.set(this.lastId, { method, frame, deadline, resolve, reject })
      this.send?.(method, frame)
      this.keepTicking()
    })
  }

  close() {
    this.isClosed = true
    this.drop(unavailable(`The connection to ${this.url} was closed`))
  }

  private connect() {
    const connection: Caller = {
      process: this.process,
      onOpen: (send) => {
        if (this.connection !== connection) return
        this.send = send
        this.heardAt = this.ticks
        for (const { method, frame } of this.calls.values()) send(method, frame)
      },
      onData: (frame) => this.connection === connection && this.receive(frame),
      onClose: (error) => this.connection === connection && this.drop(error),
    }
    this.network.connect((this.connection = connection), this.url, this.storeId)
  }

  private receive(frame: Buffer | undefined) {
    this.heardAt = this.ticks
    if (!frame) return
    const [id, result, error] = unpackFrame(frame)[0] as [number, unknown, ErrorReport?]
    const call = this.calls.get(id)
    this.calls.delete(id)
    if (error) call?.reject(reviveError(error))
    else call?.resolve(result)
  }

  private keepTicking() {
    if (this.isTicking || this.calls.size === 0) return
    this.isTicking = true
    this.process.after(TICK_MS, () => {
      this.isTicking = false
      if (this.calls.size > 0) this.tick()
      this.keepTicking()
    })
  }

  private tick() {
    if (++this.ticks - this.heardAt > SILENCE_MS / TICK_MS)
      return this.drop(unavailable(`${this.url} has been silent`))
    for (const [id, { deadline }] of this.calls) {
      if (this.ticks > deadline) this.giveUp(id, unavailable(`${this.url} did not answer in time`))
    }
  }

  private drop(error: Error) {
    for (const id of this.calls.keys()) this.giveUp(id, error)
    this.connection = this.send = undefined
  }

  private giveUp(id: number, error: Error) {
    const { reject } = this.calls.get(id)!
    this.calls.delete(id)
    reject(this.send ? new UnavailableError('OUTCOME_UNKNOWN', error.message) : error)
  }
}
