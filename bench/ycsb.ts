import { open, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { inTemporaryFolder, median, rounded, seconds } from './support.js'
import { type Contender, MIXES, type Phase, type Start, type Workload } from './ycsb/contender.js'
import { startHBaseContender } from './ycsb/hbase.js'
import { startWindrowContender } from './ycsb/windrow.js'

/* YCSB on `windrow serve` and on real HBase, in turn. It reads /proc, and so needs Linux. */

const MEMORY_BYTES = 128 << 20
/** A record of ten 100-byte fields takes about this much in either store's files. */
const RECORD_BYTES = 1560
const DATA_SETS: Record<string, number> = { cached: 0.6, large: 10 }
const MANY = 64
const FOR_EVER = 1e6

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

/** D and E add rows, so the workloads that do not come first. */
async function runAll(
  contender: Contender,
  records: number,
  duration: number,
  halfPeakOf: (workload: Workload) => number | undefined,
  report: (phase: string, result: Awaited<ReturnType<typeof measure>>) => void,
): Promise<void> {
  const phase = (workload: Workload, callers: number, rate = 0): Phase => ({
    workload,
    callers,
    seconds: duration,
    rate,
    records,
  })
  const time = async (each: Phase): Promise<void> => {
    const name = `${each.workload}, ${each.rate > 0 ? "at half HBase's peak" : `${each.callers} in flight`}`
    report(name, await measure(contender, each))
  }
  const load = (callers: number, share: number, limit = FOR_EVER): Phase => ({
    ...phase('load', callers),
    seconds: limit,
    records: Math.round(share * records),
  })
  await contender.run(load(MANY, 0.3))
  await time(load(1, 0.5, duration))
  await time(load(MANY, 1))
  for (const workload of ['scan', 'filter', 'count'] as const) {
    await contender.run({ ...phase(workload, 1), seconds: duration / 2 })
    await time(phase(workload, 1))
  }
  // The first rounds of a JVM's are slow, whatever they do.
  await contender.run({ ...phase('A', MANY), seconds: 3 * duration })
  for (const workload of [
    ...MIXES.toSorted((a, b) => Number('DE'.includes(a)) - Number('DE'.includes(b))),
    'increment',
  ] as const) {
    await contender.run(phase(workload, MANY))
    await time(phase(workload, MANY))
    await time(phase(workload, 1))
    const rate = halfPeakOf(workload)
    if (rate !== undefined && (workload === 'A' || workload === 'C'))
      await time(phase(workload, MANY, rate))
  }
}

export async function run(args: string[]): Promise<void> {
  const { values: flags } = parseArgs({
    args,
    options: {
      json: { type: 'string' },
      seconds: { type: 'string', default: '10' },
      data: { type: 'string', default: Object.keys(DATA_SETS).join() },
      only: { type: 'string', default: Object.keys(CONTENDERS).join() },
    },
  })
  const syncMs = await syncLatencyMs()
  console.log(`A sync of this disk takes ${syncMs} ms.`)
  const results: Result[] = []
  for (const dataSet of flags.data.split(',')) {
    const records = Math.round((DATA_SETS[dataSet]! * MEMORY_BYTES) / RECORD_BYTES)
    const ofHBase = (phase: string): Result | undefined =>
      results.find(
        (each) => each.dataSet === dataSet && each.contender === 'hbase' && each.phase === phase,
      )
    const halfPeakOf = (workload: Workload): number | undefined => {
      const peak = ofHBase(`${workload}, ${MANY} in flight`)
      return peak && peak.perSecond / 2
    }
    for (const name of flags.only.split(',')) {
      const contender = await CONTENDERS[name]!(MEMORY_BYTES)
      const lines: Record<string, object> = {}
      await runAll(contender, records, Number(flags.seconds), halfPeakOf, (phase, figures) => {
        results.push({ dataSet, contender: name, phase, ...figures })
        const theirs = ofHBase(phase)
        lines[phase] = {
          ...figures,
          ...(theirs && { timesHBase: rounded(figures.perSecond / theirs.perSecond) }),
        }
      }).finally(() => contender.stop())
      console.log(`\n${name}, ${records} records`)
      console.table(lines)
    }
  }
  if (flags.json)
    await writeFile(flags.json, `${JSON.stringify({ syncMs, results }, undefined, 2)}\n`)
}
