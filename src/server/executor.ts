import { existsSync } from 'node:fs'
import type { FileSystem } from '../fs/file-system.js'
import { MIB } from '../model/limits.js'
import { type HFileJob, type HFileJobResult, runHFileJob } from '../region/hfile-job.js'
import type { JobExecutor } from '../region/host.js'
import { JobThread, WORKER_URL } from './job-thread.js'

/** Starting a thread costs more than a job of this size does. */
const MIN_THREAD_JOB_BYTES = MIB

/**
 * Runs flushes on one thread and compactions on another, so that memory is freed while a long
 * compaction goes on. Small jobs, and all on a filesystem that cannot cross threads, run inline.
 */
export class ThreadExecutor implements JobExecutor {
  private readonly threads: readonly [flush: JobThread, compaction: JobThread] | undefined

  constructor(private readonly fs: FileSystem) {
    // A bundler that takes in this module leaves the worker's file behind.
    const url = existsSync(WORKER_URL) ? fs.url : undefined
    const thread = (canWait: boolean): JobThread => new JobThread({ fileSystemUrl: url!, canWait })
    this.threads = url === undefined ? undefined : [thread(false), thread(true)]
  }

  run(job: HFileJob, signal: AbortSignal | undefined): Promise<HFileJobResult> {
    if (!this.threads || job.inputBytes < MIN_THREAD_JOB_BYTES)
      return runHFileJob(this.fs, job, signal)
    return this.threads[job.files.length === 0 ? 0 : 1].run(job, signal)
  }

  async stopIdleThreads(): Promise<void> {
    for (const thread of this.threads ?? []) await thread.stopIfIdle()
  }
}
