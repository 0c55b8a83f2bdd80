import type { FileSystem } from '../fs/file-system.js'
import type { ChunkPool } from '../memstore/chunk-pool.js'
import type { Clock, Random } from '../model/environment.js'
import type { Wal } from '../wal/wal.js'
import type { HFileJob, HFileJobResult } from './hfile-job.js'
import type { OpenFiles } from './open-files.js'

export interface JobExecutor {
  /** Settles only once the job has stopped reading its inputs, even if it is aborted. */
  run(job: HFileJob, signal: AbortSignal | undefined): Promise<HFileJobResult>
}

/** What a region server lends to its regions. */
export interface RegionHost {
  readonly serverId: string
  readonly storeId: bigint
  readonly fs: FileSystem
  readonly root: string
  readonly clock: Clock
  readonly random: Random
  readonly wal: Wal
  readonly pool: ChunkPool
  readonly files: OpenFiles
  readonly executor: JobExecutor
}
