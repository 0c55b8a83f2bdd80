import { spawnSync } from 'node:child_process'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, it } from 'vitest'
import { CellType } from '../../src/model/cell.js'
import { temporaryFolder } from '../support/store.js'
import { blocksOf, makeCell, numberedCells, SAMPLE_CELLS, samplePath, write } from './support.js'

const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

function run(program, args) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' })
  return { status, stdout, stderr }
}

const hfile = (...args) => run(process.execPath, [BIN, 'hfile', ...args])

async function save(bytes) {
  const path = join(await temporaryFolder(), 'a file')
  await writeFile(path, bytes)
  return path
}

describe('windrow hfile', () => {
  it('prints a line for each cell, with control codes escaped', async () => {
    const ttl = Buffer.of(0, 9, 8, 0, 0, 0, 0, 0, 0, 0x03, 0xe8)
    const path = await save(
      await write([
        makeCell({ row: '\x1b[2J', qualifier: '\r\n', value: '\x07é\\\x7f', sequenceId: 300 }),
        makeCell({
          row: 'a',
          qualifier: '',
          timestamp: 2n ** 63n - 1n,
          type: CellType.DeleteFamily,
        }),
        makeCell({ row: 'a', timestamp: 2n ** 63n - 2n, value: 'some text', tags: ttl }),
      ]),
    )
    expect(hfile('-p', '-f', path)).toEqual({
      status: 0,
      stderr: '',
      stdout: String.raw`K: \x1B[2J/f:\x0D\x0A/1/Put/vlen=5/seqid=300 V: \x07\xC3\xA9\x5C\x7F
K: a/f:/LATEST_TIMESTAMP/DeleteFamily/vlen=0/seqid=1 V: ${''}
K: a/f:q/9223372036854775806/Put/vlen=9/seqid=1 V: some text T[0]: [Tag type : 8, value : \x00\x00\x00\x00\x00\x00\x03\xE8]
`,
    })
  })

  it('describes the file unless asked for cells', async () => {
    const path = await save(await write([makeCell({ row: '\x1b' })], { compression: 'lz4' }))
    const { status, stdout } = hfile('-f', path)
    expect(status).toBe(0)
    expect(stdout.split('\n')).toEqual(
      expect.arrayContaining([
        'Cells: 1',
        'Compression: LZ4',
        'Encoding: ROW_INDEX_V1',
        '    TIMERANGE = 1....1',
        String.raw`    LAST_BLOOM_KEY = \x1B`,
        String.raw`    hfile.LASTKEY = \x1B/f:q/1/Put`,
      ]),
    )
    expect(stdout).not.toContain('K: ')
  })

  it('prints both of a file from HBase', () => {
    const { stdout } = hfile('-p', '-m', '-f', samplePath('hbase-row_index_v1-zstd.hfile'))
    expect(stdout.match(/^K: /gm)).toHaveLength(SAMPLE_CELLS.length)
    expect(stdout).toContain('\nCompression: ZSTD\n')
  })

  it('names a file that is missing', async () => {
    const { status, stdout, stderr } = hfile('-p', '-f', join(await temporaryFolder(), 'no\x1b'))
    expect([status, stdout]).toEqual([1, ''])
    expect(stderr).toMatch(/^windrow: Cannot open .*no\\x1B: .*no such file.*\n$/)
  })

  it.each(['', 'row,value\n'.repeat(1000)])(
    'says that a file is not an HFile (%#)',
    async (text) => {
      const { status, stdout, stderr } = hfile('-p', '-f', await save(text))
      expect([status, stdout]).toEqual([1, ''])
      expect(stderr).toMatch(/^windrow: .*a file .*is not an HFile\n$/)
    },
  )

  it('prints all cells before a damaged block, and then where it is', async () => {
    const bytes = await write(numberedCells(2000), { blockSizeBytes: 1 })
    const { offset } = blocksOf(bytes).filter(({ magic }) => magic === 'DATABLKE')[1500]
    bytes[offset + 50] ^= 1
    const { status, stdout, stderr } = hfile('-p', '-f', await save(bytes))
    expect([status, stdout.match(/^K: /gm).length]).toEqual([1, 1500])
    expect(stderr).toContain(`a file is damaged at offset ${offset}: the checksum`)
  })

  it('ends quietly under | head', async () => {
    const path = await save(await write(numberedCells(5000)))
    const script = '{ "$@"; echo "status $?" >&2; } | head -n 1'
    const command = [process.execPath, BIN, 'hfile', '-p', '-f', path]
    const { stdout, stderr } = run('sh', ['-c', script, 'sh', ...command])
    expect(stdout).toMatch(/^K: row-0000000\/.*\n$/)
    expect(stderr).toBe('status 0\n')
  })
})
