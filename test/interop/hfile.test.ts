import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { printHFile } from '../../src/cli/hfile-command.js'
import { compareKeys, isFamilyMarker, sameRow } from '../../src/model/cell.js'
import { COMPRESSIONS } from '../../src/model/descriptors.js'
import { makeCell, open, randomCells, rowKey, scan, show, write } from '../hfile/support.js'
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
  { encoding, codec = 'NONE', tags = 'plain', bloom = 'ROW', blockSize = 1024 },
) {
  const path = newPath()
  const list = save(cells.map((cell) => `${show(cell)}\n`).join(''))
  await ask('write', path, list, encoding, codec, tags, bloom, blockSize)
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
    expect([reader.cellCount, reader.hasFamilyMarkers]).toEqual([cells.length, true])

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
    for (const cell of cells) cell.tagsLength = 0
    const file = save(await write(cells))
    const output = new PassThrough()
    const ours = text(output)
    await printHFile({ file, printCells: true, printMeta: false }, output)
    output.end()
    const { stdout } = await runHFileTool(['-p', '-f', file])
    expect(stdout).toBe(`${await ours}Scanned kv count -> 300\n`)
  })
})
