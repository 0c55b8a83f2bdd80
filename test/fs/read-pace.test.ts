import { expect, test } from 'vitest'
import { ReadPace } from '../../src/fs/read-pace.js'

/** The share of 20,000 reads that block, when read `i` would take `ms(i)`. */
function blockingShare(pace: ReadPace, ms: (i: number) => number) {
  let blocking = 0
  for (let i = 0; i < 20_000; i++) {
    if (!pace.mayBlock(16_384)) continue
    pace.blocked(16_384, ms(i))
    blocking++
  }
  return blocking / 20_000
}

test('cached reads block, and a rare stall changes little', () => {
  expect(blockingShare(new ReadPace(), () => 0.003)).toBe(1)
  expect(blockingShare(new ReadPace(), (i) => (i % 5000 ? 0.003 : 20))).toBeGreaterThan(0.99)
})

test.each([
  ['a cold SSD', () => 0.2],
  ['a spinning disk', () => 10],
  ['a spinning disk that is mostly cached', (i) => (i % 50 ? 0.003 : 10)],
])('reads from %s stop blocking, until they are quick again', (_, ms) => {
  const pace = new ReadPace()
  expect(blockingShare(pace, ms)).toBeLessThan(0.03)
  expect(blockingShare(pace, () => 0.003)).toBeGreaterThan(0.79)
  expect(blockingShare(pace, () => 0.003)).toBe(1)
})

test('a huge read never blocks', () => {
  expect(new ReadPace().mayBlock(50_000_000)).toBe(false)
})
