import assert from 'node:assert'
import { inspect, isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import { spansRows } from '../../src/filter/tree.js'
import { seededRandom } from '../support/random.js'
import { drive } from './driver.js'
import { expectedCells } from './oracle.js'
import { randomFilter, randomRows } from './random-filters.js'

const SEEDS = Number(process.env.FILTER_SEEDS ?? 2000)

test('random trees agree with the oracle, however the reader seeks and resumes', () => {
  let telling = 0
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = seededRandom(seed)
    const rows = randomRows(random)
    const filter = randomFilter(random)
    const reversed = random.chance(0.4)
    const expected = expectedCells(filter, rows, reversed)
    if (expected.length > 0 && expected.length < rows.flat().length) telling++
    const readers = {
      seeking: {},
      stepping: { seeks: () => false },
      resuming: { seeks: () => random.chance(0.7), resumes: () => true },
    }
    for (const [name, reader] of Object.entries(readers)) {
      const { cells } = drive(filter, rows, { reversed, ...reader })
      if (isDeepStrictEqual(cells, expected)) continue
      expect(cells, `seed ${seed}, ${name}: ${inspect(filter, { depth: 9 })}`).toEqual(expected)
    }
  }
  expect(telling).toBeGreaterThan(SEEDS / 4)
}, 600_000)

test('a filter that does not span rows gives each row alone what it gives in a scan', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = seededRandom(seed)
    const rows = randomRows(random)
    const filter = randomFilter(random)
    if (spansRows(filter)) continue
    const alone = rows.flatMap((row) => drive(filter, [row]).cells)
    assert.deepStrictEqual(alone, drive(filter, rows).cells, `seed ${seed}`)
  }
})
