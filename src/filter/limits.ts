import { InputError } from '../model/errors.js'
import { MIB } from '../model/limits.js'

/* Each limit is on one whole filter, with all that it holds. */

export const MAX_FILTER_DEPTH = 100
export const MAX_FILTERS = 10_000
/** Ranges, prefixes and timestamps. */
export const MAX_LIST_ITEMS = 100_000
/** The text of a filter, or the bytes in a tree. */
export const MAX_FILTER_BYTES = 16 * MIB
/** About one for each character of a regular expression, with counted repeats written out. */
export const MAX_REGEX_SIZE = 100_000

export function overLimit(limit: number, unit: string): InputError {
  return new InputError('LIMIT_EXCEEDED', `A filter may have at most ${limit} ${unit}`)
}

export function checkDepth(depth: number): void {
  if (depth > MAX_FILTER_DEPTH) throw overLimit(MAX_FILTER_DEPTH, 'levels of nesting')
}

/** What is left under one limit. */
export class Allowance {
  private used = 0

  constructor(
    private readonly limit: number,
    private readonly unit: string,
  ) {}

  spend(amount: number): void {
    this.used += amount
    if (this.used > this.limit) throw overLimit(this.limit, this.unit)
  }
}
