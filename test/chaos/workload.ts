import { type Database, UnavailableError } from 'windrow'

/** Callers that keep one table busy, and remember what they were told. */
export abstract class Workload {
  /** Calls that ended in OUTCOME_UNKNOWN. */
  unknownCount = 0
  longestCallMs = 0
  protected isStopping = false
  private readonly callers: Promise<void>[] = []
  private readonly calls = new Set<Promise<unknown>>()

  constructor(
    readonly table: string,
    protected readonly fail: (problem: string) => void,
  ) {}

  abstract start(clients: readonly Database[]): Promise<void>
  abstract progress(): string
  /** After `stop`. Reports what is wrong to `fail`, and says what it looked at. */
  abstract verify(db: Database): Promise<string>

  async stop() {
    this.isStopping = true
    await Promise.all(this.callers)
  }

  /** Resolves once every call that is under way has ended. */
  async served() {
    await Promise.allSettled(this.calls)
  }

  protected repeat(turn: () => Promise<unknown>, isDone = () => this.isStopping) {
    const loop = async () => {
      while (!isDone()) await turn()
    }
    this.callers.push(loop().catch((error: Error) => this.fail(`${this.table}: ${error.stack}`)))
  }

  protected async timed<T>(call: Promise<T>) {
    const start = performance.now()
    this.calls.add(call)
    return call.finally(() => {
      this.calls.delete(call)
      this.longestCallMs = Math.max(this.longestCallMs, performance.now() - start)
    })
  }

  /** Undefined if the outcome is unknown. */
  protected async attempt<T>(write: Promise<T>): Promise<{ result: T } | undefined> {
    try {
      return { result: await this.timed(write) }
    } catch (error) {
      if (!(error instanceof UnavailableError && error.code === 'OUTCOME_UNKNOWN')) throw error
      if (this.unknownCount++ === 0) console.log(`${this.table}: ${error.message}`)
      return undefined
    }
  }
}

export const grouped = (count: number) => count.toLocaleString('en-US')
