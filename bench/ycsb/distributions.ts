/* YCSB's key names and request distributions. */

const THETA = 0.99
/** The scrambled distribution ranks this many items, whatever the number of records. */
const SCRAMBLED_ITEMS = 1e10
const SCRAMBLED_ZETA = 26.469_028_201_783_02

/** The absolute value of the 64-bit FNV-1a hash of a number's eight bytes, lowest first. */
export function hashOf(value: number): bigint {
  let high = 0xcbf29ce4
  let low = 0x84222325
  for (let i = 0, rest = value; i < 8; i++, rest = Math.floor(rest / 256)) {
    low = (low ^ (rest % 256)) >>> 0
    // The prime is 2^40 + 0x1b3.
    const product = low * 0x1b3
    high = (Math.imul(high, 0x1b3) + (low << 8) + Math.floor(product / 2 ** 32)) | 0
    low = product >>> 0
  }
  const hash = (BigInt(high) << 32n) + BigInt(low)
  return hash < 0n ? -hash : hash
}

export function keyOf(record: number): string {
  return `user${hashOf(record)}`
}

/** Ranks from 0, the most popular, by the method of Gray and others (SIGMOD 1994). */
export class Zipfian {
  private eta = 0

  constructor(
    private items = 0,
    private zeta = 0,
  ) {
    this.grow(items)
  }

  grow(items: number): this {
    while (this.items < items) this.zeta += 1 / (++this.items) ** THETA
    this.eta = (1 - (2 / items) ** (1 - THETA)) / (1 - (1 + 0.5 ** THETA) / this.zeta)
    return this
  }

  next(): number {
    const u = Math.random()
    if (u * this.zeta < 1) return 0
    if (u * this.zeta < 1 + 0.5 ** THETA) return 1
    return Math.floor(this.items * (this.eta * u - this.eta + 1) ** (1 / (1 - THETA)))
  }
}

const scrambled = new Zipfian(SCRAMBLED_ITEMS, SCRAMBLED_ZETA)

/** Popular records lie anywhere among the others. */
export function popularRecord(records: number): number {
  return Number(hashOf(scrambled.next()) % BigInt(records))
}
