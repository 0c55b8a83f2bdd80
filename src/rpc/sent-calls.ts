/** The WebSocket close code by which a server says that it began no call which it has not answered. */
export const NOTHING_ELSE_BEGUN = 4000

export interface Call {
  readonly message: [id: number, method: string, args: unknown[]]
  readonly bytes: number
  /** In ticks. */
  readonly deadline: number
  resolve(result: unknown): void
  reject(error: unknown): void
}

/**
 * The calls that a server has yet to answer. A call's id is its place in an array, since a Map
 * whose keys keep changing makes much work for the garbage collector.
 */
export class SentCalls {
  count = 0
  bytes = 0
  private readonly byId: (Call | undefined)[] = []
  private readonly freeIds: number[] = []
  /** Each keeps its id, for the answer may still come. */
  private readonly givenUp = new Set<Call>()

  get awaited(): number {
    return this.count - this.givenUp.size
  }

  /** Gives the call its id. */
  add(call: Call): void {
    const id = this.freeIds.pop() ?? this.byId.length
    call.message[0] = id
    this.byId[id] = call
    this.count++
    this.bytes += call.bytes
  }

  take(id: number): Call | undefined {
    const call = this.byId[id]
    if (!call) return undefined
    this.byId[id] = undefined
    this.freeIds.push(id)
    this.count--
    this.bytes -= call.bytes
    if (this.givenUp.size > 0) this.givenUp.delete(call)
    return call
  }

  takeAll(): Call[] {
    return this.byId.flatMap((_, id) => this.take(id) ?? [])
  }

  /** Returns the calls that have newly missed their deadline. */
  giveUp(ticks: number): Call[] {
    const late = this.byId.filter(
      (call): call is Call =>
        call !== undefined && ticks > call.deadline && !this.givenUp.has(call),
    )
    for (const call of late) this.givenUp.add(call)
    return late
  }
}
