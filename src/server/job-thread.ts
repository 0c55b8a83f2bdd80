import { Worker } from 'node:worker_threads'
import { type Deferred, deferred } from '../model/concurrency.js'
import { reviveError } from '../model/errors.js'
import type { HFileJob, HFileJobResult } from '../region/hfile-job.js'
import type { JobReply, JobRequest, JobWorkerData } from './job-worker.js'

/** Threads run the compiled code, also when this module is loaded from its source. */
export const WORKER_URL = new URL('../../dist/server/job-worker.js', import.meta.url)

/** A worker thread that starts with its first job, and keeps the process alive only while it has one. */
export class JobThread {
  private worker: Worker | undefined
  private readonly running = new Map<number, Deferred<HFileJobResult>>()
  private lastId = 0

  constructor(private readonly workerData: JobWorkerData) {}

  async run(job: HFileJob, signal: AbortSignal | undefined): Promise<HFileJobResult> {
    signal?.throwIfAborted()
    const worker = (this.worker ??= this.start())
    const id = ++this.lastId
    const trees = job.memstores.map((image) => image.tree.words.buffer as ArrayBuffer)
    worker.postMessage({ id, job } satisfies JobRequest, trees)
    const outcome = deferred<HFileJobResult>()
    const abort = (): void => worker.postMessage({ id } satisfies JobRequest)
    this.running.set(id, outcome)
    signal?.addEventListener('abort', abort)
    worker.ref()
    try {
      return await outcome.promise
    } finally {
      signal?.removeEventListener('abort', abort)
      this.running.delete(id)
      if (this.running.size === 0) worker.unref()
    }
  }

  /** Frees the thread's memory, unless it has a job. A later job starts it again. */
  async stopIfIdle(): Promise<void> {
    const { worker } = this
    if (!worker || this.running.size > 0) return
    this.worker = undefined
    await worker.terminate()
  }

  private start(): Worker {
    // The host's flags (loaders, --input-type, --inspect) are not meant for this thread.
    const worker = new Worker(WORKER_URL, { workerData: this.workerData, execArgv: [] })
    let cause: unknown
    worker.on('message', ({ id, result, error }: JobReply) => {
      if (error) this.running.get(id)?.reject(reviveError(error))
      else this.running.get(id)?.resolve(result)
    })
    worker.on('error', (error) => (cause = error))
    worker.on('exit', () => {
      if (this.worker !== worker) return
      this.worker = undefined
      const error = new Error(`A worker thread of Windrow stopped: ${String(cause)}`, { cause })
      for (const outcome of this.running.values()) outcome.reject(error)
    })
    return worker
  }
}
