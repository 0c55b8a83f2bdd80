import { Level } from 'level'
import { open as openLmdbFolder } from 'lmdb'
import { open } from 'windrow'

/** A store through its public API. Every write is acknowledged only after an fsync. */
export interface Contender {
  put(key: string, value: Uint8Array): Promise<void>
  putMany(entries: readonly (readonly [key: string, value: Uint8Array])[]): Promise<void>
  /** Resolves with whatever the store returns, of which `sizeOf` gives the value's length. */
  get(key: string): Promise<unknown>
  /** For a store that also has a get which blocks. */
  getSync?(key: string): unknown
  sizeOf(found: unknown): number
  /** Reads every key and value, and returns the sum of their lengths. */
  scan(): Promise<number>
  close(): Promise<void>
}

export async function openWindrow(location: string): Promise<Contender> {
  const db = await open(location)
  if (!(await db.tableExists('t'))) await db.createTable('t', { families: { f: {} } })
  const table = db.table('t')
  return {
    put: (key, value) => table.put(key, { 'f:v': value }),
    putMany: (entries) =>
      table.putMany(entries.map(([row, value]) => ({ row, cells: { 'f:v': value } }))),
    get: (key) => table.get(key),
    sizeOf: (row) => (row as Awaited<ReturnType<typeof table.get>>)!.value('f:v')!.length,
    async scan() {
      let bytes = 0
      for await (const rows of table.scan().batches()) {
        for (const row of rows) bytes += row.key.length + row.value('f:v')!.length
      }
      return bytes
    },
    close: () => db.close(),
  }
}

/** With Windrow's cache and MemStore sizes in place of its own much smaller ones. */
export async function openLevel(folder: string): Promise<Contender> {
  const sizes = { cacheSize: 256 << 20, writeBufferSize: 64 << 20, maxFileSize: 32 << 20 }
  const db = new Level<string, Uint8Array>(folder, {
    valueEncoding: 'view',
    compression: false,
    ...sizes,
  })
  await db.open()
  const synced = { sync: true }
  return {
    put: (key, value) => db.put(key, value, synced),
    putMany(entries) {
      const batch = db.batch()
      for (const [key, value] of entries) batch.put(key, value)
      return batch.write(synced)
    },
    get: (key) => db.get(key),
    getSync: (key) => db.getSync(key),
    sizeOf: (value) => (value as Uint8Array).length,
    async scan() {
      const iterator = db.iterator({ highWaterMarkBytes: 1 << 20 })
      let bytes = 0
      for (let entries; (entries = await iterator.nextv(1000)).length > 0;) {
        for (const [key, value] of entries) bytes += key.length + value.length
      }
      await iterator.close()
      return bytes
    },
    close: () => db.close(),
  }
}

/** By default it acknowledges a commit before the sync, so that is turned off. */
export async function openLmdb(path: string): Promise<Contender> {
  const db = openLmdbFolder<Uint8Array, string>({
    path,
    encoding: 'binary',
    overlappingSync: false,
  })
  return {
    async put(key, value) {
      await db.put(key, value)
    },
    async putMany(entries) {
      await db.batch(() => {
        for (const [key, value] of entries) void db.put(key, value)
      })
    },
    get: async (key) => db.get(key),
    getSync: (key) => db.get(key),
    sizeOf: (value) => (value as Uint8Array).length,
    async scan() {
      let bytes = 0
      for (const { key, value } of db.getRange()) bytes += key.length + value.length
      return bytes
    },
    close: () => db.close(),
  }
}
