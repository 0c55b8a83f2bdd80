/** Hands out the items of batches one by one, at a third of the cost of an async generator. */
export class Flattened<T> implements AsyncIterableIterator<T> {
  private items: readonly T[] = []
  private index = 0
  private loading: Promise<boolean> | undefined

  constructor(
    private readonly batches: AsyncGenerator<readonly T[], void>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  [Symbol.asyncIterator](): this {
    return this
  }

  next(): Promise<IteratorResult<T, undefined>> {
    if (this.signal?.aborted) return Promise.reject(this.signal.reason)
    if (this.loading === undefined && this.index < this.items.length) {
      return Promise.resolve({ done: false, value: this.items[this.index++]! })
    }
    this.loading ??= this.load()
    return this.loading.then((more) => (more ? this.next() : { done: true, value: undefined }))
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    await this.batches.return()
    this.items = []
    return { done: true, value: undefined }
  }

  private async load(): Promise<boolean> {
    try {
      const batch = await this.batches.next()
      this.items = batch.value ?? []
      this.index = 0
      return !batch.done
    } finally {
      this.loading = undefined
    }
  }
}
