import { expect, onTestFinished, test } from 'vitest'
import { FILTER_NAMES } from '../../../src/filter/language.js'
import { seededRandom } from '../../support/random.js'
import { sharedHBase } from '../hbase.js'
import { Generator } from './generator.js'
import { toJson } from './operation.js'
import { agree, exchanges } from './run.js'
import { Twins } from './twins.js'

const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1)
const TABLES = 5
const OPERATIONS_PER_TABLE = 4000

/** The rules that keep known differences out must leave all of these in, as they show in JSON. */
const FEATURES = [
  ...FILTER_NAMES.filter((name) => !/^(Fuzzy|MultiRow)/.test(name)).map((name) => `${name}(`),
  ...' AND | OR |SKIP |WHILE |binaryprefix:|substring:|regexstring:'.split('|'),
  ...`and or skip while row family qualifier value prefix inclusiveStop multiRowRange fuzzyRow page
    columnPrefix columnRange columnPagination firstKeyOnly keyOnly timestamps columnValue
    singleColumnValue singleColumnValueExclude dependentColumn
    binary binaryPrefix long substring regex bit null get exists scan count flush compact split`
    .split(/\s+/)
    .map((type) => `"type":"${type}"`),
  ...`put increment append upTo version condition exists columns timeRange timestamp limit startRow`
    .split(' ')
    .map((key) => `"${key}":`),
  '"version":"latest"',
  '"reversed":true',
]

test(`random operations get the same answers from Windrow as from HBase (seed ${SEED})`, async () => {
  const server = await sharedHBase()
  const unseen = new Set(FEATURES)
  const tally = { reads: 0, readsWithCells: 0, conditionsMet: 0, conditionsFailed: 0, errors: 0 }

  async function compare(twins: Twins, table: number) {
    const random = seededRandom(table)
    const generator = new Generator(random, `differential_${process.pid}_${table}`, table)
    let step = 0
    for await (const exchange of exchanges(twins, generator, random, OPERATIONS_PER_TABLE)) {
      const { operation, hbase, windrow } = exchange
      const json = toJson(operation)
      step++
      if (!agree(exchange)) {
        expect(windrow, `Step ${step} on ${toJson(generator.creation)}:\n${json}`).toEqual(hbase)
      }
      for (const feature of unseen) if (json.includes(feature)) unseen.delete(feature)
      if (hbase.error) {
        // Only an increment of a value that is not 8 bytes wide.
        expect(hbase.error).toContain('Field is not a long')
        tally.errors++
      } else if (operation.type === 'write' && operation.condition) {
        tally[hbase.answer ? 'conditionsMet' : 'conditionsFailed']++
      } else if (Array.isArray(hbase.answer) && operation.type !== 'write') {
        tally.reads++
        if (hbase.answer.length > 0) tally.readsWithCells++
      }
    }
  }

  // Each operation waits for the one before, so two tables at a time keep two cores busy.
  const tables = Array.from({ length: TABLES }, (_, i) => SEED * TABLES + i)
  async function work() {
    const twins = await Twins.start(server)
    onTestFinished(() => twins.close())
    while (tables.length > 0) await compare(twins, tables.shift()!)
  }
  await Promise.all([work(), work()])

  expect([...unseen]).toEqual([])
  expect(tally.readsWithCells).toBeGreaterThan(tally.reads / 2)
  expect(Math.min(...Object.values(tally))).toBeGreaterThan(10)
}, 600_000)
