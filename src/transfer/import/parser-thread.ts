import { on } from 'node:events'
import { Worker } from 'node:worker_threads'
import { spanOf } from '../../model/bytes.js'
import { deferred } from '../../model/concurrency.js'
import { reviveError } from '../../model/errors.js'
import { PARSER_WORKER_URL } from '../worker-url.js'
import type { ParserJob, ParserReply, ParserRequest } from './parser-worker.js'
import type { Parsed } from './parser.js'
import type { TableWriter } from './table-writer.js'

/** Enough to keep the thread busy while this one writes. */
const CHUNKS_AHEAD = 16

/** Has a thread parse the chunks, and gives the writer what it makes of them. */
export async function parseInThread(
  chunks: AsyncIterable<Buffer>,
  job: ParserJob,
  writer: TableWriter,
  onParsed: (parsed: Parsed) => void,
): Promise<void> {
  const worker = new Worker(PARSER_WORKER_URL, { workerData: job, execArgv: [] })
  const replies = on(worker, 'message') as AsyncIterable<[ParserReply]>
  const send = (request: ParserRequest): void =>
    worker.postMessage(request, request instanceof ArrayBuffer ? [request] : [])
  let unanswered = 0
  let isAllSent = false
  let answered = deferred()

  const sendAll = async (): Promise<void> => {
    for await (const chunk of chunks) {
      send(chunk)
      if (++unanswered >= CHUNKS_AHEAD) await (answered = deferred()).promise
    }
    send(null)
    unanswered++
    isAllSent = true
  }
  const receiveAll = async (): Promise<void> => {
    for await (const [reply] of replies) {
      if ('error' in reply) throw reviveError(reply.error)
      if ('puts' in reply) await writer.put({ pieces: [spanOf(reply.puts)], families: [] })
      else if ('run' in reply) await writer.load(reply.run, () => send(reply.run.memory))
      else {
        onParsed(reply.parsed)
        if (--unanswered === 0 && isAllSent) return
        answered.resolve()
      }
    }
  }
  try {
    await Promise.race([Promise.all([sendAll(), receiveAll()]), writer.failed])
  } finally {
    await worker.terminate()
  }
}
