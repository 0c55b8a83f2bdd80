import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { TestStore } from '../support/store.js'
import { contentsOf, dumpOf, importText } from './import-support.js'

async function imported(contents: string | Buffer, options: Parameters<typeof importText>[2] = {}) {
  const { db, table } = await TestStore.withTable()
  return { ...(await importText(db, contents, options)), rows: await contentsOf(table), table }
}

const CLEAN = 'id,f:name,f:zip\n1,"Müller, Zoë",000700\n2,"two\nlines, ""quoted""",1.50\n3,€, 7 \n'
const ROWS = {
  1: { 'f:name': 'Müller, Zoë', 'f:zip': '000700' },
  2: { 'f:name': 'two\nlines, "quoted"', 'f:zip': '1.50' },
  3: { 'f:name': '€', 'f:zip': ' 7 ' },
}
const ending = (end: string) => CLEAN.replace(/(?<!two)\n/g, end)
const parted = (delimiter: string) => CLEAN.replace(/,(?! Z| ")/g, delimiter)
const body = CLEAN.slice(CLEAN.indexOf('\n'))

describe('a file as people save it', () => {
  test.each<[string, string | Buffer, object?]>([
    ['clean', CLEAN],
    ['with no last line break', CLEAN.slice(0, -1)],
    ['with a BOM', `\ufeff${CLEAN}`],
    ['in UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['in big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
    ["as Excel's Unicode text", Buffer.from(`\ufeff${parted('\t')}`, 'utf16le')],
    [
      'in a named encoding',
      Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'),
      { encoding: 'windows-1252' },
    ],
    ['gzipped', gzipSync(`\ufeff${CLEAN}`)],
    ['with CRLF', ending('\r\n')],
    ['with CR', ending('\r')],
    ['with mixed line breaks', CLEAN.replace('zip\n', 'zip\r\n')],
    ['with semicolons', parted(';'), { name: 'a.csv' }],
    ['with a space after each comma', parted(', ')],
    ['with bars', parted('|')],
    ['with a sep= line', `sep=;\n${parted(';')}`],
    ['with empty rows', `\n,,\n${ending('\n\n,,\n  \n')}`],
    ['with an empty last column', ending(',\n')],
    ['with a title', `Customers\n\n${CLEAN}`],
    ['with padded titles', `Customers,,\nSaved:,today,\n,,\n${CLEAN}`],
    ['with a title that has commas', `Customers, north, east, as of 12:30\n${CLEAN}`],
    ['with spaces in the header', ` id , f:name, f:zip${body}`],
    ['with a header in capitals', `ID,F:name,F:zip${body}`, { key: 'id' }],
    ['with bare names', `id,name,zip${body}`],
    ['with no header', body, { columns: 'HBASE_ROW_KEY,f:name,f:zip' }],
    [
      'with a header to replace',
      `a,b,c${body}`,
      { columns: 'HBASE_ROW_KEY,f:name,f:zip', header: true },
    ],
    ['joined to itself', `${CLEAN}\ufeff${CLEAN}`],
  ])('%s', async (_, contents, options) => {
    expect(await imported(contents, options)).toMatchObject({ badCount: 0, rows: ROWS })
  })

  test.each<[string, string | Buffer, RegExp, object?]>([
    ['an empty file', '\n', /is empty/],
    ['no header', 'r1,ann,12\nr2,bob,13\n', /--key or, if the file has no header, pass --columns/],
    ['a key that is not there', CLEAN, /'id', 'f:name', 'f:zip' is --key 'sku'/, { key: 'sku' }],
    ['an unknown family', 'id,g:a\n1,f:b\n', /no family 'g', only 'f'/],
    ['a column twice', 'id,f:a,f:a\n1,2,3\n', /'f:a' is there twice/],
    ['qualifiers of unknown case', 'ID,F:NAME\n1,a\n', /'F:NAME' differs in letter case/],
    ['UTF-16 with no BOM', Buffer.from(CLEAN, 'utf16le'), /--encoding utf-16le/],
    ['a workbook', Buffer.from('PK\x03\x04...'), /Save it as CSV/],
    ['a gzip file cut short', gzipSync(CLEAN).subarray(0, 40), /damaged or cut short/],
    ['two likely delimiters', 'a,b;c\n', /',' or ';'/, { columns: 'HBASE_ROW_KEY,f:a' }],
    ['a list with no key', 'a\tb\n', /must have HBASE_ROW_KEY/, { columns: 'f:a,f:b' }],
    ['a JSON array', '[{"id":1}]', /one JSON value/],
    [
      'nothing but bad records',
      `id,f:a\n${'1,2,3\n'.repeat(200)}`,
      /first 100 records are all bad/,
    ],
  ])('%s is refused with its cause', async (_, contents, message, options) => {
    const { db, table } = await TestStore.withTable()
    await expect(importText(db, contents, options)).rejects.toThrow(message)
    expect(await table.count()).toBe(0)
  })

  test('what is above the header is named', async () => {
    expect((await imported(`Customers\n${CLEAN}`)).notes).toEqual([
      "Passed over 'Customers', above the header.",
    ])
  })

  test("a header in another case finds the table's columns, or says that it cannot", async () => {
    const { db, table } = await TestStore.withTable()
    await table.put('1', { 'f:name': 'old', 'f:zip': 'old' }, { timestamp: 1n })
    await importText(db, `ID,F:NAME,Zip${body}`)
    expect(await contentsOf(table)).toEqual(ROWS)
    await expect(importText(db, 'id,f:Name\n1,a\n')).rejects.toThrow(/column 'f:name'/)
  })
})

describe('TSV', () => {
  test.each(['5" disk', '"5 disk', '"Hello" she said', '"Hello"', 'a "b" c, d'])(
    '%s arrives whole',
    async (value) => {
      const { rows, badCount } = await imported(`id\tf:a\tf:b\n1\t${value}\tx\n2\t3.5"\ty\n`)
      expect([badCount, rows['1'], rows['2']]).toEqual([
        0,
        { 'f:a': value, 'f:b': 'x' },
        { 'f:a': '3.5"', 'f:b': 'y' },
      ])
    },
  )

  test('quotes that may or may not be data need a word from the user', async () => {
    const text = 'id\tf:a\n1\t"a, b"\n'
    expect((await imported(text)).remarks[0]).toMatch(/^2: Cannot tell.*--no-quotes/)
    expect((await imported(text, { quotes: true })).rows).toEqual({ 1: { 'f:a': 'a, b' } })
    expect((await imported(text, { quotes: false })).rows).toEqual({ 1: { 'f:a': '"a, b"' } })
  })

  test("ImportTsv's columns give timestamps and TTLs, and leave fields out", async () => {
    const store = await TestStore.withTable()
    const now = store.clock.now()
    const text = `a\tx\t9007199254740993\tno\t\na\ty\t5\tno\t\nb\tz\t${now}\tno\t1000\nc\tz\t1.5\tno\t\n`
    const { remarks } = await importText(store.db, text, {
      columns: 'HBASE_ROW_KEY,f,HBASE_TS_KEY,,HBASE_CELL_TTL',
    })
    expect(remarks).toEqual([expect.stringMatching(/^4: A timestamp must be.*'1.5'/)])
    expect(await store.table.count()).toBe(2)
    store.clock.advance(2000)
    expect(await dumpOf(store.table)).toEqual(['61 f  9007199254740993 78', '61 f  5 79'])
  })
})

describe('bad records', () => {
  test('each is named by its line, and costs no other', async () => {
    const lines = [
      'id,f:a,f:b',
      '1,"x\ny",z',
      '2,few',
      '3,too,many,fields',
      ',no,key',
      '4,"broken"quote,z',
      '5,ok,"z"',
      '6,caf\xe9,z',
      '7,,',
      `8,ok,${'x'.repeat(11 << 20)}`,
      '9,"open,z',
      '10,ok,z',
    ]
    const { remarks, rows, badCount } = await imported(Buffer.from(lines.join('\r\n'), 'latin1'))
    const expected = [
      /^4: .*2 fields, and the header has 3/,
      /^5: .*4 fields/,
      /^6: A row key must not be empty/,
      /^7: .*quote/,
      /^9: .*not UTF-8/,
      /^10: Row '7' has no values/,
      /^11: A cell takes/,
      /^12: .*quote/,
    ]
    expect(remarks).toEqual(expected.map((pattern) => expect.stringMatching(pattern)))
    expect([badCount, Object.keys(rows)]).toEqual([7, ['1', '5', '10']])
  })

  test('records and line numbers hold across chunks', async () => {
    const valueOf = (i: number) =>
      `é${'"\r\n,'.repeat(i % 5)}${'x'.repeat(i === 900 ? 700_000 : i % 300)}\r`
    let text = 'id,f:a\r\n'
    const expected: Record<string, object> = {}
    const badLines: number[] = []
    for (let i = 0, line = 2; i < 6000; line += 1 + (i++ % 5)) {
      if (i % 101 === 100) {
        text += 'bad,"a"b\r\n'
        badLines.push(line++)
      }
      text += `${i},"${valueOf(i).replaceAll('"', '""')}"\r\n`
      expected[i] = { 'f:a': valueOf(i) }
    }
    const { rows, remarks } = await imported(text)
    expect(remarks.map((remark) => parseInt(remark))).toEqual(badLines)
    expect(rows).toEqual(expected)
  })
})

test('an empty field is no cell unless asked, and the last record of a key wins', async () => {
  const text = 'id,f:a,f:b\n1,first,\n1,last,\n'
  expect((await imported(text)).rows).toEqual({ 1: { 'f:a': 'last' } })
  expect((await imported(text, { keepEmpty: true })).rows).toEqual({
    1: { 'f:a': 'last', 'f:b': '' },
  })
})

test('a missing table is made with the families of the header', async () => {
  const { db } = await TestStore.open()
  await expect(importText(db, 'r1,http://a\nr2,http://b\n')).rejects.toThrow(/no header/)
  await expect(importText(db, 'id,name\n1,a\n')).rejects.toThrow(/--family/)
  await importText(db, 'id,name,g:b\n1,a,b\n', { family: 'f' })
  expect(await contentsOf(db.table('t'))).toEqual({ 1: { 'f:name': 'a', 'g:b': 'b' } })
})

test('JSON Lines keep numbers as typed, and name bad lines', async () => {
  const lines = [
    '\ufeff{"id":12345678901234567890,"f:price":1.50,"f:tags":["a",1e3],"f:ok":true,"f:no":null}',
    '',
    '{"id":"b","f:a":"x"',
    '{"f:a":"x"}',
    '{"id":"c","f:a":"x","g:a":"y"}',
    '{"id":"d","f:a":"x","f:b":"\\ud800"}',
    '{"row":"e","cells":[{"family":"f","qualifier":"a","value":{"base64":"?"}}]}',
    '{"id":"f","name":"é","HBASE_TS_KEY":7}',
  ]
  const { rows, remarks, table } = await imported(lines.join('\r\n'))
  expect(rows).toEqual({
    '12345678901234567890': { 'f:price': '1.50', 'f:tags': '["a",1e3]', 'f:ok': 'true' },
    f: { 'f:name': 'é' },
  })
  expect((await table.get('f'))!.cells[0]!.timestamp).toBe(7n)
  const expected = [
    /^3: .*not JSON/,
    /^4: .*no row key 'id'/,
    /^5: .*no family 'g'/,
    /^6: .*surrogate/,
    /^7: .*base64/,
  ]
  expect(remarks).toEqual(expected.map((pattern) => expect.stringMatching(pattern)))
})

test('an interrupted import that is run again adds one version, and a later one another', async () => {
  const { db, table } = await TestStore.withTable()
  await table.put('0', { 'f:a': 'older' }, { timestamp: 1n })
  await table.put('0', { 'f:a': 'old' }, { timestamp: 2n })
  const text = `id,f:a\n${Array.from({ length: 2000 }, (_, i) => `${i},${'x'.repeat(500)}\n`).join('')}`
  const interruption = new AbortController()
  let batches = 0
  const onProgress = () => ++batches === 2 && interruption.abort()
  await expect(importText(db, text, { signal: interruption.signal, onProgress })).rejects.toThrow(
    /abort/i,
  )
  expect(await table.count()).toSatisfy((count: number) => count > 1 && count < 2000)

  expect((await importText(db, text)).notes).toEqual([expect.stringMatching(/^Repeating/)])
  expect(await dumpOf(table)).toHaveLength(2002)
  expect((await db.describeTable('t')).attributes).toEqual({})
  await importText(db, text)
  expect(await dumpOf(table)).toHaveLength(4001)
})

test('a large import, sorted in runs, gives what putting each record in turn does', async () => {
  const schema = { families: { f: {}, g: {} }, splits: ['key-3', 'key-7'] }
  const [{ db, table }, model] = [
    await TestStore.withTable(schema),
    await TestStore.withTable(schema),
  ]
  const pick = (i: number, salt: number, count: number) => (Math.imul(i + 1, salt) >>> 8) % count
  const puts = Array.from({ length: 12_000 }, (_, i) => ({
    // Keys repeat, start with one another, and differ only late.
    row: `key-${pick(i, 0x9e3779b1, 10)}${'-'.repeat(pick(i, 0x85ebca6b, 12))}${'é'.repeat(pick(i, 0xc2b2ae35, 9))}`,
    timestamp: pick(i, 0x27d4eb2f, 3),
    cells: { 'g:a': `${i}`.repeat(20), 'f:b': `b${i}`, ...(i % 3 === 0 && { 'f:a': `a${i}` }) },
  }))
  await model.table.putMany(puts)
  const lines = puts.map(({ row, timestamp, cells }) =>
    [row, timestamp, cells['g:a'], cells['f:b'], cells['f:a']].join(),
  )
  await importText(db, `id,HBASE_TS_KEY,g:a,f:b,f:a\n${lines.join('\n')}`, { runBytes: 700_000 })
  expect((await table.regions()).map(({ fileCount }) => fileCount)).not.toContain(0)
  expect(await dumpOf(table)).toEqual(await dumpOf(model.table))
})

test('a failure to write ends a large import with its cause', async () => {
  const { db } = await TestStore.withTable({ readOnly: true })
  await expect(importText(db, `id,f:a\n${'key,value\n'.repeat(50_000)}`)).rejects.toMatchObject({
    code: 'TABLE_READ_ONLY',
  })
})
