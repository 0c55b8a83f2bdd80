type Mix = 'A' | 'B' | 'C' | 'D' | 'E' | 'F'
export type Workload = 'load' | Mix | 'scan' | 'filter' | 'count' | 'increment'

export interface Phase {
  readonly workload: Workload
  readonly callers: number
  readonly seconds: number
  /** Operations a second over all callers; 0 is as many as they can. */
  readonly rate: number
  /** A load ends once there are this many. */
  readonly records: number
}

export interface Timing {
  /** A scan of the whole table counts as one for each row. */
  readonly operations: number
  readonly seconds: number
  /** At 50, 99 and 99.9 percent. A call that an earlier one made late is timed from when it was due. */
  readonly latenciesNs: readonly number[]
}

/** A server with an empty table, and a client of its own kind in another process. */
export interface Contender {
  readonly serverPid: number
  run(phase: Phase): Promise<Timing>
  stop(): Promise<void>
}

/** For the block cache, and as much again for MemStores. */
export type Start = (memoryBytes: number) => Promise<Contender>
