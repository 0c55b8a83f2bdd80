import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { open } from '../src/database/open.js'
import { checkInteger } from '../src/model/check.js'
import { toError } from '../src/model/errors.js'
import { DEFAULT_PORT } from '../src/rpc/limits.js'
import { startWindrow, type WindrowProcess } from './cluster-process.js'
import { startZooKeeper, type ZooKeeper } from './zookeeper/index.js'

/* npm run cluster -- [--data DIR] [--port FIRST], where a first port of 0 takes any that are free. */

const MASTER_COUNT = 2
const SERVER_COUNT = 3
const READY_MS = 20_000
const PINO_WARN = 40

const stopping = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort())
process.stdout.on('error', () => stopping.abort())

let zookeeper: ZooKeeper | undefined
const masters: WindrowProcess[] = []
const servers: WindrowProcess[] = []
let isReady = false

/** While it starts, only trouble is shown. */
function printLog(name: string, line: string): void {
  if (!line.startsWith('{')) return console.log(`${name}: ${line}`)
  const entry = JSON.parse(line) as Record<string, unknown> & { level: number; msg: string }
  const { level, msg, time: _time, pid: _pid, hostname: _hostname, name: _name, ...fields } = entry
  if (level < PINO_WARN && (!isReady || stopping.signal.aborted)) return
  console.log(`${name}: ${msg}`, Object.keys(fields).length > 0 ? JSON.stringify(fields) : '')
}

async function untilReady(): Promise<void> {
  await using db = await open(masters.map(({ url }) => url))
  const signal = AbortSignal.timeout(READY_MS)
  while (!signal.aborted && !stopping.signal.aborted) {
    const status = await db.status({ signal }).catch(() => undefined)
    if (status?.servers.length === SERVER_COUNT && status.standbys.length === MASTER_COUNT - 1)
      return
    await sleep(50)
  }
  if (!stopping.signal.aborted) throw new Error('No master became active with all the servers')
}

async function run(): Promise<void> {
  const { values } = parseArgs({
    options: { data: { type: 'string', default: 'data' }, port: { type: 'string' } },
  })
  const firstPort = checkInteger('--port', Number(values.port ?? DEFAULT_PORT), 0, 65_530)
  console.log('Starting ZooKeeper')
  zookeeper = await startZooKeeper()
  const shared = ['--zookeeper', zookeeper.hosts, '--data', values.data]
  const launch = async (index: number): Promise<void> => {
    const [role, group] = index < MASTER_COUNT ? ['master', masters] : ['regionserver', servers]
    const name = `${role} ${index < MASTER_COUNT ? index + 1 : index + 1 - MASTER_COUNT}`
    const port = String(firstPort && firstPort + index)
    const started = await startWindrow([role, ...shared, '--port', port], {
      onLine: (line) => printLog(name, line),
    })
    group.push(started)
    console.log(`${name.padEnd(15)} ${started.url}  pid ${started.child.pid}`)
    void started.ended.then(() => stopping.signal.aborted || console.log(`${name} has ended`))
  }
  // All are waited for, so that a failure leaves none that is not known.
  const launches = Array.from({ length: MASTER_COUNT + SERVER_COUNT }, (_, index) => launch(index))
  await Promise.allSettled(launches)
  await Promise.all(launches)
  await untilReady()
  if (stopping.signal.aborted) return
  isReady = true
  const urls = masters.map(({ url }) => url).sort()
  console.log(`
The cluster is ready, on ${resolve(values.data)} and ZooKeeper at ${zookeeper.hosts}. Connect with

  npx windrow shell --connect ${urls.join(',')}
  await open(${JSON.stringify(urls)})

Ctrl-C stops it.`)
  await new Promise((stopped) => stopping.signal.addEventListener('abort', stopped))
}

try {
  await run()
} catch (error) {
  console.error(toError(error).message)
  process.exitCode = 1
}
stopping.abort()
console.log('Stopping')
// Masters first, so that no region is moved to a server that is about to stop.
for (const group of [masters, servers]) await Promise.all(group.map((each) => each.stop()))
await zookeeper?.stop()
console.log('Stopped')
