import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { printHFile } from '../../src/cli/hfile-command.js'
import { open as openStore } from '../../src/index.js'
import { CellType, compareKeys, isFamilyMarker, sameRow } from '../../src/model/cell.js'
import { COMPRESSIONS } from '../../src/model/descriptors.js'
import { isHFile } from '../../src/region/layout.js'
import {
  keyOfShown,
  makeCell,
  open,
  randomCells,
  rowKey,
  scan,
  show,
  write,
} from '../hfile/support.js'
import { seededRandom } from '../support/random.js'
import { runHFileTool, startJava } from './hbase.js'

const ENCODINGS = ['NONE', 'PREFIX', 'DIFF', 'FAST_DIFF', 'ROW_INDEX_V1']
const CODECS = ['NONE', 'GZ', 'SNAPPY', 'LZ4', 'ZSTD']

let folder
let hbase
let fileCount = 0

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'windrow-hfile-'))
  hbase = await startJava('HFileExchange.java')
})

afterAll(async () => {
  await hbase.close()
  rmSync(folder, { recursive: true })
})

const hex = (bytes) => Buffer.from(bytes).toString('hex')
const newPath = () => join(folder, String(++fileCount))

function save(contents) {
  const path = newPath()
  writeFileSync(path, contents)
  return path
}

async function ask(...words) {
  hbase.send(words.join('\t'))
  const answer = await hbase.receive()
  return answer ? answer.split(',') : []
}

async function writtenByHBase(
  cells,
  {
    encoding,
    codec = 'NONE',
    tags = 'plain',
    bloom = 'ROW',
    blockSize = 1024,
    checksum = 'CRC32C',
  },
) {
  const path = newPath()
  const list = save(cells.map((cell) => `${show(cell)}\n`).join(''))
  await ask('write', path, list, encoding, codec, tags, bloom, blockSize, checksum)
  return open(readFileSync(path))
}

function firstOfEachRow(cells) {
  return cells.filter((cell, i) => i === 0 || !sameRow(cell, cells[i - 1]))
}

/** Each lies right after a stored row, so only the bloom can rule it out. */
function absentRows(cells) {
  return firstOfEachRow(cells).map((cell) => Buffer.concat([cell.row(), Buffer.from('absent')]))
}

/** Larger than the 256 KiB in which HBase compresses at a time. */
function largeCells(random) {
  const half = random.bytes(200_000)
  const values = [
    Buffer.alloc(900_000, 'text '),
    Buffer.concat([half, Buffer.alloc(300_000), half]),
  ]
  return values.map((value, i) => makeCell({ row: `large ${i}`, value }))
}

describe('we read what HBase writes', () => {
  const cases = ENCODINGS.flatMap((encoding) => CODECS.map((codec) => [encoding, codec]))

  it.each(cases)('in %s with %s', async (encoding, codec) => {
    const cells = randomCells(seededRandom(fileCount), 3000, 1000)
    const reader = await writtenByHBase(cells, { encoding, codec })
    expect(await scan(reader)).toEqual(cells.map(show))

    const cursor = reader.cursor()
    for (let i = cells.length - 1; i >= 0; i--) {
      if (i > 0 && compareKeys(cells[i - 1], cells[i]) === 0) continue
      await cursor.seek(cells[i])
      expect(show(cursor.cell)).toBe(show(cells[i]))
      await cursor.seekBefore(cells[i])
      expect(show(cursor.cell)).toBe(show(cells[i - 1]))
    }

    expect(cells.filter((cell) => !reader.mayContainRow(cell))).toEqual([])
    const absent = absentRows(cells)
    const passing = absent.filter((row) => reader.mayContainRow(rowKey(row)))
    expect(passing.length / absent.length).toBeLessThan(0.06)
  })

  it.each(ENCODINGS)(
    'in %s with more compressed tags than a dictionary holds',
    async (encoding) => {
      const cells = randomCells(seededRandom(1), 3000, 300)
      const reader = await writtenByHBase(cells, {
        encoding,
        tags: 'compressed',
        blockSize: 65_536,
      })
      expect(await scan(reader)).toEqual(cells.map(show))
    },
  )

  it.each(ENCODINGS)('in %s without tags or sequence ids', async (encoding) => {
    const cells = randomCells(seededRandom(2), 1000, 300)
    for (const cell of cells) cell.tagsLength = cell.sequenceId = 0
    const reader = await writtenByHBase(cells, { encoding, tags: 'bare', bloom: 'NONE' })
    expect(await scan(reader)).toEqual(cells.map(show))
  })

  it.each(CODECS)('in large blocks with %s', async (codec) => {
    const cells = largeCells(seededRandom(3))
    const reader = await writtenByHBase(cells, { encoding: 'FAST_DIFF', codec })
    expect((await scan(reader)).join() === cells.map(show).join()).toBe(true)
  })

  it.each(['NULL', 'CRC32'])('with the checksum %s', async (checksum) => {
    const cells = randomCells(seededRandom(8), 3000, 300)
    const reader = await writtenByHBase(cells, { encoding: 'NONE', blockSize: 65_536, checksum })
    expect(await scan(reader)).toEqual(cells.map(show))
  })

  it('and take no ROWCOL bloom for one of rows', async () => {
    const cells = randomCells(seededRandom(4), 1000, 300)
    const reader = await writtenByHBase(cells, { encoding: 'NONE', bloom: 'ROWCOL' })
    expect(cells.filter((cell) => !reader.mayContainRow(cell))).toEqual([])
  })

  it('when it is empty', async () => {
    expect(await scan(await writtenByHBase([], { encoding: 'FAST_DIFF' }))).toEqual([])
  })
})

