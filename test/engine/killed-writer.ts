import { writeSync } from 'node:fs'
import { open } from '../../dist/index.js'
import { LEDGER_FAMILIES, writeEntry } from './ledger.js'

/* Writes to the store in argv[2] until it is killed, and prints each write that is acknowledged. */

setTimeout(() => process.exit(1), 30_000)
const db = await open(process.argv[2]!, {
  flushSizeBytes: 2 << 20,
  splitSizeBytes: 3 << 20,
  walSegmentBytes: 1 << 20,
})
if (!(await db.tableExists('t'))) await db.createTable('t', { families: LEDGER_FAMILIES })
const table = db.table('t')

async function keepWriting(row: string) {
  for (let n = Number((await table.get(row))?.counter('count:') ?? 0) + 1; ; n++) {
    await writeEntry(table, row, n, 8000)
    writeSync(1, `${row} ${n}\n`)
  }
}
await Promise.all(Array.from({ length: 32 }, (_, i) => keepWriting(`row${i}`)))
