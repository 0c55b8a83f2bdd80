import { isDeepStrictEqual } from 'node:util'
import { bytesOf } from '../../filter/driver.js'
import type { SeededRandom } from '../../support/random.js'
import type { Generator } from './generator.js'
import type { Operation, Outcome } from './operation.js'
import { stampOf, type Twins } from './twins.js'

export interface Exchange {
  operation: Operation
  hbase: Outcome
  windrow: Outcome
}

/** Errors are worded differently, so only their presence is compared. */
export function agree({ hbase, windrow }: Exchange) {
  return isDeepStrictEqual(hbase.answer, windrow.answer) && !hbase.error === !windrow.error
}

const EVERYTHING = { type: 'scan', options: { versions: 'all' } } as const

/** Creates the generator's table in both stores, and yields each of `count` operations on it. */
export async function* exchanges(
  twins: Twins,
  generator: Generator,
  random: SeededRandom,
  count: number,
): AsyncGenerator<Exchange> {
  const { ledger } = generator
  async function exchange(operation: Operation): Promise<Exchange> {
    const { hbase, windrow } = await twins.both(operation)
    if (operation.type === 'write') {
      ledger.record(hbase.stored!)
      // Rule 4: an undated delete does not hide a later put in its own millisecond.
      const stamp = operation.steps.some((step) => 'delete' in step) ? undefined : stampOf(hbase)
      if (stamp !== undefined) generator.stamps.push(BigInt(stamp))
    } else if (hbase.stored) {
      ledger.startOver(hbase.stored)
    }
    return { operation, hbase: { answer: hbase.answer, error: hbase.error }, windrow }
  }

  // HBase is slow at these. Its split comes before the major compactions, because for some minutes
  // it would bring back the files that they replaced, with their markers.
  const upkeep: Operation[][] = [
    [],
    [],
    [{ type: 'compact', major: false }],
    [{ type: 'split', row: bytesOf('a\0\0') }],
    [],
    [{ type: 'compact', major: true }],
    [],
    [{ type: 'compact', major: true }],
  ]
  // No answer may depend on these, so Windrow does many more by itself.
  const windrowUpkeep = [
    () => twins.table.flush(),
    () => twins.table.flush(),
    () => twins.table.compact(),
    () => twins.table.compact({ major: true }),
    () => twins.table.split(bytesOf(random.pick(generator.rows))),
    () => twins.restartWindrow(),
  ]

  yield exchange(generator.creation)
  for (const operations of upkeep) {
    for (let i = 0; i < count / upkeep.length; i++) {
      yield exchange(random.chance(0.4) ? generator.write() : generator.read())
      if (random.chance(0.01)) {
        await random.pick(windrowUpkeep)()
        ledger.flushes++
      }
    }
    for (const operation of [EVERYTHING, { type: 'flush' } as const, ...operations, EVERYTHING]) {
      yield exchange(operation)
      if (operation.type === 'split') ledger.splits.push('a\0\0')
    }
    ledger.flushes++
  }
}
