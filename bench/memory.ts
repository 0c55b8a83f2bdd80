import assert from 'node:assert/strict'
import { openWindrow } from './contenders.js'
import { inTemporaryFolder, keyOf, rounded, seconds, valueOf } from './support.js'

/* Loads and scans 5 GB with default settings. Run it alone: the peak is the whole process's. */

const ROWS = 5_000_000
const VALUE_BYTES = 1000
const BATCH_ROWS = 1000

export function run(): Promise<void> {
  return inTemporaryFolder(async (folder) => {
    const store = await openWindrow(folder)
    const report = (step: string, elapsed: number): void => {
      const peakMb = Math.round(process.resourceUsage().maxRSS / 1024)
      console.log(
        `${step} ${ROWS} rows of ${VALUE_BYTES} B in ${rounded(elapsed)} s; peak resident memory ${peakMb} MiB`,
      )
    }
    const load = async (): Promise<void> => {
      for (let first = 0; first < ROWS; first += BATCH_ROWS) {
        const batch = Array.from({ length: BATCH_ROWS }, (_, i) => first + i)
        await store.putMany(batch.map((i) => [keyOf(i), valueOf(i, VALUE_BYTES)]))
      }
    }
    report('Loaded', await seconds(load))
    const expected = ROWS * (keyOf(0).length + VALUE_BYTES)
    report('Scanned', await seconds(async () => assert.equal(await store.scan(), expected)))
    await store.close()
  })
}
