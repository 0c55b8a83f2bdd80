import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { startWindrow, type WindrowProcess } from '../../scripts/cluster-process.js'
import { type Link, startLink } from '../support/link.js'

const HOST = '127.0.0.1'
const WARN_LEVEL = 40
/** A warning with such a reason is a caught bug, which no fault excuses. */
const BUG =
  /Windrow bug|is damaged|Cannot (read|set) propert|is not (a function|iterable)|out of range|ENOENT|EBADF/

export interface Surroundings {
  readonly folder: string
  readonly zookeeperPort: number
  readonly fail: (problem: string) => void
}

/** Below the ports that the kernel hands out, one of which could be taken during a restart. */
async function lastingPort(): Promise<number> {
  const port = randomInt(10_000, 20_000)
  const server = createServer().listen(port, HOST)
  try {
    await once(server, 'listening')
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return lastingPort()
    throw error
  }
  await once(server.close(), 'close')
  return port
}

/** A master or a region server at one address, through all its restarts. */
export class Node {
  /** When it last said that it was the active master. */
  activeAtMs = 0
  /** How often it has logged each message. */
  readonly logged = new Map<string, number>()
  private running: WindrowProcess | undefined

  private constructor(
    readonly name: string,
    private readonly args: readonly string[],
    private readonly port: number,
    readonly link: Link | undefined,
    readonly zookeeperLink: Link,
    private readonly surroundings: Surroundings,
  ) {}

  static async create(name: string, args: string[], isLinked: boolean, around: Surroundings) {
    const port = await lastingPort()
    const link = isLinked ? await startLink(port) : undefined
    return new Node(name, args, port, link, await startLink(around.zookeeperPort), around)
  }

  get url() {
    return `ws://${HOST}:${this.link?.port ?? this.port}`
  }

  async start() {
    const { folder, fail } = this.surroundings
    const args = [
      ...this.args,
      `--data=${join(folder, 'data')}`,
      `--zookeeper=${HOST}:${this.zookeeperLink.port}`,
      `--port=${this.port}`,
      ...(this.link ? [`--advertise=${HOST}:${this.link.port}`] : []),
    ]
    const running = (this.running = await startWindrow(args, { onLine: (line) => this.read(line) }))
    void running.ended.then((status) => {
      if (this.running === running) fail(`${this.name} exited by itself, with status ${status}`)
    })
  }

  async kill() {
    await this.end('SIGKILL')
  }

  async stop() {
    const status = await this.end('SIGTERM')
    if (status !== 0) throw new Error(`${this.name} exited with status ${status} on SIGTERM`)
  }

  freeze() {
    this.running?.child.kill('SIGSTOP')
  }

  thaw() {
    this.running?.child.kill('SIGCONT')
  }

  private end(signal: NodeJS.Signals) {
    const { running } = this
    this.running = undefined
    return running?.stop(signal)
  }

  private read(line: string) {
    const { folder, fail } = this.surroundings
    appendFileSync(join(folder, `${this.name}.log`), `${line}\n`)
    // Node prints an uncaught error as plain text.
    if (!line.startsWith('{"level":')) return fail(`${this.name} printed: ${line}`)
    const { level, msg } = JSON.parse(line) as { level: number; msg: string }
    if (level > WARN_LEVEL || BUG.test(line)) fail(`${this.name} logged: ${line}`)
    if (msg === 'This master is active') this.activeAtMs = performance.now()
    this.logged.set(msg, (this.logged.get(msg) ?? 0) + 1)
  }
}
