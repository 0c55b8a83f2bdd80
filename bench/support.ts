import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Distinct for each `i` below 2^32, and in no order. */
export function keyOf(i: number): string {
  let mixed = Math.imul(i ^ (i >>> 16), 0x7feb352d)
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b)
  return `user${String((mixed ^ (mixed >>> 16)) >>> 0).padStart(12, '0')}`
}

const noise = randomBytes(1 << 20)

/** Bytes that do not compress. */
export function valueOf(i: number, length: number): Buffer {
  const start = (i * 4099) % (noise.length - length)
  return noise.subarray(start, start + length)
}

export async function inTemporaryFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'windrow-bench-'))
  try {
    return await use(folder)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

/** Calls a second, with `callers` of them under way for `duration` seconds. */
export async function callRate(
  callers: number,
  duration: number,
  call: () => Promise<unknown>,
): Promise<number> {
  const end = performance.now() + 1000 * duration
  let calls = 0
  const keepCalling = async (): Promise<void> => {
    while (performance.now() < end) for (let i = 0; i < 16; i++, calls++) await call()
  }
  const elapsed = await seconds(() => Promise.all(Array.from({ length: callers }, keepCalling)))
  return calls / elapsed
}

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1]!
}

export function rounded(value: number): number {
  return Number(value.toPrecision(3))
}
