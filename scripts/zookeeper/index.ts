import { spawn, type ChildProcess } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { once } from 'node:events'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { installZooKeeper } from './install.js'
import { QUICK_START, tether } from './java.js'

export interface ZooKeeperOptions {
  /** By default, a free one. */
  port?: number
  /** Where its data is kept, also after `stop`. By default, a temporary folder that `stop` removes. */
  folder?: string
}

export interface ZooKeeper {
  readonly hosts: string
  readonly port: number
  /** Kills it, and starts it on the same port after `downMs`. */
  restart(options?: { wipe?: boolean; downMs?: number }): Promise<void>
  stop(): Promise<void>
}

const HOST = '127.0.0.1'
const MAIN = 'org.apache.zookeeper.server.ZooKeeperServerMain'
const DATA = 'zookeeper-data'
const START_TIMEOUT_MS = 60_000
const KEPT_LOG_LENGTH = 4000

const SETTINGS = [
  `clientPortAddress=${HOST}`,
  `dataDir=./${DATA}`,
  'admin.enableServer=false',
  // Sessions expire on a tick.
  'tickTime=500',
  'maxSessionTimeout=60000',
  // Every client has the same address.
  'maxClientCnxns=0',
  // Windrow keeps nothing in it that must outlast a power cut.
  'forceSync=no',
  'preAllocSize=1024',
]

/** Starts a real ZooKeeper on loopback, and resolves when it serves. It cannot outlive this process. */
export async function startZooKeeper(options: ZooKeeperOptions = {}): Promise<ZooKeeper> {
  const { java, classPath } = await installZooKeeper()
  const port = options.port ?? (await freePort())
  const folder = resolve(options.folder ?? (await mkdtemp(join(tmpdir(), 'windrow-zookeeper-'))))
  const scratchFolder = options.folder === undefined ? folder : undefined
  let kill: (() => Promise<void>) | undefined
  let isStopped = false
  let lastStep: Promise<unknown> = Promise.resolve()

  function inOrder(step: () => Promise<void>): Promise<void> {
    const result = lastStep.then(step)
    lastStep = result.catch(() => undefined)
    return result
  }

  async function launch(): Promise<void> {
    if (!(await isFree(port))) throw new Error(`Cannot start ZooKeeper: port ${port} is in use`)
    await mkdir(folder, { recursive: true })
    await writeFile(join(folder, 'zoo.cfg'), [`clientPort=${port}`, ...SETTINGS, ''].join('\n'))
    const flags = ['-XX:-UsePerfData', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn']
    // Detached, so that Ctrl-C leaves it running while its clients close their sessions.
    const child = spawn(java, [...QUICK_START, ...flags, '-cp', classPath, MAIN, './zoo.cfg'], {
      cwd: folder,
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    })
    await once(child, 'spawn')
    const ended = tether(child, scratchFolder)
    kill = () => {
      child.kill('SIGKILL')
      return ended
    }
    await untilServing(child, port)
  }

  function stop(): Promise<void> {
    isStopped = true
    return inOrder(async () => {
      await kill?.()
      if (scratchFolder) await rm(scratchFolder, { recursive: true, force: true })
    })
  }

  function restart({ wipe = false, downMs = 0 } = {}): Promise<void> {
    if (isStopped) return Promise.reject(new Error('This ZooKeeper was stopped for good'))
    return inOrder(async () => {
      await kill?.()
      if (wipe) await rm(join(folder, DATA), { recursive: true, force: true })
      await sleep(downMs)
      await launch()
    })
  }

  await launch().catch(async (error: unknown) => {
    await stop()
    throw error
  })
  return { hosts: `${HOST}:${port}`, port, restart, stop }
}

async function untilServing(child: ChildProcess, port: number): Promise<void> {
  let log = ''
  child.stderr?.on('data', (chunk: Buffer) => {
    log = (log + chunk.toString()).slice(-KEPT_LOG_LENGTH)
  })
  const deadline = performance.now() + START_TIMEOUT_MS
  do {
    await sleep(50)
    if (child.exitCode !== null || child.signalCode !== null || performance.now() > deadline) {
      throw new Error(`ZooKeeper did not start on port ${port}:\n${log}`)
    }
  } while (!(await isServing(port)))
}

async function isServing(port: number): Promise<boolean> {
  const socket = connect({ host: HOST, port, signal: AbortSignal.timeout(1000) })
  socket.write('srvr')
  return (await text(socket).catch(() => '')).includes('Mode: standalone')
}

/** Below the ports that the kernel hands out, one of which could be taken during a restart. */
async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(20_000, 32_000)
    if (await isFree(port)) return port
  }
  throw new Error(`Cannot start ZooKeeper: found no port to listen on at ${HOST}`)
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer((socket) => socket.destroy()).listen(port, HOST)
  try {
    await once(server, 'listening')
  } catch {
    return false
  }
  await once(server.close(), 'close')
  return true
}
