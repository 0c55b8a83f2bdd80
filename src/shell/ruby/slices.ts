import { Arguments } from './arguments.js'
import { RubyRange } from './values.js'

export interface Slice {
  readonly start: number
  /** Undefined if one item was asked for, and not a stretch. */
  readonly end: number | undefined
}

/** Reads the arguments of `[i]`, `[start, length]` or `[range]`. Undefined if they miss. */
export function sliceOf(length: number, args: Arguments): Slice | undefined {
  const resolve = (index: bigint): number => Number(index) + (index < 0n ? length : 0)
  const range = args.peek()
  let start: number
  let end: number | undefined
  if (range instanceof RubyRange) {
    args.any()
    const ends = new Arguments(args.name, [range.first ?? 0n, range.last ?? BigInt(length)])
    start = resolve(ends.integer())
    end = Math.max(0, resolve(ends.integer()) + (range.excludesLast ? 0 : 1))
  } else {
    start = resolve(args.integer())
    end = args.left > 0 ? start + args.count() : undefined
  }
  const lastStart = end === undefined ? length - 1 : length
  return start < 0 || start > lastStart ? undefined : { start, end }
}
