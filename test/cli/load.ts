import { expect, vi } from 'vitest'
import type { Table } from '../../src/index.js'

const WRITERS = 8
const MOST_WRITES = 200_000

/** Writers that each put a row and count it, until they are stopped or a call of theirs fails. */
export function startLoad(table: Table) {
  const written: string[] = []
  const failures: { code?: string }[] = []
  let counted = 0n
  let isStopped = false
  const writers = Array.from({ length: WRITERS }, async (_, writer) => {
    try {
      for (let i = 0; !isStopped && written.length < MOST_WRITES; i++) {
        const row = `${i % 10}-${writer}-${i}`
        await table.put(row, { 'f:v': row })
        written.push(row)
        await table.increment('counter', 'f:n')
        counted++
      }
    } catch (error) {
      failures.push(error as { code?: string })
    }
  })
  return {
    failures,
    async progress() {
      const goal = written.length + 100
      await vi.waitUntil(() => written.length > goal || failures.length > 0, 30_000)
    },
    async stop() {
      isStopped = true
      await Promise.all(writers)
    },
    /** All that was acknowledged is there, and no more increments than those in doubt. */
    async expectIn(reopened: Table) {
      expect(written.length).toBeGreaterThan(100)
      expect((await reopened.getMany(written)).map((row) => row?.text('f:v'))).toEqual(written)
      const total = (await reopened.get('counter'))!.counter('f:n')!
      const inDoubt = failures.filter(({ code }) => code === 'OUTCOME_UNKNOWN').length
      expect(total).toBeGreaterThanOrEqual(counted)
      expect(total).toBeLessThanOrEqual(counted + BigInt(inDoubt))
    },
  }
}
