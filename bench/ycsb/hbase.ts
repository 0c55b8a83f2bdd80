import { fileURLToPath } from 'node:url'
import { startHBase, startJava } from '../../test/interop/hbase.js'
import type { Contender } from './contender.js'

const DRIVER = fileURLToPath(new URL('Driver.java', import.meta.url))
/** Of the heap, for the block cache and again for MemStores. The rest is HBase's to work in. */
const HEAP_SHARE = 0.25

/** Standalone HBase on local files, which hands each write to the kernel and never syncs it. */
export async function startHBaseContender(memoryBytes: number): Promise<Contender> {
  const server = await startHBase({
    jvmOptions: [`-Xmx${memoryBytes / HEAP_SHARE}`, '-XX:+UseG1GC'],
    settings: {
      'hfile.block.cache.size': HEAP_SHARE,
      'hbase.regionserver.global.memstore.size': HEAP_SHARE,
      'hbase.regionserver.msginterval': 3000,
    },
  })
  const driver = await startJava(DRIVER, [], {
    server,
    jvmOptions: ['-Xmx1g', '-XX:+UseParallelGC'],
  })
  await driver.receive()
  return {
    serverPid: server.pid,
    async run({ workload, callers, seconds, rate, records }) {
      driver.send([workload, callers, seconds, rate, records].join(' '))
      const [operations, elapsed, ...latenciesNs] = (await driver.receive()).split(' ').map(Number)
      return { operations: operations!, seconds: elapsed!, latenciesNs }
    },
    async stop() {
      await driver.close()
      await server.stop()
    },
  }
}
