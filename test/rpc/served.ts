import { once } from 'node:events'
import type { Socket } from 'node:net'
import { Packr } from 'msgpackr/pack'
import { onTestFinished, vi } from 'vitest'
import { type ClientOptions, WebSocket } from 'ws'
import { type ConnectOptions, type ListenOptions, open } from '../../src/index.js'
import type { TableOptions } from '../../src/index.js'
import type { ErrorReport } from '../../src/model/errors.js'
import { PROTOCOL } from '../../src/rpc/limits.js'
import { Tokens } from '../../src/rpc/tokens.js'
import { startLink } from '../support/link.js'
import { ROOT, TestStore } from '../support/store.js'

export const packr = new Packr({ useRecords: false, variableMapSize: true })

export async function connect(url: string, options: ConnectOptions = {}) {
  const db = await open(url, options)
  onTestFinished(() => db.close())
  return db
}

/** A store in memory with the table t, listening on loopback. */
export async function serve(options: ListenOptions = {}, table: Partial<TableOptions> = {}) {
  const store = await TestStore.withTable(table)
  const logged: { reason?: string; message: string }[] = []
  const note = (fields: object, message: string) => void logged.push({ ...fields, message })
  const listen = (port: number) =>
    store.db.listen({ log: { info: note, warn: note }, ...options, port })
  const listener = await listen(0)
  const { url } = listener
  const port = Number(new URL(url).port)
  return {
    store,
    listener,
    url,
    port,
    logged,
    reasons: () => logged.map(({ reason }) => reason),
    tokens: new Tokens(store.fs, ROOT),
    region: (await store.table.regions())[0]!.id,
    listenAgain: () => listen(port),
  }
}

/** The same, with a client that reaches it through a link which can fail. */
export async function serveThroughLink(
  options: ConnectOptions = {},
  schema: Partial<TableOptions> = {},
) {
  const served = await serve({}, schema)
  const link = await startLink(served.port)
  onTestFinished(() => link.close())
  const db = await connect(`ws://127.0.0.1:${link.port}`, options)
  const table = db.table('t')
  await table.get('so that it is connected')
  return {
    ...served,
    link,
    db,
    table,
    /** The server gets the call, the client gets no answer, and `meanwhile` runs before it can try again. */
    async losingReply<T>(
      this: void,
      call: () => Promise<T>,
      meanwhile = async (): Promise<unknown> => {},
    ) {
      const lost = link.cutAfterBytes(0, 'toClient')
      const outcome = call()
      outcome.catch(() => {})
      await lost
      link.refuse()
      await meanwhile()
      link.resume()
      return outcome
    },
  }
}

export interface Answer {
  result?: any
  error?: ErrorReport
}

/** A client that sends what it is told to. */
export class RawClient {
  readonly closed: Promise<unknown>
  private lastId = 0
  private readonly awaited = new Map<number, (answer: Answer) => void>()

  private constructor(
    readonly socket: WebSocket,
    readonly tcp: Socket,
  ) {
    this.closed = new Promise((resolve) => socket.on('close', resolve))
    socket.on('message', (frame: Buffer) => {
      for (const [id, result, error] of packr.unpack(frame)) {
        this.awaited.get(id)?.({ result, error })
        this.awaited.delete(id)
      }
    })
  }

  /** Fails with the HTTP status if it is refused. */
  static async open(url: string, options: ClientOptions = {}, protocol = PROTOCOL) {
    const socket = new WebSocket(url, protocol, options)
    socket.on('error', () => {})
    onTestFinished(() => socket.terminate())
    const [[response]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')])
    return new RawClient(socket, response.socket)
  }

  static withToken(url: string, token: string) {
    return RawClient.open(url, { headers: { authorization: `Bearer ${token}` } })
  }

  call(method: unknown, ...args: unknown[]) {
    return new Promise<Answer>((resolve) => {
      this.awaited.set(++this.lastId, resolve)
      this.socket.send(packr.pack([[this.lastId, method, args]]))
    })
  }

  /** Begins a WebSocket frame that claims to have `length` bytes. */
  beginFrame(length: number) {
    const header = Buffer.alloc(14)
    header.writeUInt16BE(0x82ff)
    header.writeBigUInt64BE(BigInt(length), 2)
    this.tcp.write(header)
  }
}

/** Takes over the periodic timers, by which both ends count time. Returns what lets seconds pass. */
export function controlTicks() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  return async (seconds: number) => {
    for (let i = 0; i < seconds; i++) {
      vi.advanceTimersByTime(1000)
      await pause(2)
    }
  }
}

export function pause(ms: number) {
  return new Promise((resolve) => setTimeout(resolve, ms))
}

/** Unlike vi.waitUntil, it leaves fake timers alone. */
export async function until(condition: () => unknown) {
  const deadline = performance.now() + 30_000
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${String(condition)}`)
    await pause(2)
  }
}

/** Holds back the store's syncs, and so its writes, until what it returns is called. */
export function holdSyncs({ fs }: TestStore) {
  let release!: () => void
  const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)))
  fs.intercept = ({ name }) => (name === 'sync' ? released : undefined)
  onTestFinished(release)
  return release
}
