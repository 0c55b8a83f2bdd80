import { crc32, crc32c } from '@node-rs/crc32'
import { describe, expect, it } from 'vitest'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { readMetadata } from '../../src/hfile/metadata.js'
import { encodeTrailer, TRAILER_BYTES } from '../../src/hfile/trailer.js'
import { CorruptionError } from '../../src/model/errors.js'
import { seededRandom } from '../support/random.js'
import {
  blocksOf,
  fileOf,
  keyOfShown,
  open,
  PATH,
  randomCells,
  sample,
  SAMPLE_CELLS,
  SAMPLES,
  scan,
  show,
  START,
  write,
} from './support.js'

const DAMAGE = new RegExp(`^${PATH} is damaged at offset (\\d+): \\w`)
const UNSUPPORTED = new RegExp(`^${PATH} .*, which Windrow does not read$`)

/** What `read` returns, or the error that it throws if that is a clear one. */
async function outcomeOf(read, where) {
  try {
    return await read()
  } catch (error) {
    const form = error.code === 'UNSUPPORTED_FORMAT' ? UNSUPPORTED : DAMAGE
    if (error instanceof CorruptionError && form.test(error.message)) return error
    throw new Error(`No clear error for ${where}`, { cause: error })
  }
}

/** All that the engine would learn from the file. */
async function answers(bytes, keys) {
  const reader = await open(bytes)
  return `${(await scan(reader)).join()} ${keys.every((key) => reader.mayContainRow(key))}`
}

describe('a damaged file gives the right answer, or an error that says where it is damaged', () => {
  const cells = randomCells(seededRandom(3), 14, 8)
  const files = [
    ['ours', () => write(cells, { blockSizeBytes: 16 }), cells.map(show)],
    ['ours with LZ4', () => write(cells, { compression: 'lz4' }), cells.map(show)],
    ["HBase's", () => sample('hbase-fast_diff-none.hfile'), SAMPLE_CELLS],
  ]

  it.each(files)('with any one byte flipped: %s', async (_, make, shown) => {
    const bytes = await make()
    const keys = shown.map(keyOfShown)
    const blocks = blocksOf(bytes)
    const random = seededRandom(1)
    const isPadding = (at) => at > bytes.length - TRAILER_BYTES + 200 && at < bytes.length - 100
    for (let at = 0; at < bytes.length; at += isPadding(at) ? 50 : 1) {
      const bit = 1 << random.int(8)
      bytes[at] ^= bit
      const outcome = await outcomeOf(() => answers(bytes, keys), `byte ${at}`)
      bytes[at] ^= bit
      const block = blocks.find(({ offset, size }) => at >= offset && at < offset + size)
      if (!(outcome instanceof Error)) {
        expect(outcome === `${shown.join()} true`, `the answer with byte ${at} flipped`).toBe(true)
      } else if (block) {
        expect(Number(DAMAGE.exec(outcome.message)[1]), outcome.message).toBe(block.offset)
      }
    }
  })

  it('cut short anywhere', async () => {
    const bytes = await write(cells)
    for (let length = 0; length < bytes.length; length++) {
      const outcome = await outcomeOf(() => open(bytes.subarray(0, length)), `length ${length}`)
      expect(outcome.code, `length ${length}: ${outcome.message}`).toBe('CORRUPT')
    }
  })

  it('with a block zeroed, or another in its place', async () => {
    const bytes = sample('windrow-none.hfile')
    const keys = SAMPLE_CELLS.map(keyOfShown)
    const blocks = blocksOf(bytes)
    // Reads are right without a bloom.
    for (const { offset, size, magic } of blocks.filter(
      (block) => !block.magic.startsWith('BLM'),
    )) {
      const zeroed = Buffer.from(bytes).fill(0, offset, offset + size)
      const other = blocks.find((block) => block.magic !== magic)
      const replaced = Buffer.from(bytes)
      bytes.copy(replaced, offset, other.offset, other.offset + size)
      for (const damaged of [zeroed, replaced]) {
        await expect(answers(damaged, keys)).rejects.toThrow(`damaged at offset ${offset}:`)
      }
    }
  })
})

describe('a file that we cannot read is refused by name', () => {
  it.each([
    [4, 0, TRAILER_BYTES],
    [3, 4, TRAILER_BYTES],
    [2, 3, 212],
  ])('version %i.%i', async (major, minor, trailerBytes) => {
    const whole = sample('windrow-none.hfile')
    const bytes = whole.subarray(0, whole.length - TRAILER_BYTES + trailerBytes)
    bytes.set([minor, 0, 0, major], bytes.length - 4)
    await expect(open(bytes)).rejects.toMatchObject({
      code: 'UNSUPPORTED_FORMAT',
      message: `${PATH} is an HFile of version ${major}.${minor}, which Windrow does not read`,
    })
  })

  it('another codec', async () => {
    const bytes = sample('windrow-none.hfile')
    const { trailer } = await readMetadata(fileOf(bytes), PATH)
    bytes.set(encodeTrailer({ ...trailer, codecId: 0 }), bytes.length - TRAILER_BYTES)
    await expect(open(bytes)).rejects.toThrow('is compressed with codec LZO')
  })

  it('another encoding', async () => {
    const bytes = sample('windrow-none.hfile')
    bytes.write('ROW_INDEX_V2', bytes.indexOf('ROW_INDEX_V1'))
    for (const block of blocksOf(bytes)) mendChecksum(bytes, block)
    await expect(open(bytes)).rejects.toThrow('has the block encoding ROW_INDEX_V2')
  })
})

