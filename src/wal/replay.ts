import type { FileSystem } from '../fs/file-system.js'
import { Slab } from '../model/bytes.js'
import { corrupt, CorruptionError } from '../model/errors.js'
import {
  decodeFrame,
  decodeRecord,
  decodeSegmentHeader,
  FRAME_HEADER_BYTES,
  FRAME_MAGIC,
  SEGMENT_HEADER_BYTES,
  type SegmentEnd,
  type SegmentHeader,
  segmentPath,
  type WalRecord,
} from './format.js'
import { ACCEPT_LOSS, inspectLog } from './segments.js'

/**
 * The records of a log whose writer is gone, in order, a frame's at a time. A torn tail is dropped.
 * Damage to anything that is known to have been synced is an error, and so is a missing segment.
 * `flushedByRegion` says how far the HFiles of the regions that need the log reach.
 */
export async function* replayLog(
  fs: FileSystem,
  directory: string,
  flushedByRegion: ReadonlyMap<number, number>,
): AsyncGenerator<WalRecord[]> {
  const { numbers, missing, flushes, acceptsLoss } = await inspectLog(fs, directory)
  const lose = (what: string): void => {
    const remedy = `Restore it, or create the empty file ${directory}/${ACCEPT_LOSS} to go on without it.`
    if (!acceptsLoss) throw new CorruptionError('CORRUPT', `${what}. ${remedy}`)
  }
  if (missing) lose(`${missing} is missing, and may hold acknowledged writes`)
  for (const [regionId, sequenceId] of flushes) {
    if ((flushedByRegion.get(regionId) ?? Infinity) >= sequenceId) continue
    lose(
      `The manifest of region ${regionId} is older than ${directory}, which is at write ${sequenceId}, as in a copy of a running store`,
    )
  }
  const ends = new Map<number, SegmentEnd>()
  for (const number of numbers) {
    const path = segmentPath(directory, number)
    const header = decodeSegmentHeader(await readStart(fs, path, SEGMENT_HEADER_BYTES), path)
    if (header) ends.set(header.previous.number, header.previous)
  }

  /** Where the segment before this one stopped short, if it did. */
  let tear: { number: number; error: Error } | undefined
  for (const number of numbers) {
    const path = segmentPath(directory, number)
    const segment = await readStart(fs, path, Infinity)
    const header = decodeSegmentHeader(segment, path)
    const end = ends.get(number)
    if (!header) {
      const hasFrames = segment.bytes.subarray(SEGMENT_HEADER_BYTES).some((byte) => byte !== 0)
      if (hasFrames || end) lose(corrupt(path, 0, 'its header is unreadable').message)
      continue
    }

    let offset = SEGMENT_HEADER_BYTES
    while (offset < (end?.length ?? Infinity)) {
      const frame = decodeFrame(segment, offset, header.salt)
      if (!frame) break
      const wasSynced = frame.syncedOffset > SEGMENT_HEADER_BYTES
      if (tear?.number === header.previous.number && wasSynced) lose(tear.error.message)
      yield recordsOf(segment, offset + FRAME_HEADER_BYTES, frame.end, path)
      offset = frame.end
    }
    if (end && offset >= end.length) continue
    const error = corrupt(
      path,
      offset,
      'a record that had been synced is missing or fails its checksum',
    )
    if (offset < (end?.syncedLength ?? syncedLength(segment, offset, header))) lose(error.message)
    if (end && !end.failed) tear = { number, error }
  }
}

async function readStart(fs: FileSystem, path: string, maxBytes: number): Promise<Slab> {
  const file = await fs.recoverLog(path)
  try {
    const slab = Slab.allocate(Math.min(file.size, maxBytes))
    await file.read(slab.bytes, 0)
    return slab
  } finally {
    await file.close()
  }
}

function recordsOf(segment: Slab, start: number, end: number, path: string): WalRecord[] {
  const records: WalRecord[] = []
  for (let at = start; at < end; at = records.at(-1)!.cells.end) {
    const record = decodeRecord(segment, at, end)
    if (!record) throw corrupt(path, at, 'a record is malformed')
    records.push(record)
  }
  return records
}

/** How much of the segment was synced, according to the sound frames after `offset`. */
function syncedLength(segment: Slab, offset: number, { salt }: SegmentHeader): number {
  let synced = 0
  for (let at = offset + 1; (at = segment.bytes.indexOf(FRAME_MAGIC, at)) >= 0;) {
    const frame = decodeFrame(segment, at, salt)
    synced = frame?.syncedOffset ?? synced
    at = frame?.end ?? at + 1
  }
  return synced
}