describe('HBase reads what we write', () => {
  const cases = COMPRESSIONS.flatMap((codec) => [
    [codec, 64, 3],
    [codec, 1024, 2],
    [codec, 16_384, 1],
  ])

  it.each(cases)('with %s in blocks of %i', async (compression, blockSizeBytes, minLevels) => {
    const cells = randomCells(seededRandom(fileCount), 8000, 2000)
    const path = save(await write(cells, { compression, blockSizeBytes }))
    expect(await ask('scan', path)).toEqual(cells.map(show))

    const firsts = firstOfEachRow(cells)
    expect(await ask('get', path, firsts.map((cell) => hex(cell.row())).join())).toEqual(
      firsts.map(show),
    )
    const absent = await ask('get', path, absentRows(cells).map(hex).join())
    const passing = absent.filter((answer) => answer !== 'filtered')
    expect(passing.length / absent.length).toBeLessThan(0.04)

    const [count, levels, familyMarkers, latest, middleRow] = await ask('facts', path)
    expect(Number(count)).toBe(cells.length)
    expect(Number(levels)).toBeGreaterThanOrEqual(minLevels)
    expect(Number(familyMarkers)).toBe(cells.filter(({ type }) => isFamilyMarker(type)).length)
    expect(BigInt(latest)).toBe(2n ** 63n - 1n)
    const middle = cells.findIndex((cell) => hex(cell.row()) >= middleRow)
    expect(Math.abs(middle / cells.length - 0.5)).toBeLessThan(0.1)
  })

  it.each(COMPRESSIONS)('in large blocks with %s', async (compression) => {
    const cells = largeCells(seededRandom(5))
    const read = await ask('scan', save(await write(cells, { compression })))
    expect(read.join() === cells.map(show).join()).toBe(true)
  })

  it('when it is empty', async () => {
    expect(await ask('scan', save(await write([])))).toEqual([])
  })

  it('and prints it as we do', async () => {
    const cells = randomCells(seededRandom(6), 300, 100)
    const file = save(await write(cells))
    const output = new PassThrough()
    const ours = text(output)
    await printHFile({ file, printCells: true, printMeta: false }, output)
    output.end()
    const { stdout } = await runHFileTool(['-p', '-f', file])
    expect(stdout).toBe(`${await ours}Scanned kv count -> 300\n`)
  })
})

describe('HBase reads what a store flushed', () => {
  const HOUR_MS = 3_600_000

  /** Rows with binary keys, each with cells that expire and one of the four deletes, or none. */
  async function fill(table, random) {
    const rows = Array.from({ length: 600 }, (_, i) =>
      Buffer.concat([Buffer.of(i >> 8, i), random.bytes(random.int(4))]),
    )
    const past = Date.now() - 2 * HOUR_MS
    const deletions = [
      { columns: ['f:a'], version: 2 },
      { columns: ['f'], version: 2 },
      { columns: ['f:a'], upTo: 2 },
      { columns: ['f'], upTo: 2 },
      { columns: ['f:b'] },
      {},
    ]
    const cell = (qualifier, timestamp, ttlMs?) => ({
      family: 'f',
      qualifier,
      value: random.bytes(20),
      timestamp,
      ttlMs,
    })
    await table.putMany(
      rows.map((row) => ({
        row,
        cells: [
          ...[1, 2, 3].flatMap((timestamp) => [cell('a', timestamp), cell('b', timestamp)]),
          cell('expired', past, HOUR_MS),
          cell('lasting', past, 3 * HOUR_MS),
        ],
      })),
    )
    await table.deleteMany(
      rows.flatMap((row, i) => (deletions[i % 7] ? [{ row, ...deletions[i % 7] }] : [])),
    )
    return rows
  }

  /** As `show` has them, up to the tags. */
  const packedCells = (rows) =>
    rows.flatMap((row) =>
      (row?.cells ?? []).map(({ qualifier, timestamp, value }) =>
        hex(makeCell({ row: row.key, qualifier, timestamp, value }).slab.bytes),
      ),
    )

  async function scanned(table, options) {
    const rows = []
    for await (const row of table.scan({ versions: 'all', ...options })) rows.push(row)
    return packedCells(rows)
  }

  it.each([
    ['none', false],
    ['lz4', true],
    ['snappy', false],
    ['gz', true],
  ])('with %s and NEW_VERSION_BEHAVIOR %s', async (compression, newVersionBehavior) => {
    const root = newPath()
    const db = await openStore(root)
    onTestFinished(() => db.close())
    const f = { compression, newVersionBehavior, versions: 'all', blockSizeBytes: 1024 }
    await db.createTable('t', { families: { f } })
    const table = db.table('t')
    const rows = await fill(table, seededRandom(7))
    await table.flush()
    const files = readdirSync(root, { recursive: true }).filter((name) => isHFile(name))
    expect(files).toHaveLength(1)
    const path = join(root, files[0])

    const stored = await ask('scan', path)
    expect(stored).toEqual(await scan(await open(readFileSync(path))))
    expect(new Set(stored.map((cell) => keyOfShown(cell).type))).toEqual(
      new Set(Object.values(CellType)),
    )

    const served = async (what) =>
      (await ask('serve', path, newVersionBehavior, what)).map((text) => text.split(' ')[0])
    const visible = await scanned(table, {})
    expect(visible.length).toBeGreaterThan(rows.length)
    expect(await served('scan')).toEqual(visible)
    expect(await served('reversed')).toEqual(await scanned(table, { reversed: true }))
    expect(await served(rows.map(hex).join())).toEqual(visible)
  })
})
