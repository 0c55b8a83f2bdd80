import { test } from 'vitest'
import { hasCode } from '../../src/model/errors.js'
import { type SeededRandom, seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { TestStore } from '../support/store.js'
import { Model } from './model.js'
import { bytes, randomFamily, randomLayout, Workload } from './workload.js'

const STEPS = 500

function randomSettings(random: SeededRandom) {
  return {
    flushSizeBytes: random.pick([2048, 16_384, 1 << 26]),
    splitSizeBytes: random.pick([30_000, 1 << 30]),
    memstoreBytes: random.pick([65_536, 1 << 26]),
    blockCacheBytes: random.pick([0, 8192, 1 << 24]),
    walSegmentBytes: random.pick([500, 1 << 20]),
    maxWalBytes: random.pick([20_000, 1 << 30]),
    majorCompactionPeriodMs: random.pick([20_000, 0]),
    random,
  }
}

test.for(seeds(24))('the store answers as a naive model does (seed %i)', async (seed) => {
  const random = seededRandom(seed)
  const names = ['f', 'g', 'h'].slice(0, 1 + random.int(3))
  const families = Object.fromEntries(names.map((name) => [name, randomFamily(random)]))
  const store = await TestStore.withTable({ families }, randomSettings(seededRandom(-seed)))
  store.clock.sleepMovesWall = false
  const now = () => BigInt(store.clock.now())
  const workload = new Workload(random, new Model(families, now), () => store.table, now)
  const upkeepShare = random.pick([0.005, 0.03, 0.1])
  const slowShare = random.pick([0, 0.3])
  const slowness = seededRandom(seed + 0.5e9)
  let snapshot: Model | undefined
  /** Runs beside the next calls. */
  let upkeep: Promise<unknown> = Promise.resolve()

  const online = [
    () => store.table.flush(),
    () => store.table.flush(),
    () => store.table.compact(),
    () => store.table.compact({ major: true }),
    () => store.table.split(random.chance(0.5) ? bytes(workload.row()) : undefined),
    async () => store.clock.tick(),
    async () => {
      const ids = (await store.table.regions()).map((region) => region.id).slice(-3)
      // An automatic split may get there first.
      if (ids.length > 1) await store.table.merge(ids).catch(unless('INVALID_ARGUMENT'))
    },
  ]
  const offline = [
    () => store.restart(),
    () => store.crash(),
    () => store.db.alterTable('t', { families: { f: randomLayout(random) } }),
    async () => {
      if (snapshot) {
        await store.db.dropTable('t')
        await store.db.restoreSnapshot('s')
        await store.db.deleteSnapshot('s')
        workload.model = snapshot
        snapshot = undefined
      } else {
        await store.db.createSnapshot('t', 's')
        snapshot = workload.model.copy()
      }
    },
  ]

  for (let step = 0; step < STEPS; step++) {
    store.fs.intercept = () => (slowness.chance(slowShare) ? new Promise(setImmediate) : undefined)
    store.clock.advance(random.chance(0.02) ? 3000 : 40)
    await workload.write()
    if (random.chance(0.4)) await workload.expectGet()
    if (random.chance(0.1)) await workload.expectScan()
    if (!random.chance(upkeepShare)) continue
    await upkeep
    if (random.chance(0.25)) await random.pick(offline)()
    else upkeep = random.pick(online)()
    await workload.expectEverything()
  }
  await upkeep
  await store.expectInEveryState(() => workload.expectEverything())
})

function unless(code: string) {
  return (error: unknown) => {
    if (!hasCode(error, code)) throw error
  }
}
