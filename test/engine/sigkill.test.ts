import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { seededRandom } from '../support/random.js'
import { temporaryFolder } from '../support/store.js'
import { expectLedger } from './ledger.js'

test('a process that is killed as it flushes, compacts and splits loses no acknowledged write', async () => {
  const folder = await temporaryFolder()
  const random = seededRandom(1)
  const acknowledged = new Map<string, number>()
  for (let round = 0; round < 4; round++) {
    const args = ['--import', 'tsx', `${import.meta.dirname}/killed-writer.ts`, folder]
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
    const exit = once(child, 'exit')
    let writesLeft = 300 + random.int(1500)
    for await (const line of createInterface(child.stdout)) {
      const [row, n] = line.split(' ')
      acknowledged.set(row!, Number(n))
      if (--writesLeft === 0) child.kill('SIGKILL')
    }
    expect(await exit).toEqual([null, 'SIGKILL'])
    // Every other time, the next writer is the one that recovers.
    if (round % 2 === 0) continue
    await using db = await open(folder)
    const rows = Array.from(
      acknowledged,
      ([row, n]) => [row, { acknowledged: n, begun: n + 1 }] as const,
    )
    await expectLedger(db, 't', new Map(rows))
    if (round === 3) expect((await db.table('t').regions()).length).toBeGreaterThan(1)
  }
})
