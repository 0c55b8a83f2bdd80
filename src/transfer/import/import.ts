import { addAbortSignal } from 'node:stream'
import type { Database } from '../../client/database.js'
import { show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import { MIB } from '../../model/limits.js'
import { counted, type OnProgress } from '../progress.js'
import { parseInThread } from './parser-thread.js'
import type { Parsed, Remark } from './parser.js'
import { type FormatOptions, planImport } from './plan.js'
import { type Input, readText } from './source.js'
import { fixedStamp, takeStamp } from './stamp.js'
import { TableWriter } from './table-writer.js'
import { describeTarget, prepareTable } from './target.js'

export interface ImportOptions extends FormatOptions {
  readonly encoding?: string | undefined
  /** For cells that bring none. By default, when the import began. */
  readonly timestamp?: bigint | undefined
  /** How much a large import sorts at a time. It holds two such runs. */
  readonly runBytes?: number
  readonly signal?: AbortSignal
  readonly onProgress?: OnProgress
  readonly onRemark?: (remark: Remark) => void
  readonly onNote?: (note: string) => void
}

export interface ImportResult {
  readonly recordCount: number
  readonly badCount: number
  /** Undefined if the records had their own. */
  readonly timestamp: bigint | undefined
}

/** With so many bad records and no good one, the fault is in the file as a whole. */
const HOPELESS_COUNT = 100
const RUN_BYTES = 192 * MIB

/** Imports every good record, and tells `onRemark` of each other one. It closes the input. */
export async function importTable(
  db: Database,
  name: string,
  input: Input,
  options: ImportOptions = {},
): Promise<ImportResult> {
  const {
    signal,
    onProgress,
    onRemark,
    onNote = (): void => {},
    runBytes = RUN_BYTES,
    ...format
  } = options
  let bytes = 0
  let recordCount = 0
  let badCount = 0
  try {
    if (signal) addAbortSignal(signal, input.stream)
    const text = await readText(input, options.encoding, (count) => (bytes += count))
    if (text.isSampleWhole && text.sample.toString().trim() === '')
      throw invalid(`${input.name} is empty`)
    const target = await describeTarget(db, name)
    const plan = planImport(input.name, text, options, target)
    for (const title of plan.titles) onNote(`Passed over ${show(title)}, above the header.`)
    const table = await prepareTable(db, target, plan.schema, onNote)
    const stamp =
      options.timestamp !== undefined || plan.hasTimestamps
        ? fixedStamp(options.timestamp ?? BigInt(Date.now()))
        : await takeStamp(db, table, Object.keys(plan.schema.families), text.sample, onNote)

    const { timestamp } = stamp
    const onParsed = (parsed: Parsed): void => {
      recordCount += parsed.recordCount
      for (const remark of parsed.remarks) {
        onRemark?.(remark)
        if (remark.isBad && ++badCount >= HOPELESS_COUNT && recordCount === 0) {
          throw invalid(`Gave up, since the first ${badCount} records are all bad`)
        }
      }
      onProgress?.({ bytes, totalBytes: input.sizeBytes, note: counted(recordCount, 'record') })
    }
    const writer = new TableWriter(db.table(name), signal)
    if (text.isSampleWhole) {
      const batch = plan.parser(timestamp).push(text.sample, true)
      onParsed(batch)
      await writer.put(batch.mutations)
    } else {
      const job = {
        name: input.name,
        sample: text.sample,
        options: format,
        target,
        timestamp,
        runBytes,
      }
      await parseInThread(text.chunks, job, writer, onParsed)
    }
    await writer.finish()
    await stamp.release()
    return { recordCount, badCount, timestamp: plan.hasTimestamps ? undefined : stamp.timestamp }
  } finally {
    input.stream.destroy()
  }
}
