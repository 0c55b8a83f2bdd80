import assert from 'node:assert/strict'
import { open } from 'windrow'
import { startWindrow } from '../scripts/cluster-process.js'
import { callRate, inTemporaryFolder, keyOf, rounded, valueOf } from './support.js'

const ROWS = 200_000
const BATCH = 5000
const SCANNED_ROWS = 100

/** Calls a second from one client to `windrow serve`, on flushed rows of 100 bytes. */
export function measureServed(): Promise<void> {
  return inTemporaryFolder(async (folder) => {
    const server = await startWindrow(['serve', '--data', folder, '--port', '0'])
    try {
      await using db = await open(server.url)
      const table = await db.createTable('served', { families: { f: {} } })
      const cellsOf = (i: number): Record<string, Buffer> => ({ 'f:v': valueOf(i, 100) })
      for (let first = 0; first < ROWS; first += BATCH) {
        const numbers = Array.from({ length: BATCH }, (_, i) => first + i)
        await table.putMany(numbers.map((i) => ({ row: keyOf(i), cells: cellsOf(i) })))
      }
      await table.flush()

      const anyRow = (): string => keyOf(Math.floor(Math.random() * ROWS))
      let next = ROWS
      const calls: Record<string, () => Promise<void>> = {
        get: async () => assert(await table.get(anyRow())),
        [`scan of ${SCANNED_ROWS} rows`]: async () => {
          let count = 0
          for await (const _ of table.scan({ startRow: anyRow(), limit: SCANNED_ROWS })) count++
          assert(count > 0)
        },
        'put, synced': () => table.put(keyOf(next), cellsOf(next++)),
      }
      const lines: Record<string, object> = {}
      for (const [name, call] of Object.entries(calls)) {
        await callRate(8, 1, call)
        lines[name] = {
          '1 in flight': rounded(await callRate(1, 2, call)),
          '64 in flight': rounded(await callRate(64, 2, call)),
        }
      }
      console.log('\nCalls a second through windrow serve')
      console.table(lines)
    } finally {
      await server.stop()
    }
  })
}
