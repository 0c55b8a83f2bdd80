/**
 * Maps with at most `limit` calls under way, and keeps the order. After a failure no call starts,
 * and those under way end before it is thrown.
 */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  limit: number,
  call: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = []
  const failures: unknown[] = []
  let next = 0
  const work = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      const index = next++
      try {
        results[index] = await call(items[index]!)
      } catch (error) {
        failures.push(error)
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work))
  if (failures.length > 0) throw failures[0]
  return results
}

/** Runs tasks one at a time, in the order given. A failure concerns only its own caller. */
export class SerialQueue {
  private last: Promise<unknown> = Promise.resolve()
  /** Tasks that are waiting or running. */
  size = 0

  run<T>(task: () => Promise<T>): Promise<T> {
    this.size++
    const result = this.last.then(task).finally(() => this.size--)
    this.last = result.catch(() => {})
    return result
  }

  async idle(): Promise<void> {
    while (this.size > 0) await this.last
  }
}

export interface Deferred<T> {
  readonly promise: Promise<T>
  resolve(value: T): void
  reject(error: unknown): void
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void
  let reject!: (error: unknown) => void
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue
    reject = onError
  })
  return { promise, resolve, reject }
}

/** Each call gets the result of a run that began after it. Those that wait together share one. */
export function shared<T>(task: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve()
  let next: Promise<T> | undefined
  return () => {
    if (next) return next
    next = last.then(() => {
      next = undefined
      return task()
    })
    last = next.catch(() => {})
    return next
  }
}
