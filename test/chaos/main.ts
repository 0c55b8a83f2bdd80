import { randomInt } from 'node:crypto'
import { appendFileSync } from 'node:fs'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { InvalidArgumentError, program } from 'commander'
import { type Database, open } from 'windrow'
import { seededRandom } from '../support/random.js'
import { Cluster } from './cluster.js'
import { Counters } from './counters.js'
import { DECK_SIZE } from './faults.js'
import { LinkedList } from './linked-list.js'
import { Nemesis } from './nemesis.js'
import { buildChecker } from './porcupine.js'
import { Registers } from './registers.js'
import { within } from './within.js'
import type { Workload } from './workload.js'

const ROWS_PER_FAULT = 25_000
/** A little over what the faults' usual pace needs, so that the list is long enough when they end. */
const ROWS_PER_SECOND = 9000
const RECOVERY_LIMIT_MS = 60_000
const CHECK_LIMIT_MS = 600_000
const PROGRESS_EVERY_MS = 15_000
const MIB = 1024 * 1024

function wholeNumber(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a number from 1.')
  return Number(text)
}

const options = program
  .name('npm run chaos --')
  .option('--faults <count>', 'how many faults to cause', wholeNumber, 200)
  .option('--short', 'cause each kind of fault, and stop')
  .option('--seed <number>', 'repeat the faults of an earlier run', wholeNumber)
  .option('--keep', 'keep the logs and data of a run that passes, too')
  .parse()
  .opts<{ faults: number; short?: true; seed?: number; keep?: true }>()
const faultCount = options.short ? DECK_SIZE : options.faults
const seed = options.seed ?? randomInt(1, 1e9)
const minRows = faultCount * ROWS_PER_FAULT

/** Small, so that flushes, compactions, splits and new log files are always under way. */
const SERVER_FLAGS = [
  `--flush-size-bytes=${MIB / 8}`,
  `--split-size-bytes=${Math.max(minRows * 5, 2 * MIB)}`,
  `--wal-segment-bytes=${MIB}`,
  `--max-wal-bytes=${16 * MIB}`,
  `--block-cache-bytes=${8 * MIB}`,
]

const folder = await mkdtemp(join(tmpdir(), 'windrow-chaos-'))
const problems: string[] = []
let onProblem = () => {}
const firstProblem = new Promise<void>((resolve) => (onProblem = resolve))
let cluster: Cluster | undefined

/** With the time as the processes log it. */
function record(event: string) {
  appendFileSync(join(folder, 'faults.log'), `${Date.now()} ${event}\n`)
}

function say(news: string) {
  record(news)
  console.log(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${news}`)
}

function fail(problem: string) {
  problems.push(problem)
  say(`PROBLEM: ${problem}`)
  onProblem()
}

async function causeFaults() {
  const random = seededRandom(seed)
  const fork = () => seededRandom(random.int(2 ** 32))
  const check = await buildChecker(folder)
  const started = (cluster = await Cluster.start(folder, SERVER_FLAGS, fail))
  const [admin, witness] = [await started.connect(), await started.connect()]
  const clients = await Promise.all([1, 2, 3].map(() => started.connect()))
  await started.whole(admin, RECOVERY_LIMIT_MS)

  const registers = new Registers(fork(), witness, check, folder, fail)
  const list = new LinkedList(fork(), minRows, ROWS_PER_SECOND, fail)
  const counters = new Counters(fork(), fail)
  const workloads = [list, counters, registers]
  for (const workload of workloads) await workload.start(clients)

  const tables = workloads.map(({ table }) => table)
  const stage = { cluster: started, admin, tables, glance: () => registers.glance() }
  const nemesis = new Nemesis(stage, fork(), record, fail)
  const progress = setInterval(() => {
    const work = workloads.map((workload) => workload.progress())
    say([`${nemesis.dealt} of ${faultCount} faults`, ...work].join(', '))
  }, PROGRESS_EVERY_MS)
  let slowestMs = 0
  while (nemesis.dealt < faultCount) {
    registers.glance()
    await nemesis.playRound(faultCount - nemesis.dealt)
    // Or else a later fault could mend, by a restart, what this round has left stuck.
    const startMs = performance.now()
    await started.whole(admin, RECOVERY_LIMIT_MS)
    const calls = Promise.all(workloads.map((workload) => workload.served()))
    await within(RECOVERY_LIMIT_MS, 'A call to a cluster that says it is whole', calls)
    record(`Whole, and every caller served, after ${seconds(performance.now() - startMs)}`)
    slowestMs = Math.max(slowestMs, performance.now() - startMs)
  }
  say(`After each round of faults, every caller was served again within ${seconds(slowestMs)}`)
  const stopped = Promise.all(workloads.map((workload) => workload.stop()))
  await within(CHECK_LIMIT_MS, 'Finishing the list', stopped)
  clearInterval(progress)
  await Promise.all([witness, ...clients].map((db) => db.close()))
  summarize(started, nemesis, workloads)
  return { admin, workloads }
}

function seconds(ms: number) {
  return `${(ms / 1000).toFixed(1)} s`
}

function summarize(ran: Cluster, { dealt, overlapping, tally }: Nemesis, workloads: Workload[]) {
  const kinds = [...tally.keys()].sort().map((name) => `${name} ${tally.get(name)}`)
  say(`${dealt} faults, of which ${overlapping} began during another: ${kinds.join(', ')}`)
  const fenced = ran.timesLogged('Fenced a server')
  say(`${fenced} servers were fenced, under ${ran.timesLogged('This master is active')} masters`)
  for (const { table, longestCallMs, unknownCount } of workloads) {
    say(`${table}: longest call ${seconds(longestCallMs)}, ${unknownCount} with an unknown outcome`)
    if (unknownCount > 0) fail(`Calls to ${table} gave up, though they had the time to find out`)
  }
}

async function verify(where: string, db: Database, workloads: Workload[]) {
  for (const workload of workloads) {
    const { length } = await db.table(workload.table).regions()
    say(`Checked ${where}, in ${length} regions: ${await workload.verify(db)}`)
  }
  await db.close()
}

async function verifyTwice(admin: Database, workloads: Workload[]) {
  await verify('on the cluster', admin, workloads)
  await cluster!.kill()
  await verify('embedded, after killing it', await open(join(folder, 'data')), workloads)
}

say(`Seed ${seed}; logs and data are in ${folder}`)
try {
  const ended = await Promise.race([causeFaults(), firstProblem])
  if (ended) await within(CHECK_LIMIT_MS, 'Checking', verifyTwice(ended.admin, ended.workloads))
} catch (error) {
  fail(String((error as Error).stack))
}
await cluster?.kill()
if (problems.length > 0) {
  say(`FAILED. See ${folder}, or repeat with --seed ${seed} --faults ${faultCount}`)
} else {
  say('Passed: nothing was lost, doubled or stale')
  if (!options.keep) await rm(folder, { recursive: true })
}
// After a problem, callers and faults are still under way.
process.exit(problems.length > 0 ? 1 : 0)
