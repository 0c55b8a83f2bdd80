import { open, StateError } from 'windrow'

// The trials edit this line to cause a reload.
const edition = 1

const SCHEMA = { families: { a: { compression: 'lz4' }, b: { compression: 'snappy' } } }

process.once('worker', () => (globalThis.hasStartedThread = true))
const copy = (globalThis.copies = (globalThis.copies ?? 0) + 1)

/** Uses each part that a bundler could lose: the native addons, the worker and what loads late. */
export async function visit() {
  const db = await open(process.env.STORE)
  const table = await db.createTable('t', SCHEMA, { ifNotExists: true })
  const large = Buffer.alloc(2 << 20)
  await table.put('large', { 'a:': large, 'b:': large })
  await table.flush()

  const listener = await db.listen({ port: 0 })
  const remote = await open(listener.url)
  const found = await remote.table('t').count({ filter: "RowFilter(=, 'regexstring:^l.*e$')" })
  const error = await remote.createTable('t', SCHEMA).catch((thrown) => thrown)
  await remote.close()
  await listener.close()

  return {
    edition,
    copy,
    pid: process.pid,
    visits: Number(await table.increment('visits', 'a:n')),
    found,
    isStateError: error instanceof StateError,
    hasStartedThread: globalThis.hasStartedThread,
  }
}
