import { readFileSync } from 'node:fs'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { parseArgs } from 'node:util'
import { open } from 'windrow'
import { callRate, inTemporaryFolder, keyOf, median, rounded, valueOf } from './support.js'

/* Writing at full speed with default settings, in the process of an application. It reads /proc. */

const WRITERS = 64
const VALUE_BYTES = 1000
/** Keys come round again, so that the store stops growing at about 5 GB. */
const KEYS = 5_000_000

function bytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))![1])
}

export function run(args: string[]): Promise<void> {
  const { values: flags } = parseArgs({
    args,
    options: { seconds: { type: 'string', default: '600' } },
  })
  const duration = Number(flags.seconds)
  return inTemporaryFolder(async (folder) => {
    const db = await open(folder)
    const table = await db.createTable('t', { families: { f: { versions: 1 } } })
    const perSecond = Array.from({ length: duration }, () => 0)
    const delays = monitorEventLoopDelay({ resolution: 1 })
    const before = bytesWritten()
    const start = performance.now()
    let count = 0
    delays.enable()
    await callRate(WRITERS, duration, async () => {
      await table.put(keyOf(++count % KEYS), { 'f:v': valueOf(count, VALUE_BYTES) })
      const second = Math.floor((performance.now() - start) / 1000)
      if (second < duration) perSecond[second]!++
    })
    delays.disable()
    const usual = median(perSecond)
    console.log(`\n${WRITERS} writers of ${VALUE_BYTES} B for ${duration} s, synced`)
    console.table({
      'puts in the median second': usual,
      'in the worst second': Math.min(...perSecond),
      'seconds below half the median': perSecond.filter((puts) => puts < usual / 2).length,
      'bytes written for each byte put, with the log': rounded(
        (bytesWritten() - before) / (count * (VALUE_BYTES + keyOf(0).length)),
      ),
      "the event loop's delay at p99, ms": rounded(delays.percentile(99) / 1e6),
      'at most, ms': rounded(delays.max / 1e6),
    })
    await db.close()
  })
}
