import type { Random } from '../../src/model/environment.js'

export interface SeededRandom extends Random {
  /** An integer from 0 to `n` - 1. */
  int(n: number): number
  pick: <T>(choices: readonly T[]) => T
  chance(probability: number): boolean
  bytes(length: number): Uint8Array
}

/** A counter put through an integer hash, so neighbouring seeds give unrelated streams. */
export function seededRandom(seed: number): SeededRandom {
  let counter = scramble(seed)
  const random = () => {
    counter = (counter + 0x9e3779b9) | 0
    return scramble(counter) / 2 ** 32
  }
  const int = (n: number) => Math.floor(random() * n)
  return Object.assign(random, {
    int,
    pick: <T>(choices: readonly T[]) => choices[int(choices.length)]!,
    chance: (probability: number) => random() < probability,
    bytes(length: number) {
      const bytes = new Uint8Array(length)
      for (let i = 0; i < length; i++) bytes[i] = int(256)
      return bytes
    },
  })
}

function scramble(x: number): number {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b)
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35)
  return (x ^ (x >>> 16)) >>> 0
}
