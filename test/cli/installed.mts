// A user's program, which .ci/check-package compiles and runs beside the installed package.
import { open, type Row } from 'windrow'

let workers = 0
process.on('worker', () => workers++)

const db = await open('./data')
await db.createTable('t', { families: { f: { compression: 'lz4' } } })
const table = db.table('t')
const value = 'v'.repeat(100_000)
for (let i = 0; i < 30; i++) await table.put(`import${i}`, { 'f:q': value })
await table.flush()
const row: Row | undefined = await table.get('import7')
await db.close()

// @ts-expect-error -- the declarations are not `any`
const count: number | undefined = row?.text('f:q')
if (String(count) !== value) throw new Error('The row did not come back')
if (workers === 0) throw new Error('The flush did not run in a worker thread')
