import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { afterAll, beforeAll, describe } from 'vitest'
import { type Database, open } from '../../src/index.js'
import { startCluster } from '../support/cluster.js'
import { hasZooKeeper } from '../support/zookeeper.js'
import { describeClient } from './contract.js'

interface Running {
  db: Database
  stop(): Promise<unknown>
}

async function inMemory(): Promise<Running> {
  const db = await open('memory:')
  return { db, stop: () => db.close() }
}

async function inFolder(): Promise<Running> {
  const folder = await mkdtemp(`${tmpdir()}/windrow-`)
  const db = await open(folder)
  return { db, stop: () => db.close().then(() => rm(folder, { recursive: true })) }
}

async function served(): Promise<Running> {
  const host = await inFolder()
  const db = await open((await host.db.listen({ port: 0 })).url)
  return { db, stop: () => db.close().then(() => host.stop()) }
}

describe.for([
  ['in memory', inMemory, true],
  ['in a folder', inFolder, true],
  ['served', served, true],
  ['as a cluster', () => startCluster(2, 3), hasZooKeeper],
] as const)('a store', ([where, start, canRun]) => {
  describe.skipIf(!canRun)(`${where}`, () => {
    let running: Running
    beforeAll(async () => void (running = await start()))
    afterAll(() => running.stop())
    describeClient(() => running.db)
  })
})
