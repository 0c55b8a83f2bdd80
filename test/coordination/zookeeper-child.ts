// `join HOSTS...` joins a cluster, and leaves when its input ends. `launch` starts a ZooKeeper.
import { text } from 'node:stream/consumers'
import { startZooKeeper } from '../../scripts/zookeeper/index.js'
import { connectZooKeeper } from '../../src/coordination/zookeeper.js'

const [role, ...allHosts] = process.argv.slice(2)
if (role === 'launch') {
  console.log((await startZooKeeper()).port)
} else {
  const coordinators = allHosts.map((hosts) =>
    connectZooKeeper({
      hosts,
      storeId: 'child',
      secret: undefined,
      sessionTimeoutMs: 60_000,
      onError: () => undefined,
    }),
  )
  for (const [index, coordinator] of coordinators.entries()) coordinator.announce(`s${index}`)
  await text(process.stdin)
  await Promise.all(coordinators.map((coordinator) => coordinator.close()))
  console.log(process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length)
}
