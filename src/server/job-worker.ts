import { constants, getPriority, setPriority } from 'node:os'
import { parentPort, workerData } from 'node:worker_threads'
import { fileSystemAt } from '../fs/by-url.js'
import { type ErrorReport, reportError } from '../model/errors.js'
import { type HFileJob, type HFileJobResult, runHFileJob } from '../region/hfile-job.js'

/* The entry point of a worker thread. */

export interface JobWorkerData {
  readonly fileSystemUrl: string
  /** Whether its jobs should give way to the process's other work. */
  readonly canWait: boolean
}

/** With no job, it aborts the one that has this id. */
export interface JobRequest {
  readonly id: number
  readonly job?: HFileJob
}

export interface JobReply {
  readonly id: number
  readonly result?: HFileJobResult
  readonly error?: ErrorReport
}

const port = parentPort!
const { fileSystemUrl, canWait } = workerData as JobWorkerData
const fs = fileSystemAt(fileSystemUrl)
const running = new Map<number, AbortController>()

// On Linux a priority is the calling thread's own; elsewhere it is the whole process's.
if (canWait && process.platform === 'linux') {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL))
}

function reply(message: JobReply): void {
  running.delete(message.id)
  port.postMessage(message)
}

port.on('message', ({ id, job }: JobRequest) => {
  if (!job) return running.get(id)?.abort()
  const controller = new AbortController()
  running.set(id, controller)
  runHFileJob(fs, job, controller.signal).then(
    (result) => reply({ id, result }),
    (error: unknown) => reply({ id, error: reportError(error) }),
  )
})
