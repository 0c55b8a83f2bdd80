import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Table } from 'windrow'
import { Rig, until } from './cluster-rig.js'
import { measureServed } from './cluster-served.js'
import { keyOf, median, rounded, seconds, valueOf } from './support.js'

/* How long a cluster of real processes takes to recover, rearrange itself and reopen. */

const MB = 1_000_000
/** By default a server starts to flush at 128 MiB, and a region at 64 MiB, so this just fits. */
const UNFLUSHED_BYTES = 128 * MB
const BATCH = 5000
const ORDERS = 5
const MANY_REGIONS = 2000

const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i)
const prefixOf = (region: number): string => String(region).padStart(4, '0')
const cellsOf = (i: number): Record<string, Buffer> => ({ 'f:v': valueOf(i, 100) })

function report(what: string, took: number, target: number | undefined, detail: string): void {
  const verdict = target === undefined ? '' : `${took <= target ? 'within' : 'OVER'} ${target} s`
  console.log(`${what.padEnd(40)}${took.toFixed(3).padStart(7)} s  ${verdict.padEnd(14)}${detail}`)
}

function createTable({ db }: Rig, name: string, regionCount: number): Promise<Table> {
  const splits = range(regionCount).slice(1).map(prefixOf)
  return db.createTable(name, { families: { f: {} }, ...(splits.length > 0 && { splits }) })
}

/** Writes `count` rows, numbered from `first`, in turn to the regions at these positions. */
async function fill(table: Table, regions: number[], first: number, count: number): Promise<void> {
  for (let from = first; from < first + count; from += BATCH) {
    const puts = range(BATCH).map((i) => ({
      row: prefixOf(regions[i % regions.length]!) + keyOf(from + i),
      cells: cellsOf(from + i),
    }))
    await table.putMany(puts)
  }
}

/** From the signal until each of the server's regions has taken a write. */
async function recovery(
  rig: Rig,
  what: string,
  signal: NodeJS.Signals,
  target: number,
): Promise<void> {
  const table = await createTable(rig, 'recovery', 9)
  const regions = await table.regions()
  const victim = rig.serverAt(regions[0]!.server)
  const owned = range(regions.length).filter((i) => regions[i]!.server === victim.url)
  const unflushed = async (): Promise<number> => (await rig.statusOf(victim))!.memstoreBytes
  let rows = 0
  // The limit on rows ends it if the server flushes too soon to get there.
  for (; (await unflushed()) < UNFLUSHED_BYTES && rows * 100 < UNFLUSHED_BYTES; rows += BATCH) {
    await fill(table, owned, rows, BATCH)
  }
  const bytes = await unflushed()
  victim.child.kill(signal)
  const took = await seconds(() =>
    Promise.all(owned.map((i) => table.put(prefixOf(i), cellsOf(i)))),
  )
  assert.equal(await table.count(), rows + owned.length)
  const detail = `${rounded(bytes / MB)} MB unflushed: ${rows} rows in ${owned.length} regions`
  report(what, took, target, detail)
  await rig.db.dropTable(table.name)
  await rig.replace(victim)
}

/** The slowest put of eight steady writers, while their region, with 100,000 new rows, is changed. */
async function holds(rig: Rig): Promise<void> {
  const orders: Record<string, (table: Table, regionId: number) => Promise<unknown>> = {
    'Slowest put, undisturbed': () => sleep(200),
    'Slowest put during a move': (table, regionId) => table.move(regionId),
    'Slowest put during a split': (table) => table.split(),
  }
  for (const [what, order] of Object.entries(orders)) {
    const samples: number[] = []
    for (let round = 0; round < ORDERS; round++) {
      const table = await createTable(rig, 'held', 1)
      const [region] = await table.regions()
      let next = 100_000
      await fill(table, [0], 0, next)
      let isWriting = true
      let slowest = 0
      const writers = range(8).map(async () => {
        for (; isWriting; await sleep(2)) {
          const put = (): Promise<void> => table.put(prefixOf(0) + keyOf(next), cellsOf(next++))
          const took = await seconds(put)
          slowest = Math.max(slowest, took)
        }
      })
      await order(table, region!.id)
      await sleep(200)
      isWriting = false
      await Promise.all(writers)
      assert.equal(await table.count(), next)
      samples.push(slowest)
      await rig.db.dropTable(table.name)
    }
    const detail = `the worst of ${ORDERS}; median ${median(samples).toFixed(3)} s`
    report(what, Math.max(...samples), 0.2, detail)
  }
}

async function hotRegion(rig: Rig): Promise<void> {
  const rows = 50_000
  const table = await createTable(rig, 'hot', 1)
  await fill(table, [0], 0, rows)
  let isReading = true
  let reads = 0
  const readers = range(64).map(async () => {
    while (isReading) assert(await table.get(prefixOf(0) + keyOf(reads++ % rows)))
  })
  const isShared = async (): Promise<boolean> =>
    new Set((await table.regions()).map(({ server }) => server)).size > 1
  const took = await seconds(() => until('the hot region is shared', isShared)).finally(
    () => (isReading = false),
  )
  await Promise.all(readers)
  const second = (await table.regions())[1]!
  const share = Math.round((100 * (await table.count({ startRow: second.startRow }))) / rows)
  const detail = `${rounded(reads / took)} gets a second; ${share}% of the rows moved`
  report('A hot region is split and shared', took, undefined, detail)
  await rig.db.dropTable(table.name)
}

async function manyRegions(rig: Rig): Promise<void> {
  const rows = range(MANY_REGIONS).map(prefixOf)
  const creation = await seconds(async () => {
    const table = await createTable(rig, 'many', MANY_REGIONS)
    await table.putMany(rows.map((row, i) => ({ row, cells: cellsOf(i) })))
  })
  report(`${MANY_REGIONS} regions are created`, creation, 10, 'until each has taken a write')
  const reopen = async (what: string, detail: string): Promise<void> => {
    await rig.zookeeper.restart({ wipe: true })
    const took = await seconds(async () => {
      await rig.start()
      assert((await rig.db.table('many').getMany(rows)).every(Boolean))
    })
    report(`${MANY_REGIONS} regions reopen${what}`, took, 10, detail)
  }
  await rig.killAll()
  await reopen(
    ' from the log',
    'all killed, ZooKeeper wiped; from starting the processes until each is read',
  )
  await rig.killAll('SIGTERM')
  await reopen('', 'the same after a clean stop')
}

async function fourthServer(rig: Rig): Promise<void> {
  const [regionCount, rows] = [48, 500_000]
  const table = await createTable(rig, 'shared', regionCount)
  await fill(table, range(regionCount), 0, rows)
  const took = await seconds(async () => {
    const fourth = await rig.addServer()
    const hasShare = async (): Promise<boolean> =>
      ((await rig.statusOf(fourth))?.regionCount ?? 0) >= regionCount / 4
    await until('the fourth server has its share', hasShare)
  })
  assert.equal(await table.count(), rows)
  const detail = `${regionCount / 4} of ${regionCount} regions, which have ${rows} unflushed rows`
  report('A fourth server has its share', took, 60, detail)
}

export async function run(): Promise<void> {
  await Rig.use(async (rig) => {
    await recovery(rig, "A killed server's regions serve again", 'SIGKILL', 3)
    await recovery(rig, "A frozen server's regions serve again", 'SIGSTOP', 10)
    await holds(rig)
    await hotRegion(rig)
    await fourthServer(rig)
  })
  await Rig.use(manyRegions)
  await measureServed()
}
