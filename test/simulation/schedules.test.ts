import { describe, expect, test } from 'vitest'
import type { RegionService } from '../../src/rpc/services.js'
import { seeds } from '../support/seeds.js'
import type { Sabotage } from './cluster.js'
import { randomSchedule } from './schedule.js'
import { investigate, simulate } from './simulate.js'
import { Violation } from './world/scheduler.js'

test.each(seeds(12))('a cluster keeps its promises under fault schedule %i', async (seed) => {
  expect(await investigate(seed, randomSchedule)).toBeUndefined()
})

test('a seed gives the same trace, whatever ran before', async () => {
  const traceOf = async (seed: number) => {
    const trace: string[] = []
    await simulate(seed, randomSchedule, { trace })
    return trace
  }
  const first = await traceOf(3)
  expect(first.length).toBeGreaterThan(1000)
  expect(await traceOf(4)).not.toEqual(first)
  expect(await traceOf(3)).toEqual(first)
})

const blindToFences: Sabotage = (world) => ({
  ...world,
  fs: {
    ...world.fs,
    list: (path) =>
      world.fs.list(path).then((entries) => (path.includes('/fences/') ? [] : entries)),
  },
})

const impatient: Sabotage = (world) => ({
  ...world,
  clock: { ...world.clock, sleep: (ms) => world.clock.sleep(Math.min(ms, 50)) },
})

const deafToTags: Sabotage = (world) => ({
  ...world,
  listen(services, storeId) {
    const regions = () => {
      const real = services.regions()
      if (!real) return undefined
      const mutate: RegionService['mutate'] = (regionId, operations, spec) =>
        real.mutate(regionId, operations, { ...spec, tag: undefined })
      return new Proxy(real, {
        get: (_, name) => (name === 'mutate' ? mutate : Reflect.get(real, name).bind(real)),
      })
    }
    return world.listen({ ...services, regions }, storeId)
  },
})

describe('the simulation finds the harm', () => {
  test.each([
    ['when servers never see their fence', blindToFences, ['two owners', 'lost or stale']],
    ['when nobody waits for a lease to end', impatient, ['two owners', 'lost or stale']],
    ['when writes lose their tags', deafToTags, ['doubled']],
  ])('%s', async (_, sabotage, kinds) => {
    let found: string | undefined
    for (let seed = 1; seed <= 200 && !kinds.includes(found!); seed++) {
      const failure = await simulate(seed, randomSchedule, { sabotage })
      if (failure instanceof Violation) found = failure.kind
    }
    expect(kinds).toContain(found)
  })
})