/** For a block of one chunk. */
function mendChecksum(bytes, { offset, size }) {
  const end = offset + size - 4
  const checksum = bytes[offset + 24] === 2 ? crc32c : crc32
  bytes.writeUInt32BE(checksum(bytes.subarray(offset, end)), end)
}

const EDGE_NUMBERS = [0, 1, 2, 33, 0x7f, 0xffff, 2 ** 27 - 1, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1]

function mutate(random, bytes, start, end) {
  // Counts and lengths stand mostly near the edges.
  const near = random.int(Math.min(end - start, 24))
  const at = random.pick([start + near, end - 1 - near, start + random.int(end - start)])
  const room = end - at
  random.pick([
    () => (bytes[at] ^= 1 << random.int(8)),
    () => (bytes[at] += random.pick([-1, 1])),
    () => (bytes[at] = random.int(256)),
    () => bytes.fill(random.pick([0, 0x80, 0xff]), at, at + Math.min(room, 1 + random.int(12))),
    () => room >= 4 && bytes.writeUInt32BE(random.pick(EDGE_NUMBERS), at),
    () => {
      const from = random.int(bytes.length - TRAILER_BYTES)
      bytes.copy(bytes, at, from, from + Math.min(room, 1 + random.int(40)))
    },
  ])()
}

/** Changes a block or the trailer, so that no checksum tells. */
function forge(random, original, blocks) {
  const bytes = Buffer.from(original)
  if (random.chance(0.1)) {
    const start = bytes.length - TRAILER_BYTES + 8
    mutate(random, bytes, start, start + 1 + bytes[start])
    return bytes.fill(0, bytes.length - 8, bytes.length - 4)
  }
  const { magic } = random.pick(random.pick([blocks, blocks, blocks.slice(-5)]))
  const block = random.pick(blocks.filter((other) => other.magic === magic))
  const start = block.offset + (block.size === 37 || random.chance(0.1) ? 8 : 33)
  for (let i = random.int(3); i >= 0; i--)
    mutate(random, bytes, start, block.offset + block.size - 4)
  mendChecksum(bytes, block)
  return bytes
}

async function useEveryWay(random, bytes, keys) {
  const file = fileOf(bytes, () => random.chance(0.1))
  const reader = await open(file, new BlockCache(random.pick([0, 2 ** 20])))
  const cursor = reader.cursor()
  const touch = ({ cell }) =>
    cell && [cell.row(), cell.family(), cell.qualifier(), cell.value(), cell.ttlMs()]
  const moves = [
    async () => {
      await cursor.seek(START)
      for (let count = 0; cursor.cell; count++) {
        if (count > bytes.length) throw new Error('The scan does not end')
        touch(cursor)
        const wait = cursor.next()
        if (wait) await wait
      }
    },
    async () => {
      for (let step = 0; step < 20; step++) {
        const key = random.pick(keys)
        reader.mayContainRow(key)
        await cursor[random.pick(['seek', 'seekBefore'])](key)
        touch(cursor)
      }
    },
    async () => reader.rowNear(await reader.offsetOf(random.pick(keys))),
  ]
  for (const move of random.pick([moves, moves.toReversed()])) await move()
}

describe('a forged file, whose checksums match', () => {
  const RUNS = Number(process.env.FUZZ_RUNS ?? 400)
  const keys = SAMPLE_CELLS.map(keyOfShown)

  it.each(SAMPLES)('is read or clearly refused, in bounded memory: %s', async (name) => {
    const original = sample(name)
    const blocks = blocksOf(original)
    const peakKib = process.resourceUsage().maxRSS
    const complaints = new Set()
    for (let seed = 0; seed < RUNS; seed++) {
      const random = seededRandom(seed)
      const bytes = forge(random, original, blocks)
      const error = await outcomeOf(() => useEveryWay(random, bytes, keys), `seed ${seed}`)
      if (error) complaints.add(error.message.replaceAll(/\d+/g, ''))
    }
    // Many kinds of complaint show that the changes get past the checksums.
    expect(complaints.size).toBeGreaterThan(6)
    expect(process.resourceUsage().maxRSS - peakKib).toBeLessThan(256 * 1024)
  })
})
