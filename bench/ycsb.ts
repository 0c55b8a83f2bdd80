import { open, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { inTemporaryFolder, median, rounded, seconds } from './support.js'
import { drawRatios } from './ycsb/chart.js'
import type { Contender, Phase, Start, Workload } from './ycsb/contender.js'
import { startHBaseContender } from './ycsb/hbase.js'
import { startWindrowContender } from './ycsb/windrow.js'

/* YCSB on `windrow serve` and on real HBase, in turn. It reads /proc, and so needs Linux. */

const MEMORY_BYTES = 128 << 20
/** A record of ten 100-byte fields takes about this much in either store's files. */
const RECORD_BYTES = 1560
const DATA_SETS: Record<string, number> = { cached: 0.6, large: 10 }
const MANY = 64
const FOR_EVER = 1e6
const MIN_TIMED_LOAD = 500_000
const FIRST_WARM_UP_SECONDS = 20
const WHOLE_TABLE: readonly Workload[] = ['scan', 'filter', 'count']
/** Those that add rows come last. */
const ORDER: readonly Workload[] = ['A', 'B', 'C', 'F', ...WHOLE_TABLE, 'D', 'E', 'increment']

/** HBase comes first, since its peak sets the rate at which latency is compared. */
const CONTENDERS: Record<string, Start> = {
  hbase: startHBaseContender,
  windrow: (memoryBytes) => startWindrowContender(memoryBytes, 'SYNC_WAL'),
  'windrow-fsync': (memoryBytes) => startWindrowContender(memoryBytes, 'FSYNC_WAL'),
}

interface Result {
  readonly dataSet: string
  readonly contender: string
  readonly phase: string
  readonly perSecond: number
  readonly p50Ms: number
  readonly p99Ms: number
  readonly p999Ms: number
  readonly serverCpuUs: number
  readonly residentMiB: number
}

async function usageOf(pid: number): Promise<{ cpuUs: number; residentMiB: number }> {
  const fields = (await readFile(`/proc/${pid}/stat`, 'utf8')).replace(/.*\) /, '').split(' ')
  const residentKiB = /VmRSS:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))![1]
  // User and system time, in hundredths of a second.
  return {
    cpuUs: 1e4 * (Number(fields[11]) + Number(fields[12])),
    residentMiB: Number(residentKiB) / 1024,
  }
}

async function measure(
  contender: Contender,
  phase: Phase,
): Promise<Omit<Result, 'dataSet' | 'contender' | 'phase'>> {
  const before = await usageOf(contender.serverPid)
  const { operations, seconds: elapsed, latenciesNs } = await contender.run(phase)
  const after = await usageOf(contender.serverPid)
  const [p50Ms, p99Ms, p999Ms] = latenciesNs.map((ns) => rounded(ns / 1e6)) as [
    number,
    number,
    number,
  ]
  const serverCpuUs = rounded((after.cpuUs - before.cpuUs) / operations)
  return {
    perSecond: rounded(operations / elapsed),
    p50Ms,
    p99Ms,
    p999Ms,
    serverCpuUs,
    residentMiB: Math.round(after.residentMiB),
  }
}

function syncLatencyMs(): Promise<number> {
  return inTemporaryFolder(async (folder) => {
    const file = await open(join(folder, 'file'), 'w')
    const samples: number[] = []
    for (let i = 0; i < 200; i++) {
      await file.write(Buffer.alloc(1024), 0, 1024, 0)
      samples.push(1000 * (await seconds(() => file.datasync())))
    }
    await file.close()
    return rounded(median(samples))
  })
}

