import { toError, unavailable } from '../../../src/model/errors.js'
import { Access } from '../../../src/rpc/access.js'
import { Endpoint, reportToCaller, type Services } from '../../../src/rpc/endpoint.js'
import { checkFrame } from '../../../src/rpc/frame-check.js'
import { Outbox, unpackFrame } from '../../../src/rpc/frames.js'
import type { Listener } from '../../../src/rpc/services.js'
import { SESSION_TICK_MS } from '../../../src/rpc/session.js'
import type { Links } from './links.js'
import type { Process } from './process.js'
import type { Scheduler } from './scheduler.js'

const DRAIN_MS = 10_000
const DRAIN_POLL_MS = 10

let packed: Buffer
const outbox = new Outbox((frame) => (packed = Buffer.from(frame)))

export function pack(message: unknown[]) {
  outbox.add(message)
  outbox.flush()
  return packed
}

/** The calling end of a connection. */
export interface Caller {
  readonly process: Process
  onOpen(send: (method: string, frame: Buffer) => void): void
  /** With no frame, a ping. */
  onData(frame?: Buffer): void
  onClose(error: Error): void
}

/** Told of a call as it arrives. What it returns is told how the call ended. */
export type CallObserver = (
  server: Process,
  method: string,
  args: unknown[],
) => ((error: Error | undefined) => void) | undefined

/** One direction of a TCP connection: what arrives, arrives in order. */
class Pipe {
  private readonly queue: (() => void)[] = []
  private lastArrivalMs = 0
  private isBroken = false

  constructor(
    private readonly network: Network,
    private readonly from: Process,
    private readonly to: Process,
  ) {}

  send(what: string, deliver: () => void, extraMs = 0) {
    if (this.isBroken) return
    const { nowMs } = this.network.scheduler
    const delayMs = this.network.delayMs(this.from.host, this.to.host) + extraMs
    this.lastArrivalMs = Math.max(this.lastArrivalMs, nowMs + delayMs)
    this.queue.push(deliver)
    const step = `hears ${what} from ${this.from.host}`
    this.to.after(this.lastArrivalMs - nowMs, () => this.queue.shift()!(), step)
  }

  /** What is on its way still arrives. */
  break() {
    this.isBroken = true
  }
}

/** The serving end of a connection. */
class Session {
  callsUnderWay = 0
  private readonly requests: Pipe
  private readonly replies: Pipe
  private isPinging = false

  constructor(
    private readonly network: Network,
    private readonly port: Port,
    private readonly caller: Caller,
  ) {
    this.requests = new Pipe(network, caller.process, port.process)
    this.replies = new Pipe(network, port.process, caller.process)
    const open = () => caller.onOpen((method, frame) => this.request(method, frame))
    this.requests.send('hello', () => this.replies.send('welcome', open))
  }

  close() {
    const error = unavailable(`${this.port.url} closed the connection`)
    this.replies.send('a close', () => this.caller.onClose(error))
    this.replies.break()
    this.requests.break()
  }

  private request(method: string, frame: Buffer) {
    const { scheduler } = this.network
    const receive = () => this.receive(frame)
    if (!this.network.isReset(method)) return this.requests.send(method, receive)
    // The caller hears of the reset at once. The request is lost, or arrives after its retry.
    if (scheduler.random.chance(0.7))
      this.requests.send(`late ${method}`, receive, scheduler.between(1, 8000))
    this.close()
  }

  private receive(frame: Buffer) {
    checkFrame(frame)
    const { network, port } = this
    const [id, method, args] = unpackFrame(frame)[0] as [number, string, unknown[]]
    const observers = network.observers.map((observe) => observe(port.process, method, args))
    const reply = (result: unknown, error?: Error) => {
      this.callsUnderWay--
      for (const observe of observers) observe?.(error)
      if (network.isReset(`the answer to ${method}`)) return this.close()
      const answer = pack(error ? [id, null, reportToCaller(error)] : [id, result])
      this.replies.send(`${method} answered${error ? `: ${error.message}` : ''}`, () =>
        this.caller.onData(answer),
      )
    }
    const call = async () => {
      if (port.isDraining) throw unavailable('The server is stopping')
      return port.endpoint.call(Access.ALL, method, args)
    }
    this.callsUnderWay++
    call().then(reply, (error: unknown) => reply(undefined, toError(error)))
    this.keepPinging()
  }

  private keepPinging() {
    if (this.isPinging) return
    this.isPinging = true
    this.port.process.after(SESSION_TICK_MS, () => {
      this.isPinging = false
      if (this.callsUnderWay === 0) return
      this.replies.send('a ping', () => this.caller.onData())
      this.keepPinging()
    })
  }
}

interface Port {
  readonly url: string
  readonly storeId: string
  readonly process: Process
  readonly endpoint: Endpoint
  readonly sessions: Session[]
  isDraining: boolean
}

/** Connections between processes, which carry real frames to real endpoints. */
export class Network {
  latencyMs = 1
  /** The share of messages at which their connection is reset. */
  resetRate = 0
  /** The share of messages that take up to seconds, and hold up those behind them. */
  stallRate = 0
  readonly observers: CallObserver[] = []
  private readonly ports = new Map<string, Port>()

  constructor(
    readonly scheduler: Scheduler,
    private readonly links: Links,
  ) {}

  listen(process: Process, url: string, services: Services, storeId: string): Listener {
    const endpoint = new Endpoint(services)
    const port: Port = { url, storeId, process, endpoint, sessions: [], isDraining: false }
    this.ports.set(url, port)
    const shut = () => {
      if (this.ports.get(url) === port) this.ports.delete(url)
      for (const session of port.sessions.splice(0)) session.close()
    }
    process.onExit.push(shut)
    const close = async () => {
      port.isDraining = true
      this.ports.delete(url)
      const isBusy = () => port.sessions.some((session) => session.callsUnderWay > 0)
      for (let waitedMs = 0; waitedMs < DRAIN_MS && isBusy(); waitedMs += DRAIN_POLL_MS)
        await process.clock.sleep(DRAIN_POLL_MS)
      shut()
    }
    return { url, close }
  }

  /** A frozen process accepts a connection, as its kernel does, and then says nothing. */
  connect(caller: Caller, url: string, storeId: string | undefined) {
    const { hostname } = new URL(url)
    const { process } = caller
    this.scheduler.after(this.delayMs(process.host, hostname), () => {
      const port = this.ports.get(url)
      if (port && (storeId ?? port.storeId) === port.storeId)
        return void port.sessions.push(new Session(this, port, caller))
      const cause = Object.assign(new Error('refused'), { code: 'ECONNREFUSED' })
      const refuse = () => caller.onClose(unavailable(`Cannot reach ${url}`, cause))
      process.after(this.delayMs(hostname, process.host), refuse, `hears ${url} refuse`)
    })
  }

  delayMs(from: string, to: string) {
    const { scheduler } = this
    const isStalled = scheduler.random.chance(this.stallRate)
    const ownMs = isStalled ? scheduler.between(20, 6000) : this.latencyMs * scheduler.random()
    return ownMs + this.links.delayMs(from, to)
  }

  isReset(message: string) {
    const isReset = this.scheduler.random.chance(this.resetRate)
    if (isReset) this.scheduler.note('fault', `a connection is reset at ${message}`)
    return isReset
  }
}
