import assert from 'node:assert/strict'
import { type Contender, openLevel, openLmdb, openWindrow } from './contenders.js'
import { measureRocksDb } from './rocksdb.js'
import { callRate, inTemporaryFolder, keyOf, median, rounded, seconds, valueOf } from './support.js'

/* Embedded Windrow beside `level`, taking turns, at equal durability. `--peers` adds lmdb and RocksDB. */

const ROUNDS = 3
const BATCH_ROWS = 1000
const DATA_SETS = [
  { rows: 1_000_000, valueBytes: 100 },
  { rows: 200_000, valueBytes: 1000 },
]

type Rates = Record<string, number>

async function measure(
  openStore: (folder: string) => Promise<Contender>,
  folder: string,
  keys: readonly string[],
  valueBytes: number,
): Promise<Rates> {
  let store = await openStore(folder)
  const load = async (): Promise<void> => {
    for (let first = 0; first < keys.length; first += BATCH_ROWS) {
      const batch = keys.slice(first, first + BATCH_ROWS)
      await store.putMany(batch.map((key, i) => [key, valueOf(first + i, valueBytes)]))
    }
  }
  const loadRate = keys.length / (await seconds(load))
  // Reads are then of files, and not of what is still in memory.
  await store.close()
  store = await openStore(folder)

  const anyKey = (): string => keys[Math.floor(Math.random() * keys.length)]!
  const get = async (): Promise<void> =>
    assert(store.sizeOf(await store.get(anyKey())) === valueBytes)
  const getManySync = async (): Promise<void> => {
    for (let i = 0; i < BATCH_ROWS; i++)
      assert(store.sizeOf(store.getSync!(anyKey())) === valueBytes)
  }
  await callRate(1, 2, store.getSync ? getManySync : get)
  const getRate = await callRate(1, 2, get)
  const fastestGetRate = store.getSync ? BATCH_ROWS * (await callRate(1, 2, getManySync)) : getRate
  const scan = async (): Promise<void> => {
    assert.equal(await store.scan(), keys.length * (keys[0]!.length + valueBytes))
  }
  await scan()
  const scanRate = keys.length / (await seconds(scan))

  let next = keys.length
  const put = (): Promise<void> => store.put(keyOf(++next), valueOf(next, valueBytes))
  const rates = {
    'synced put, 64 writers': await callRate(64, 2, put),
    'synced put, 1 writer': await callRate(1, 2, put),
    'batched load': loadRate,
    'awaited get': getRate,
    'get, blocking if it can': fastestGetRate,
    scan: scanRate,
  }
  await store.close()
  return rates
}

export async function run(flags: string[]): Promise<void> {
  for (const { rows, valueBytes } of DATA_SETS) {
    const keys = Array.from({ length: rows }, (_, i) => keyOf(i))
    const ours: Rates[] = []
    const theirs: Rates[] = []
    for (let round = 0; round < ROUNDS; round++) {
      ours.push(await inTemporaryFolder((folder) => measure(openWindrow, folder, keys, valueBytes)))
      theirs.push(await inTemporaryFolder((folder) => measure(openLevel, folder, keys, valueBytes)))
    }
    const peers: Record<string, Rates | undefined> = !flags.includes('--peers')
      ? {}
      : {
          lmdb: await inTemporaryFolder((folder) => measure(openLmdb, folder, keys, valueBytes)),
          rocksdb: await inTemporaryFolder((folder) => measureRocksDb(folder, rows, valueBytes)),
        }
    const lines = Object.keys(ours[0]!).map((name) => {
      const [windrow, level] = [ours, theirs].map((all) => median(all.map((rates) => rates[name]!)))
      const others = Object.entries(peers).flatMap(([peer, rates]) =>
        rates?.[name] ? [[peer, rounded(rates[name])] as const] : [],
      )
      return [
        name,
        {
          windrow: rounded(windrow!),
          level: rounded(level!),
          ratio: rounded(windrow! / level!),
          ...Object.fromEntries(others),
        },
      ]
    })
    console.log(`\n${rows} rows of ${valueBytes} B: rows a second, median of ${ROUNDS}`)
    console.table(Object.fromEntries(lines))
  }
}
