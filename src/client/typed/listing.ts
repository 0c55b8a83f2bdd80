import type { Span } from '../../model/bytes.js'
import { checkInteger } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import { UNLIMITED } from '../../model/limits.js'
import { Flattened } from '../flattened.js'
import { decodeCursor, encodeCursor, type Scope } from './cursor.js'

export interface Page<T> {
  readonly items: T[]
  /** The cursor of the next page, or undefined if this is the last. It is safe in a URL. */
  readonly next: string | undefined
}

/** Rows, columns or versions, each as its packed cells. */
export interface Source<T> {
  /** At most `limit` items, beyond the position `after`. It must stay in range wherever that is. */
  read(after: Uint8Array | undefined, limit: number): AsyncIterable<Span[]>
  count(limit: number): Promise<number>
  decode(items: readonly Span[]): T[] | Promise<T[]>
  positionOf(item: Span): Uint8Array
  scope(): Scope
}

/** So many are decoded at a time, so that those who are done with them let them die young. */
const DECODED_AT_ONCE = 256

/**
 * Items in order, fetched as they are consumed. There is nothing to close, and each way of reading
 * it starts from the beginning.
 */
export class Listing<T> implements AsyncIterable<T> {
  readonly #source: Source<T>
  readonly #limit: number
  readonly #signal: AbortSignal | undefined

  /** @internal */
  constructor(source: Source<T>, limit: number | undefined, signal: AbortSignal | undefined) {
    this.#source = source
    this.#limit =
      limit === undefined || limit === Infinity
        ? Infinity
        : checkInteger('limit', limit, 0, Number.MAX_SAFE_INTEGER)
    this.#signal = signal
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<T> {
    return new Flattened(this.batches(), this.#signal)
  }

  /** The same items in arrays, which saves a promise for each. */
  async *batches(): AsyncGenerator<T[], void> {
    if (this.#limit === 0) return
    for await (const items of this.#source.read(undefined, this.#limit)) {
      for (let i = 0; i < items.length; i += DECODED_AT_ONCE)
        yield this.#source.decode(items.slice(i, i + DECODED_AT_ONCE))
    }
  }

  async toArray(): Promise<T[]> {
    const all: T[] = []
    for await (const items of this.batches()) all.push(...items)
    return all
  }

  /** Up to `size` items: the first, or those after the page whose `next` is given. */
  async page(size: number, cursor?: string | null): Promise<Page<T>> {
    checkInteger('The size of a page', size, 1, UNLIMITED - 1)
    if (this.#limit < Infinity) throw invalid('A listing that is read by page takes no limit')
    const source = this.#source
    const scope = source.scope()
    const isFirst = cursor === undefined || cursor === null || cursor === ''
    const found: Span[] = []
    // One more tells whether there is a next page.
    for await (const items of source.read(
      isFirst ? undefined : decodeCursor(scope, cursor),
      size + 1,
    ))
      for (const item of items) found.push(item)
    const isLast = found.length <= size
    if (!isLast) found.length = size
    return {
      items: await source.decode(found),
      next: isLast ? undefined : encodeCursor(scope, source.positionOf(found.at(-1)!)),
    }
  }

  /** It fetches no values. */
  async count(): Promise<number> {
    return this.#limit === 0 ? 0 : this.#source.count(this.#limit)
  }
}
