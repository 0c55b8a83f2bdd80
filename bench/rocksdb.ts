import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

/* RocksDB in C++, through its own db_bench (Debian's rocksdb-tools), on the work of level.ts. */

/** Rows a second, by the names of level.ts. Undefined if db_bench is not installed. */
export async function measureRocksDb(
  folder: string,
  rows: number,
  valueBytes: number,
): Promise<Record<string, number> | undefined> {
  const common = [
    `--db=${folder}`,
    `--num=${rows}`,
    `--value_size=${valueBytes}`,
    '--key_size=16',
    '--compression_type=none',
    `--cache_size=${256 << 20}`,
    '--bloom_bits=10',
    '--sync=true',
  ]
  const rate = async (benchmarks: string, ...flags: string[]): Promise<number> => {
    const { stdout } = await promisify(execFile)(
      'db_bench',
      [...common, `--benchmarks=${benchmarks}`, ...flags],
      { maxBuffer: 1 << 26 },
    )
    return Number([...stdout.matchAll(/(\d+) ops\/sec/g)].at(-1)![1])
  }
  const again = ['--use_existing_db=true', '--duration=2']
  try {
    return {
      'batched load': await rate('filluniquerandom', '--batch_size=1000'),
      'get, blocking if it can': await rate('readrandom,readrandom', ...again),
      scan: await rate('readseq,readseq', '--use_existing_db=true'),
      'synced put, 64 writers': await rate('overwrite', '--threads=64', ...again),
      'synced put, 1 writer': await rate('overwrite', ...again),
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
