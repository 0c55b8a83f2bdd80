import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { launchJvm, QUICK_START, type JavaOptions, type Settings } from './jvm.js'

/** Where a running HBase is. Plain data, so that it can pass between processes. */
export interface HBase {
  pid: number
  zookeeperPort: number
  masterPort: number
  regionServerPort: number
  /** hbase.rootdir: store files lie in data/<namespace>/<table>/<region>/<family>/. */
  rootFolder: string
  /** What a client needs to find it. */
  settings: Settings
}

export interface OwnedHBase extends HBase {
  /** The end of its log. */
  log(): string
  /** Kills it and removes its data. */
  stop(): Promise<void>
}

const LOOPBACK = '127.0.0.1'
const READY = 'Master has completed initialization'
const START_TIMEOUT_MS = 180_000
const LOG_LENGTH = 64 * 1024

const LOOPBACK_ONLY: Settings = {
  'hbase.master.hostname': 'localhost',
  'hbase.master.ipc.address': LOOPBACK,
  'hbase.master.info.port': -1,
  'hbase.unsafe.regionserver.hostname': 'localhost',
  'hbase.regionserver.ipc.address': LOOPBACK,
  'hbase.regionserver.info.port': -1,
  'hbase.zookeeper.property.clientPortAddress': LOOPBACK,
}

// These shorten waits in start-up and DDL. Reads, writes, flushes and compactions keep their defaults.
const SHORT_WAITS: Settings = {
  'hbase.master.wait.on.regionservers.mintostart': 1,
  'hbase.master.wait.on.regionservers.maxtostart': 1,
  'hbase.regionserver.msginterval': 200,
  'hbase.procedure.remote.dispatcher.delay.msec': 5,
  'hbase.assignment.dispatch.wait.msec': 5,
  // Two busy cores can stall a JVM for longer than the usual limits.
  'hbase.master.start.timeout.localHBaseCluster': START_TIMEOUT_MS,
  'zookeeper.session.timeout.localHBaseCluster': START_TIMEOUT_MS,
  'hbase.zookeeper.property.maxSessionTimeout': START_TIMEOUT_MS,
}

/** Starts a standalone HBase (ZooKeeper, master and region server in one JVM) on empty data. */
export async function startHBase(options: Omit<JavaOptions, 'server'> = {}): Promise<OwnedHBase> {
  const [zookeeperPort, masterPort, regionServerPort] = await threeFreePorts()
  const jvm = await launchJvm('org.apache.hadoop.hbase.master.HMaster', ['start'], {
    server: { settings: clientSettings(zookeeperPort) },
    settings: {
      ...LOOPBACK_ONLY,
      ...SHORT_WAITS,
      'hbase.tmp.dir': '${java.io.tmpdir}',
      'hbase.master.port': masterPort,
      'hbase.regionserver.port': regionServerPort,
      ...options.settings,
    },
    jvmOptions: [
      '-Dlog.level=warn',
      '-Dzookeeper.forceSync=no',
      ...(options.jvmOptions ?? QUICK_START),
    ],
  })

  let log = ''
  const stop = async (): Promise<void> => {
    jvm.child.kill('SIGKILL')
    await jvm.ended
  }
  const timeout = setTimeout(() => jvm.child.kill('SIGKILL'), START_TIMEOUT_MS)
  const ready = new Promise<boolean>((resolve) => {
    for (const output of [jvm.child.stdout, jvm.child.stderr]) {
      output?.setEncoding('utf8').on('data', (text: string) => {
        log += text
        if (log.includes(READY)) resolve(true)
        log = log.slice(-LOG_LENGTH)
      })
    }
  })
  const started = await Promise.race([ready, jvm.ended.then(() => false)])
  clearTimeout(timeout)
  if (!started) throw new Error(`HBase ended, or was not ready in ${START_TIMEOUT_MS} ms:\n${log}`)

  return {
    pid: jvm.child.pid!,
    zookeeperPort,
    masterPort,
    regionServerPort,
    rootFolder: join(jvm.folder, 'hbase'),
    settings: clientSettings(zookeeperPort),
    log: () => log,
    stop,
  }
}

export function clientSettings(zookeeperPort: number): Settings {
  return {
    'hbase.zookeeper.quorum': LOOPBACK,
    'hbase.zookeeper.property.clientPort': zookeeperPort,
    // The client polls for the end of DDL in multiples of this pause.
    'hbase.client.pause': 20,
    'hbase.client.retries.number': 25,
  }
}

async function threeFreePorts(): Promise<[number, number, number]> {
  const listeners = Array.from({ length: 3 }, () => createServer().listen(0, LOOPBACK))
  await Promise.all(listeners.map((listener) => once(listener, 'listening')))
  const ports = listeners.map((listener) => (listener.address() as AddressInfo).port)
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')))
  return ports as [number, number, number]
}
