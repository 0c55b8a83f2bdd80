import { expect, test } from 'vitest'
import type { Call, Fault } from '../../src/fs/memory.js'
import { MemoryFileSystem, open } from '../../src/index.js'
import { FakeClock } from '../support/clock.js'
import { type SeededRandom, seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { ROOT } from '../support/store.js'
import { expectLedger, LEDGER_FAMILIES, type Progress, writeEntry } from './ledger.js'

const ROWS = ['a', 'd', 'g', 'k', 'p', 'u']

/** What the workload had been told when the power failed. */
interface Told {
  tables: Map<string, Map<string, Progress>>
}

function optionsFor(fs: MemoryFileSystem, random: SeededRandom, onError: (error: Error) => void) {
  const sizes = { flushSizeBytes: 8192, walSegmentBytes: 1500, splitSizeBytes: 24_000 }
  return { fs, clock: new FakeClock(), random, onError, ...sizes }
}

/** Writers run beside each thing that the store does with files. */
async function runWorkload(fs: MemoryFileSystem, random: SeededRandom, told: Told) {
  const errors: Error[] = []
  const options = optionsFor(fs, random, (error) => errors.push(error))
  let db = await open(ROOT, options)
  await db.createTable('t', { families: LEDGER_FAMILIES, splits: ['k'] })
  const rows = new Map(ROWS.map((row) => [row, { acknowledged: 0, begun: 0 }]))
  told.tables.set('t', rows)

  const write = () =>
    Promise.all(
      Array.from(rows, async ([row, progress]) => {
        for (let left = random.int(3); left > 0; left--) {
          await writeEntry(db.table('t'), row, ++progress.begun, random.int(300))
          progress.acknowledged++
        }
      }),
    )
  const beside = (upkeep: Promise<unknown>) => Promise.all([upkeep, write()])
  await write()
  await beside(db.table('t').flush())
  await beside(db.table('t').split('g'))

  const atSnapshot = structuredClone(rows)
  await beside(db.createSnapshot('t', 's'))
  for (const [row, progress] of atSnapshot) progress.begun = rows.get(row)!.begun
  await db.cloneSnapshot('s', 'clone')
  told.tables.set('clone', atSnapshot)
  await db.deleteSnapshot('s')

  await beside(db.table('t').compact({ major: true }))
  const ids = (await db.table('t').regions()).map((region) => region.id)
  await beside(db.table('t').merge(ids.slice(0, 2)))
  await write()
  await db.close()

  db = await open(ROOT, options)
  told.tables.delete('clone')
  await beside(db.dropTable('clone'))
  await beside(db.alterTable('t', { families: { added: {} } }))
  await db.close()
  expect(errors).toEqual([])
}

async function expectRecovery(fs: MemoryFileSystem, random: SeededRandom, told: Told) {
  const errors: Error[] = []
  const db = await open(
    ROOT,
    optionsFor(fs, random, (error) => errors.push(error)),
  )
  for (const [name, rows] of told.tables) await expectLedger(db, name, rows)
  for (const name of await db.listTables()) await db.table(name).count()
  await db.close()
  expect(errors).toEqual([])
}

/** The disk as a loss of power just before each call would leave it. */
async function cutsDuring(
  fs: MemoryFileSystem,
  random: SeededRandom,
  told: Told,
  work: () => Promise<void>,
  sabotage?: (call: Call) => Fault | undefined,
) {
  const cuts: { disk: MemoryFileSystem; told: Told; call: Call }[] = []
  fs.intercept = (call) => {
    if (call.name !== 'read' && call.name !== 'list') {
      // Half the time the process dies first, and the power fails while the next one recovers.
      const disk = random.chance(0.5) ? fs.afterPowerLoss(random) : fs.afterProcessCrash()
      cuts.push({ disk, told: structuredClone(told), call })
    }
    return sabotage?.(call) ?? (random.chance(0.3) ? new Promise(setImmediate) : undefined)
  }
  await work()
  return cuts
}

async function cutEverywhere(seed: number, sabotage?: (call: Call) => Fault | undefined) {
  const random = seededRandom(seed)
  const fs = new MemoryFileSystem()
  const told: Told = { tables: new Map() }
  const cuts = await cutsDuring(fs, random, told, () => runWorkload(fs, random, told), sabotage)
  for (const cut of cuts) {
    await expectRecovery(cut.disk.afterPowerLoss(random), random, cut.told)
    if (!random.chance(0.15)) continue
    const recover = () => expectRecovery(cut.disk, random, cut.told)
    const second = random.pick(await cutsDuring(cut.disk, random, cut.told, recover))
    await expectRecovery(second.disk.afterPowerLoss(random), random, cut.told)
  }
  return cuts.length
}

test.for(seeds(1))(
  'a loss of power at any call loses no acknowledged write and tears no row (seed %i)',
  async (seed) => {
    expect(await cutEverywhere(seed)).toBeGreaterThan(300)
  },
)

test.for([
  ['the log', /\.wal$/],
  ['HFiles', /\/data\//],
] as const)('the same check fails if syncs of %s are left out', async ([, files]) => {
  const skipSync = ({ name, path }: Call) =>
    name === 'sync' && files.test(path) ? 'skip' : undefined
  await expect(cutEverywhere(1, skipSync)).rejects.toThrow(
    /lost an acknowledged|damaged|no such|not exist|is missing/i,
  )
})
