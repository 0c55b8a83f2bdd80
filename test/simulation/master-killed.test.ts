import { expect, test } from 'vitest'
import { comeToRest } from './checks/rest.js'
import type { Cluster } from './cluster.js'
import { checkRecovery, investigate } from './simulate.js'
import { TABLE, Workload } from './workload.js'

/** Killing before each call is killing after the one before. Heartbeats change nothing. */
const NOT_A_STEP = /^done |heartbeat|directions|members\//

/** Calls `arm` when the steps begin that the master is to be killed at. It ends when they do. */
type Episode = (cluster: Cluster, workload: Workload, arm: () => void) => Promise<void>

/** With writes in both HFiles and logs. */
async function startWithData(cluster: Cluster, workload: Workload) {
  const db = await cluster.connect('client', 30_000)
  await workload.createTable(db, ['r02'])
  const table = db.table(TABLE)
  await workload.putMany(table, workload.rows)
  await table.flush()
  for (const row of workload.rows) await workload.append(table, row)
  await comeToRest(cluster)
  return table
}

const episodes: Record<string, Episode> = {
  async 'a first start'(cluster, workload, arm) {
    arm()
    await workload.createTable(await cluster.connect('client', 30_000), ['r02'])
  },
  async 'a recovery'(cluster, workload, arm) {
    await startWithData(cluster, workload)
    arm()
    cluster.servers.find(({ server }) => server!.regionIds().length > 0)!.process.kill()
    await comeToRest(cluster)
  },
  async 'a split'(cluster, workload, arm) {
    const table = await startWithData(cluster, workload)
    arm()
    await Promise.all([table.split('r01'), workload.append(table, 'r00')])
    expect(await table.regions()).toHaveLength(3)
  },
}

test.each(Object.entries(episodes))(
  'with the master killed at each step of %s, every region ends with one owner',
  async (_, episode) => {
    let step = 0
    for (let wasKilled = true; wasKilled; step++) {
      wasKilled = false
      const problem = await investigate(1, async (cluster) => {
        cluster.zookeeper.sessionTimeoutMs = 2000
        cluster.start(1, 2)
        const workload = new Workload(cluster.scheduler, 4, 10)
        const { process } = cluster.masters[0]!
        let stepsLeft = step
        await episode(cluster, workload, () => {
          process.beforeStep = (name) => {
            if (!NOT_A_STEP.test(name) && stepsLeft-- === 0) process.kill()
          }
        })
        process.beforeStep = undefined
        wasKilled = !process.isAlive
        await checkRecovery(cluster, workload)
      })
      expect(problem, `step ${step}`).toBeUndefined()
    }
    expect(step).toBeGreaterThan(20)
  },
)
