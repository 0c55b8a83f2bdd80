import { readdir, readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import Papa from 'papaparse'
import { expect, test } from 'vitest'
import { LocalFileSystem } from '../../src/fs/local.js'
import { BlockCache } from '../../src/hfile/block-cache.js'
import { HFileReader } from '../../src/hfile/reader.js'
import type { Database } from '../../src/index.js'
import { EMPTY_SLAB } from '../../src/model/bytes.js'
import { Cell } from '../../src/model/cell.js'
import { type ExportOptions, exportTable } from '../../src/transfer/export/export.js'
import { readTableFile } from '../../src/transfer/table-file.js'
import { temporaryFolder, TestStore } from '../support/store.js'
import { dumpOf, importText } from './import-support.js'

async function exported(db: Database, options: Partial<ExportOptions>) {
  let text = ''
  const to = async (pieces: AsyncIterable<string>) => {
    for await (const piece of pieces) text += piece
  }
  await exportTable(db, 't', { format: 'jsonl', to, ...options })
  return text
}

const recordsOf = (csv: string) => Papa.parse<string[]>(csv.trimEnd(), { delimiter: ',' }).data

/** All 256 bytes, extreme timestamps, a cell with a TTL, deleted cells, and a row of several parts. */
async function awkwardStore() {
  const families = {
    f: { versions: 'all' },
    é: { compression: 'gz', attributes: { a: 'b' } },
  } as const
  const store = await TestStore.withTable({ families, splits: [Uint8Array.of(0x80, 0)] })
  const { table } = store
  for (let byte = 0; byte < 256; byte++) {
    const bytes = Uint8Array.of(byte)
    await table.put(bytes, [{ family: 'f', qualifier: bytes, value: bytes }])
  }
  for (const timestamp of [0n, 1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 2n]) {
    await table.put(
      'versions',
      { 'f:': `\ufeff${timestamp}\u2028\ufffd😀`, 'f:empty': '' },
      { timestamp },
    )
  }
  await table.increment('counter', 'é:n', -(2n ** 63n))
  await table.put('ttl', { 'é:a': 'soon gone' }, { ttlMs: 5000 })
  await table.flush()
  await table.delete('a')
  await table.put(
    'wide',
    Object.fromEntries(Array.from({ length: 25 }, (_, i) => [`f:${i}`, 'x'.repeat(100_000)])),
  )
  return store
}

test('JSON Lines round-trip every byte, version, timestamp, TTL and setting', async () => {
  const source = await awkwardStore()
  const text = await exported(source.db, {})
  expect(text.split('\n').filter((line) => line.startsWith('{"row":"wide"'))).toHaveLength(3)
  const copy = await TestStore.open()
  expect(await importText(copy.db, text)).toMatchObject({ remarks: [] })
  expect(await dumpOf(copy.table)).toEqual(await dumpOf(source.table))
  expect(await exported(copy.db, {})).toBe(text)
  copy.clock.advance(6000)
  expect(await copy.table.exists('ttl')).toBe(false)
})

test('an import says when an export was cut short, or the table keeps fewer versions', async () => {
  const { db, table } = await TestStore.withTable({ families: { f: { versions: 5 } } })
  await table.put('a', { 'f:a': '1' })
  const cut = (await exported(db, {})).replace(/.*\n$/, '')
  const { remarks, notes, badCount } = await importText((await TestStore.withTable()).db, cut)
  expect([badCount, remarks, notes]).toEqual([
    1,
    [expect.stringMatching(/ends before its last line/)],
    [expect.stringMatching(/only 3 versions/)],
  ])
})

test('HFiles hold every visible cell, in bounded files of the bulk-load layout', async () => {
  const { db, table } = await awkwardStore()
  const to = join(await temporaryFolder(), 'out')
  await exportTable(db, 't', { format: 'hfiles', to, fileBytes: 500_000 })
  expect((await readdir(to)).sort()).toEqual(['_table.json', 'f', 'é'])
  expect((await readdir(join(to, 'f'))).length).toBeGreaterThan(2)

  const lines: string[] = []
  const ttls: number[] = []
  const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex')
  for (const family of ['f', 'é']) {
    for (const name of await readdir(join(to, family))) {
      expect(name).toMatch(/^[\da-f]{32}$/)
      const path = join(to, family, name)
      const reader = await HFileReader.open(
        await new LocalFileSystem().open(path),
        path,
        new BlockCache(0),
      )
      const cursor = reader.cursor()
      await cursor.seek(new Cell().aimAtRow(EMPTY_SLAB, 0, 0))
      for (; cursor.cell; await cursor.next()) {
        const { cell } = cursor
        lines.push(
          `${hex(cell.row())} ${family} ${hex(cell.qualifier())} ${cell.timestamp} ${hex(cell.value())}`,
        )
        if (cell.tagsLength > 0) ttls.push(cell.ttlMs())
      }
      await reader.close()
    }
  }
  expect(lines.sort()).toEqual((await dumpOf(table)).sort())
  expect(ttls).toEqual([5000])
  const copy = await TestStore.withTable(await readTableFile(to))
  expect((await exported(copy.db, {})).split('\n')[0]).toBe((await exported(db, {})).split('\n')[0])
})

test('CSV has a column for each column, of the range and the columns asked for', async () => {
  const { db, table } = await TestStore.withTable({ families: { f: {}, g: {} } })
  await table.put('a', { 'f:x': 'old' }, { timestamp: 1n })
  await table.put('a', { 'f:x': '000700', 'g:y': 'a,"b"\nc' }, { timestamp: 2n })
  await table.put('b', { 'f:w': Uint8Array.of(0, 0xff) }, { timestamp: 3n })
  expect(await exported(db, { format: 'csv' })).toBe(
    'row,f:w,f:x,g:y\na,,000700,"a,""b""\nc"\nb,\\x00\\xFF,,\n',
  )
  const selection = { stopRow: 'b', columns: ['f'] }
  expect(await exported(db, { format: 'csv', selection })).toBe('row,f:x\na,000700\n')
  expect(await exported(db, { format: 'csv-by-cell', selection })).toBe(
    'row,column,timestamp,value\na,f:x,2,000700\na,f:x,1,old\n',
  )
})

test('a row that comes in parts is one record of CSV', async () => {
  const { db } = await awkwardStore()
  const records = recordsOf(await exported(db, { format: 'csv', selection: { prefix: 'w' } }))
  expect(
    records.map((fields) => [fields[0], fields.filter((field) => field.length === 100_000).length]),
  ).toEqual([
    ['row', 0],
    ['w', 0],
    ['wide', 25],
  ])
})

test.each(['csv', 'csv-by-cell'] as const)('no cell of %s runs as a formula', async (format) => {
  const { db, table } = await TestStore.withTable({ families: { '=f': {} } })
  const formulas = [
    '=1+1',
    '+1+1',
    '-1+1',
    '@SUM(A1)',
    '\t=1',
    '\r=1',
    '  =1',
    '\n=1',
    '＝1',
    'a;=1',
    'a;"=1"',
    'a\n-cmd|x',
    '=\0',
  ]
  for (const text of formulas) await table.put(text, { [`=f:${text}`]: text })
  await table.put('plain', { '=f:n': '-1.5', '=f:list': 'a\n- b; c' })
  const csv = await exported(db, { format })
  const fields = recordsOf(csv).flat()
  expect(fields.filter((field) => /^\s*[=+\-@＝]/.test(field))).toEqual(['-1.5'])
  expect(fields).toContain('a\n- b; c')
  // As a spreadsheet that splits at semicolons sees it.
  expect(csv.split(/[;\r\n]/).filter((cell) => /^"*(=|-cmd)/.test(cell))).toEqual([])
})

test('nothing is overwritten unasked, and an interrupted export leaves nothing', async () => {
  const { db } = await awkwardStore()
  const folder = await temporaryFolder()
  const to = join(folder, 'out.gz')
  await writeFile(to, 'precious', { mode: 0o600 })
  await expect(exportTable(db, 't', { format: 'jsonl', to })).rejects.toThrow(/--overwrite/)
  await expect(
    exportTable(db, 't', { format: 'hfiles', to: folder, overwrite: true }),
  ).rejects.toThrow(/empty folder/)
  for (const options of [
    { format: 'jsonl', to, overwrite: true },
    { format: 'hfiles', to: join(folder, 'new') },
  ] as const) {
    const interruption = new AbortController()
    const stopping = {
      selection: { signal: interruption.signal },
      onProgress: () => interruption.abort(),
    }
    await expect(exportTable(db, 't', { ...options, ...stopping })).rejects.toThrow(/abort/)
  }
  expect([await readdir(folder), await readFile(to, 'utf8')]).toEqual([['out.gz'], 'precious'])

  await exportTable(db, 't', { format: 'jsonl', to, overwrite: true })
  expect(gunzipSync(await readFile(to)).toString()).toBe(await exported(db, {}))
  expect((await stat(to)).mode & 0o777).toBe(0o600)
})
