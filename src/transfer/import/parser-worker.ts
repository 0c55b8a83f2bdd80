import { parentPort, workerData } from 'node:worker_threads'
import { bytesOf, NO_BYTES, type Span } from '../../model/bytes.js'
import { SerialQueue } from '../../model/concurrency.js'
import { type ErrorReport, reportError } from '../../model/errors.js'
import { MIB } from '../../model/limits.js'
import type { Target } from './columns.js'
import type { Parsed } from './parser.js'
import { type FormatOptions, planImport } from './plan.js'
import { RunBuilder } from './run-builder.js'
import type { SortedRun } from './sorted-run.js'

/* The entry point of the thread that parses and sorts for a large import. */

export interface ParserJob {
  readonly name: string
  readonly sample: Uint8Array
  readonly options: FormatOptions
  readonly target: Target
  readonly timestamp: bigint
  readonly runBytes: number
}

/** The next chunk, or null at the end, or the memory of a run that has been stored. */
export type ParserRequest = Uint8Array | null | ArrayBuffer

/** Each chunk gets one `parsed`, after the cells that it made ready. */
export type ParserReply =
  | { readonly puts: Uint8Array }
  | { readonly run: SortedRun }
  | { readonly parsed: Parsed }
  | { readonly error: ErrorReport }

/** So much goes as ordinary puts, which spares a small import the files that a load adds. */
const PUT_BYTES = 4 * MIB
/** One fills while the other is stored. */
const RUNS = 2

const port = parentPort!
const { name, sample, options, target, timestamp, runBytes } = workerData as ParserJob
const start = { sample: Buffer.from(sample), isSampleWhole: false }
const parser = planImport(name, start, options, target).parser(timestamp)

const spareMemory = Array.from({ length: RUNS }, () => new ArrayBuffer(runBytes))
let onSpareMemory = (): void => {}
let builder: RunBuilder | undefined
let putBytes = 0

function reply(message: ParserReply): void {
  port.postMessage(message, 'run' in message ? [message.run.memory] : [])
}

function sendRun(): void {
  if (!builder) return
  const run = builder.finish()
  builder = undefined
  reply({ run })
}

async function addToRun(cells: Span): Promise<void> {
  if (builder && !builder.hasRoomFor(cells)) sendRun()
  if (!builder) {
    if (spareMemory.length === 0) await new Promise<void>((resolve) => (onSpareMemory = resolve))
    const memory = spareMemory.pop()!
    const length = cells.end - cells.start
    builder = new RunBuilder(length <= memory.byteLength ? memory : new ArrayBuffer(length))
  }
  builder.add(cells)
}

async function parse(chunk: Uint8Array | null): Promise<void> {
  const { mutations, recordCount, remarks } = parser.push(chunk ?? NO_BYTES, chunk === null)
  for (const piece of mutations.pieces) {
    if (putBytes >= Math.min(PUT_BYTES, runBytes)) {
      await addToRun(piece)
    } else {
      reply({ puts: bytesOf(piece).slice() })
      putBytes += piece.end - piece.start
    }
  }
  if (chunk === null) sendRun()
  reply({ parsed: { recordCount, remarks } })
}

const chunks = new SerialQueue()

port.on('message', (request: ParserRequest) => {
  if (request instanceof ArrayBuffer) {
    spareMemory.push(request)
    return onSpareMemory()
  }
  chunks.run(() => parse(request)).catch((error: unknown) => reply({ error: reportError(error) }))
})
