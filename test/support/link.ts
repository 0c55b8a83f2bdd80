import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

export type Direction = 'toServer' | 'toClient'

/** A TCP proxy on loopback that fails when it is told to. */
export interface Link {
  readonly port: number
  /** Destroys the open connections. New ones are served. */
  cut(): void
  /** A silent partition: no byte and no close gets through, on open connections or new ones. */
  stall(): void
  /** Cuts, and resets each new connection at once. The port stays bound, so nobody else takes it. */
  refuse(): void
  /** Ends a stall, delivering what it held back, or a refusal. */
  resume(): void
  /** Lets `count` more bytes go that way, and cuts the connection that carries the next. */
  cutAfterBytes(count: number, direction: Direction): Promise<void>
  close(): Promise<void>
}

const HOST = '127.0.0.1'

export async function startLink(targetPort: number): Promise<Link> {
  const sockets = new Set<Socket>()
  const fuses = new Map<Direction, { bytesLeft: number; onBlown: () => void }>()
  let state: 'open' | 'stalled' | 'refusing' = 'open'
  let heldBack: (() => void)[] = []

  function deliver(step: () => void) {
    if (state === 'stalled') heldBack.push(step)
    else step()
  }

  function forward(from: Socket, to: Socket, direction: Direction) {
    sockets.add(from)
    from.on('error', () => undefined)
    from.on('end', () => deliver(() => to.end()))
    from.on('close', () => {
      sockets.delete(from)
      deliver(() => to.destroySoon())
    })
    from.on('data', (chunk) => {
      // One chunk at a time, so that a stall or a slow reader pushes back on the writer.
      from.pause()
      deliver(() => {
        const fuse = fuses.get(direction)
        if (!fuse || chunk.length <= fuse.bytesLeft) {
          if (fuse) fuse.bytesLeft -= chunk.length
          to.write(chunk, () => from.resume())
          return
        }
        fuses.delete(direction)
        to.write(chunk.subarray(0, fuse.bytesLeft), () => {
          from.destroy()
          fuse.onBlown()
        })
      })
    })
  }

  function cut() {
    heldBack = []
    for (const socket of sockets) socket.destroy()
  }

  const options = { allowHalfOpen: true, noDelay: true }
  const server = createServer(options, (client) => {
    if (state === 'refusing') return void client.on('error', () => undefined).resetAndDestroy()
    const target = connect({ ...options, host: HOST, port: targetPort })
    forward(client, target, 'toServer')
    forward(target, client, 'toClient')
  })
  await once(server.listen(0, HOST), 'listening')

  return {
    port: (server.address() as AddressInfo).port,
    cut,
    stall() {
      state = 'stalled'
    },
    refuse() {
      state = 'refusing'
      cut()
    },
    resume() {
      state = 'open'
      for (const step of heldBack.splice(0)) step()
    },
    cutAfterBytes(count, direction) {
      return new Promise((onBlown) => fuses.set(direction, { bytesLeft: count, onBlown }))
    },
    async close() {
      cut()
      await new Promise((closed) => server.close(closed))
    },
  }
}
