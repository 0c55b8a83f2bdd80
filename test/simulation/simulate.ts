import { writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { toError } from '../../src/model/errors.js'
import { watchForBugs } from './checks/errors.js'
import { watchRemovals } from './checks/files.js'
import { watchOwners } from './checks/owners.js'
import { comeToRest } from './checks/rest.js'
import { Cluster, type Sabotage } from './cluster.js'
import { TABLE, type Workload } from './workload.js'

type Story = (cluster: Cluster) => Promise<void>

interface Options {
  /** Gets a line for each storage call, message, log entry and fault. */
  readonly trace?: string[]
  readonly sabotage?: Sabotage
}

/** Runs a story with the standing checks on, and returns what went wrong. */
export async function simulate(seed: number, story: Story, { trace, sabotage }: Options = {}) {
  const cluster = new Cluster(seed, trace, sabotage)
  const { scheduler, network, storage } = cluster
  network.observers.push(watchForBugs(scheduler), watchOwners(scheduler))
  watchRemovals(scheduler, storage)
  // Errors are common here, and their stacks would take a tenth of the time.
  const { stackTraceLimit } = Error
  if (!trace) Error.stackTraceLimit = 0
  const failure = await scheduler.run(() => story(cluster)).then(() => undefined, toError)
  Error.stackTraceLimit = stackTraceLimit
  return failure
}

/** If the story fails, replays it to save its trace, and says what happened. */
export async function investigate(seed: number, story: Story) {
  const failure = await simulate(seed, story)
  if (!failure) return undefined
  const trace: string[] = []
  const again = await simulate(seed, story, { trace })
  const path = join(tmpdir(), `windrow-simulation-${seed}.log`)
  writeFileSync(path, [...trace, again?.stack ?? 'The replay did not fail', ''].join('\n'))
  return `${failure.message} (trace in ${path})`
}

/** How every story ends: the cluster mends itself, has all its data, and takes writes in each row. */
export async function checkRecovery(cluster: Cluster, workload: Workload) {
  await comeToRest(cluster)
  const db = await cluster.connect('auditor', 30_000)
  await workload.putMany(db.table(TABLE), workload.rows)
  await workload.checkWhole(db.table(TABLE))
  return db
}