/** What each contender goes through. A phase with no name only warms it up. */
function* phases(
  records: number,
  duration: number,
  peakOf: (workload: Workload) => number | undefined,
): Generator<[name: string | undefined, Phase]> {
  const phase = (workload: Workload, callers: number, rate = 0): Phase => ({
    workload,
    callers,
    seconds: duration,
    rate,
    records,
  })
  const timed = (each: Phase): [string, Phase] => [nameOf(each), each]
  const load = (share: number): Phase => ({
    ...phase('load', MANY),
    seconds: FOR_EVER,
    records: Math.round(share * records),
  })
  // A small load is over before a JVM has compiled its code.
  if (records > MIN_TIMED_LOAD) {
    yield [undefined, load(0.3)]
    yield timed({ ...load(0.5), callers: 1, seconds: duration })
    yield timed(load(1))
  } else {
    yield [undefined, load(1)]
  }
  yield [undefined, { ...phase('A', MANY), seconds: FIRST_WARM_UP_SECONDS }]
  for (const workload of ORDER) {
    const callers = WHOLE_TABLE.includes(workload) ? [1] : [MANY, 1]
    yield [undefined, phase(workload, callers[0]!)]
    for (const count of callers) yield timed(phase(workload, count))
    const peak = workload === 'A' || workload === 'C' ? peakOf(workload) : undefined
    if (peak) yield timed(phase(workload, MANY, peak / 2))
  }
}

function nameOf({ workload, callers, rate }: Pick<Phase, 'workload' | 'callers' | 'rate'>): string {
  return `${workload}, ${rate > 0 ? "at half HBase's peak" : `${callers} in flight`}`
}

export async function run(args: string[]): Promise<void> {
  const { values: flags } = parseArgs({
    args,
    options: {
      json: { type: 'string' },
      chart: { type: 'string' },
      seconds: { type: 'string', default: '10' },
      data: { type: 'string', default: Object.keys(DATA_SETS).join() },
      only: { type: 'string', default: Object.keys(CONTENDERS).join() },
    },
  })
  const syncMs = await syncLatencyMs()
  console.log(`A sync of this disk takes ${syncMs} ms.`)
  const results: Result[] = []
  const find = (dataSet: string, contender: string, phase: string): Result | undefined =>
    results.find(
      (each) => each.dataSet === dataSet && each.contender === contender && each.phase === phase,
    )
  const timesHBase = (dataSet: string, contender: string, phase: string): number | undefined => {
    const [ours, theirs] = [contender, 'hbase'].map((each) => find(dataSet, each, phase))
    return ours && theirs && rounded(ours.perSecond / theirs.perSecond)
  }
  for (const dataSet of flags.data.split(',')) {
    const records = Math.round((DATA_SETS[dataSet]! * MEMORY_BYTES) / RECORD_BYTES)
    const peakOf = (workload: Workload): number | undefined =>
      find(dataSet, 'hbase', nameOf({ workload, callers: MANY, rate: 0 }))?.perSecond
    for (const name of flags.only.split(',')) {
      const contender = await CONTENDERS[name]!(MEMORY_BYTES)
      const lines: Record<string, object> = {}
      try {
        for (const [label, phase] of phases(records, Number(flags.seconds), peakOf)) {
          const figures = await measure(contender, phase)
          if (label === undefined) continue
          results.push({ dataSet, contender: name, phase: label, ...figures })
          lines[label] = { ...figures, timesHBase: timesHBase(dataSet, name, label) }
        }
      } finally {
        await contender.stop()
      }
      console.log(`\n${name}, ${records} records`)
      console.table(lines)
    }
  }
  if (flags.json)
    await writeFile(flags.json, `${JSON.stringify({ syncMs, results }, undefined, 2)}\n`)
  if (!flags.chart) return
  const dataSets = flags.data.split(',')
  const labels = results.map(({ phase }) => phase).filter((label) => label.endsWith('in flight'))
  const ratios = new Map(
    labels.map((label) => [label, dataSets.map((each) => timesHBase(each, 'windrow', label))]),
  )
  const title = "Windrow's throughput over HBase's, at equal durability"
  await writeFile(
    flags.chart,
    drawRatios(
      title,
      dataSets.map((each) => `${DATA_SETS[each]} times the block cache`),
      ratios,
    ),
  )
}
