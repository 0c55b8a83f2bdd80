import { expect, test } from 'vitest'
import { TestStore } from '../support/store.js'
import { runScript } from './run.js'

const ALL_BYTES = Array.from({ length: 256 }, (_, byte) => byte)

function hex(byte: number) {
  return `\\x${byte.toString(16).padStart(2, '0')}`
}

function jsonLines(stdout: string) {
  return stdout.match(/.+/g)!.map((line) => JSON.parse(line))
}

const EQUALITY_FILTERS = Object.entries({
  // The filter language's one escape is the doubled quote.
  text: (byte: number) =>
    `"ValueFilter(=, 'binary:${hex(0).repeat(7)}${hex(byte).repeat(byte === 0x27 ? 2 : 1)}')"`,
  'a Java object': (byte: number) =>
    `ValueFilter.new(CompareOperator::EQUAL, BinaryComparator.new(Bytes.toBytes(${byte})))`,
})

test.each(EQUALITY_FILTERS)('an equality filter as %s finds every byte', async (_, filterFor) => {
  const store = await TestStore.withTable()
  await runScript(store.db, "256.times { |n| put 't', n, 'f:n', Bytes.toBytes(n) }")
  const script = ALL_BYTES.map((byte) => `scan 't', FILTER => ${filterFor(byte)}`).join('\n')
  await store.expectInEveryState(async () => {
    const { stdout } = await runScript(store.db, script, { json: true })
    expect(jsonLines(stdout).map(({ row }) => Number(row))).toEqual(ALL_BYTES)
  })
})

/** Scans the keys, and pastes each as printed into a get. */
async function expectKeysToPaste(keys: Buffer[], hbase2: boolean) {
  const store = await TestStore.withTable()
  await store.table.putMany(keys.map((row) => ({ row, cells: { 'f:a': row.toString('hex') } })))
  await store.expectInEveryState(async () => {
    const scan = await runScript(store.db, "scan 't'", { hbase2 })
    const printed = [...scan.stdout.matchAll(/^ (.+) column=f:a, .* value=(\w+)$/gm)]
    expect(printed).toHaveLength(keys.length)
    const script = printed.map(([, key]) => `get 't', "${key}"`).join('\n')
    const { stdout } = await runScript(store.db, script, { json: true })
    expect(jsonLines(stdout).map(({ value }) => value)).toEqual(printed.map(([, , value]) => value))
  })
}

test('a printed key, pasted between double quotes, finds its row', async () => {
  const texts = ['a\\"b', "\\'", '\\x41', '#{1}', '#$a', '#@a', ' a ', 'ø"\\', '\u202e', '\u00a0']
  const keys = [
    ...texts.map((text) => Buffer.from(text)),
    ...ALL_BYTES.map((byte) => Buffer.from([byte, 0x5c, 0x22, 0x27, byte])),
  ]
  await expectKeysToPaste(keys, false)
})

test('so does one printed as HBase prints it, which leaves double quotes bare', async () => {
  const bytes = ALL_BYTES.filter((byte) => byte !== 0x22)
  await expectKeysToPaste(
    bytes.map((byte) => Buffer.from([byte, 0x5c, 0x27, byte])),
    true,
  )
})

test.each([{}, { hbase2: true }, { json: true }])(
  'stored bytes are never printed as control codes or new lines, with %o',
  async (options) => {
    const text = '\x1b[2J\r\x07\x7f\u009b\u202e\u2028\t\nforged'
    const hostile = [Buffer.from(text), Buffer.concat([Buffer.from(text), Buffer.from(ALL_BYTES)])]
    const attributes = { [text]: text }
    const family = 'f\u202e'
    const { db, table } = await TestStore.withTable({
      families: { [family]: { attributes } },
      splits: hostile,
      attributes,
    })
    await db.createNamespace('n', attributes)
    for (const key of hostile) await table.put(key, [{ family, qualifier: key, value: key }])
    const key = `"${[...hostile[0]!].map(hex).join('')}"`
    const column = `"f\\u202e:" + ${key}`
    const { output, status } = await runScript(
      db,
      `scan 't'
      scan 't', FORMATTER => 'toString'
      scan 't', FORMATTER => 'toStringBinary', MAXLENGTH => 40
      get 't', ${key}, ${column} + ':toString'
      append 't', ${key}, ${column}, '!'
      count 't', INTERVAL => 1
      describe 't'
      describe_namespace 'n'
      get_splits 't'
      list_regions 't'
      locate_region 't', ${key}
      status 'detailed'`,
      options,
    )
    expect(status, output).toBe(0)
    const { output: error } = await runScript(db, "get 't', 'r', 'other'", options)
    expect(error).toContain('does not exist in table t')
    expect(output).toContain('forged')
    expect(output + error).not.toMatch(/(?!\n)[\p{C}\p{Zl}]|^forged/mu)
  },
)
