import type { FileSystem, WritableFile } from '../fs/file-system.js'
import { BlockCache } from '../hfile/block-cache.js'
import type { HFileReader } from '../hfile/reader.js'
import { HFileWriter } from '../hfile/writer.js'
import { imageCursor, type MemStoreImage } from '../memstore/memstore.js'
import { drive } from '../model/cursor.js'
import { containsRange } from '../model/key-range.js'
import { MIB } from '../model/limits.js'
import type { FileReference } from './manifest.js'
import { mergeCursors } from './merged-cursor.js'
import { openHFile } from './open-files.js'
import { BoundedCursor, RowBounds } from './row-bounds.js'
import { type Rewrite, Survivors } from './survivors.js'

/** A flush or a compaction of one family: merges its inputs into one HFile. It can cross threads. */
export interface HFileJob extends Rewrite {
  readonly root: string
  readonly outputPath: string
  readonly memstores: readonly MemStoreImage[]
  readonly files: readonly FileReference[]
  readonly inputBytes: number
}

/** Undefined if no cell was left, and so no file was made. */
export type HFileJobResult = { readonly sizeBytes: number; readonly traits: number } | undefined

const INDEX_CACHE_BYTES = 4 * MIB

export async function runHFileJob(
  fs: FileSystem,
  job: HFileJob,
  signal: AbortSignal | undefined,
): Promise<HFileJobResult> {
  const cache = new BlockCache(INDEX_CACHE_BYTES)
  const readers: HFileReader[] = []
  let output: WritableFile | undefined
  try {
    const cursors = job.memstores.map(imageCursor)
    for (const file of job.files) {
      const reader = await openHFile(fs, `${job.root}/${file.path}`, cache)
      readers.push(reader)
      const cursor = reader.cursor({ cacheBlocks: false }, file.sequenceId)
      cursors.push(
        containsRange(file, job.range) ? cursor : new BoundedCursor(cursor, new RowBounds(file)),
      )
    }
    const survivors = new Survivors(mergeCursors(cursors), job, signal)
    await survivors.start()
    await drive(() => survivors.copyTo(undefined))
    if (!survivors.hasMore) return undefined

    output = await fs.create(`${job.root}/${job.outputPath}`, 'table')
    const writer = new HFileWriter(output, { ...job.family, createdAtMs: job.nowMs })
    await drive(() => survivors.copyTo(writer))
    const { sizeBytes } = await writer.finish({
      maxSequenceId: survivors.maxSequenceId,
      majorCompaction: job.isComplete,
    })
    const written = output
    output = undefined
    await written.close()
    return { sizeBytes, traits: survivors.traits }
  } finally {
    await Promise.allSettled([output?.close(), ...readers.map((reader) => reader.close())])
  }
}
