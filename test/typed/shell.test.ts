import { expect, test } from 'vitest'
import { defineTable, t } from '../../src/index.js'
import { type RunOptions, runScript } from '../shell/run.js'
import { TestStore } from '../support/store.js'

const f = { a: t.bytes, b: t.bigint, c: t.number, d: t.date, e: t.boolean, f: t.int32, g: t.json() }

async function valuesShown(script: string, options?: RunOptions) {
  const { db } = await TestStore.open()
  const families = { f, m: t.map(t.counter) }
  const table = await db.ensure(defineTable('t', { key: [t.string], families }))
  const a = Buffer.from('0000000000000029', 'hex')
  await table.put(['r'], {
    f: { a, b: -(2n ** 63n), c: 0.25, d: new Date(0), e: true, f: -7, g: ['\x9b2J'] },
    m: { ['__proto__']: 41 },
  })
  await table.bytes.put('r', { 'f:unknown': a, 'm:wrong': '\x1b[2J' })
  const { stdout } = await runScript(db, script, options)
  return Array.from(stdout.matchAll(/value(?:=|":)(.*)/g), (match) => match[1])
}

const RAW_41 = '\\x00\\x00\\x00\\x00\\x00\\x00\\x00)'

test.each(["get 't', 'r'", "scan 't'"])(
  '%s decodes what has a type, and guesses nothing',
  async (script) => {
    expect(await valuesShown(script)).toEqual([
      RAW_41,
      '-9223372036854775808',
      '0.25',
      '1970-01-01T00:00:00.000Z',
      'true',
      '-7',
      '["\\xC2\\x9B2J"]',
      RAW_41,
      '41',
      '\\x1B[2J',
    ])
  },
)

test('a formatter, --hbase2 and --json show the stored bytes', async () => {
  expect(await valuesShown("get 't', 'r', 'm:__proto__:toHex'")).toEqual(['0000000000000029'])
  const script = "get 't', 'r', 'm:__proto__'"
  expect(await valuesShown(script, { hbase2: true })).toEqual([RAW_41])
  expect(await valuesShown(script, { json: true })).toEqual([`"${'\\u0000'.repeat(7)})"}`])
})
