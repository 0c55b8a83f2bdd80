import { expect, test } from 'vitest'
import { readWholeFile } from '../../src/fs/file-system.js'
import { CorruptionError, MemoryFileSystem } from '../../src/index.js'
import { MutationEncoder } from '../../src/client/mutation-encoder.js'
import { Slab, spanOf } from '../../src/model/bytes.js'
import { crc32 } from '../../src/model/checksum.js'
import {
  decodeFrame,
  SEGMENT_HEADER_BYTES,
  segmentPath,
  type WalRecord,
} from '../../src/wal/format.js'
import { replayLog } from '../../src/wal/replay.js'
import { markFrom, setHold } from '../../src/wal/segments.js'
import { Wal } from '../../src/wal/wal.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'

const LOG = '/log'
const FIRST = segmentPath(LOG, 1)

function record(id: number, value: string | Uint8Array = `value ${id}`, regionId = 1): WalRecord {
  const { pieces } = new MutationEncoder()
    .start()
    .startRow('row')
    .put({ 'f:q': value }, {})
    .finish()
  return {
    regionId,
    schemaId: 2,
    firstSequenceId: id,
    wallTimeMs: 1_800_000_000_000,
    highestStamp: 1_800_000_000_001,
    origin: 2n ** 64n - 1n,
    callTag: spanOf(Buffer.from('tag')),
    callResult: spanOf(Buffer.from('result')),
    cells: pieces[0]!,
  }
}

async function logOf(count: number, segmentBytes = Infinity) {
  const fs = new MemoryFileSystem()
  const wal = new Wal({ fs, directory: LOG, segmentBytes, random: seededRandom(1) })
  await wal.begin()
  for (let id = 1; id <= count; id++) await wal.append(record(id), true).done
  return { fs, wal }
}

async function replayed(fs: MemoryFileSystem, flushed = new Map<number, number>()) {
  const records: WalRecord[] = []
  for await (const frame of replayLog(fs, LOG, flushed)) records.push(...frame)
  return records
}

const idsIn = async (fs: MemoryFileSystem) =>
  (await replayed(fs)).map((each) => each.firstSequenceId)
const segmentsIn = (fs: MemoryFileSystem) => fs.paths().filter((path) => path.endsWith('.wal'))
const upTo = (count: number) => Array.from({ length: count }, (_, i) => i + 1)

test('replay returns every field, in order, across segments', async () => {
  const { fs } = await logOf(10, 400)
  const plain = (each: WalRecord) =>
    Object.values(each).map(
      (field) => field.slab?.bytes.toString('hex', field.start, field.end) ?? field,
    )
  expect((await replayed(fs)).map(plain)).toEqual(upTo(10).map((id) => plain(record(id))))
  expect(segmentsIn(fs).length).toBeGreaterThan(2)
})

test('a tail torn at any byte is dropped', async () => {
  const before = (await logOf(2)).fs.sizeOf(FIRST)
  const { fs } = await logOf(3)
  for (let size = before; size < fs.sizeOf(FIRST); size++) {
    const torn = fs.afterProcessCrash()
    torn.truncate(FIRST, size)
    expect(await idsIn(torn)).toEqual([1, 2])
  }
})

test('damage to any synced byte is an error that names the file and an offset', async () => {
  const { fs, wal } = await logOf(5, 400)
  const sizes = segmentsIn(fs).map((path) => [path, fs.sizeOf(path)] as const)
  wal.declareSync()
  await wal.close()
  for (const [path, size] of sizes) {
    for (let offset = 0; offset < size; offset++) {
      const damaged = fs.afterProcessCrash()
      damaged.flipByte(path, offset)
      await expect(idsIn(damaged), `${path} at ${offset}`).rejects.toThrow(
        `${path} is damaged at offset`,
      )
    }
  }
})

test.for([
  [segmentPath(LOG, 1), [2, 3]],
  [segmentPath(LOG, 2), [1, 3]],
  [segmentPath(LOG, 3), [1, 2]],
  [LOG, []],
] as const)('that %s is missing is an error, until the loss is accepted', async ([path, left]) => {
  const { fs } = await logOf(3, 1)
  await fs.remove(path)
  await expect(idsIn(fs)).rejects.toThrow(new RegExp(`^${path}.* is missing.*/log/accept-loss`))
  await fs.createIfAbsent(`${LOG}/accept-loss`, new Uint8Array(0))
  expect(await idsIn(fs)).toEqual(left)
})

test('a manifest from before a flush that the log relied on is an error', async () => {
  const { fs, wal } = await logOf(3, 1)
  wal.markFlushed(1, 2)
  await wal.close()
  expect(await replayed(fs, new Map([[1, 2]]))).toHaveLength(1)
  await expect(replayed(fs, new Map([[1, 0]]))).rejects.toThrow('manifest of region 1 is older')
})

test('a log stored inside a value never passes for records', async () => {
  const inner = await readWholeFile((await logOf(5)).fs, FIRST)
  const { fs, wal } = await logOf(1)
  await wal.append(record(2, inner), false).done
  fs.truncate(FIRST, fs.sizeOf(FIRST) - 1)
  expect(await idsIn(fs)).toEqual([1])
})

test('segments go once flushed, unless a hold keeps them', async () => {
  const { fs, wal } = await logOf(5, 1)
  await setHold(fs, LOG, 'a feed/1', 3)
  wal.markFlushed(1, 5)
  await wal.close()
  expect(segmentsIn(fs)).toEqual([3, 4, 5].map((number) => segmentPath(LOG, number)))
  await setHold(fs, LOG, 'a feed/1', undefined)
  await wal.close()
  expect(fs.paths()).toEqual(['/log/from-6'])
})

test('a newer format is refused by name', async () => {
  const segment = await readWholeFile((await logOf(1)).fs, FIRST)
  segment.writeUInt32BE(2, 4)
  segment.writeUInt32BE(crc32(segment.subarray(0, 36)), 36)
  const fs = new MemoryFileSystem()
  await markFrom(fs, LOG, 1, [])
  await fs.createIfAbsent(FIRST, segment)
  await expect(idsIn(fs)).rejects.toThrow('has format version 2')
})

test.for(seeds(3))(
  'garbage with sound checksums is replayed or called corrupt (seed %i)',
  async (seed) => {
    const random = seededRandom(seed)
    const sound = await readWholeFile((await logOf(4)).fs, FIRST)
    const salt = sound.readUInt32BE(8)
    let refused = 0
    for (let round = 0; round < 500; round++) {
      const segment = Buffer.from(sound)
      for (let left = 1 + random.int(4); left > 0; left--) {
        segment[random.int(segment.length)] = random.pick([0, 0x7f, 0xff, random.int(256)])
      }
      for (let at = SEGMENT_HEADER_BYTES; at < sound.length;) {
        const { end } = decodeFrame(new Slab(sound), at, salt)!
        segment.writeUInt32BE(crc32(segment.subarray(at + 8, end), (salt ^ at) >>> 0), at + 4)
        at = end
      }
      const fs = new MemoryFileSystem()
      await markFrom(fs, LOG, 1, [])
      await fs.createIfAbsent(FIRST, segment)
      await replayed(fs).catch((error: unknown) => {
        expect(error).toBeInstanceOf(CorruptionError)
        refused++
      })
    }
    expect(refused).toBeGreaterThan(100)
  },
)
