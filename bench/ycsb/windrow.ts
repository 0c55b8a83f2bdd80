import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Durability, open } from 'windrow'
import { startWindrow } from '../../scripts/cluster-process.js'
import type { Contender } from './contender.js'
import { Driver } from './driver.js'

export async function startWindrowContender(
  memoryBytes: number,
  durability: Durability,
): Promise<Contender> {
  const data = await mkdtemp(join(tmpdir(), 'windrow-bench-'))
  const memory = [
    '--block-cache-bytes',
    String(memoryBytes),
    '--memstore-bytes',
    String(memoryBytes),
  ]
  const server = await startWindrow(['serve', '--data', data, '--port', '0', ...memory])
  const db = await open(server.url)
  const driver = new Driver(
    await db.createTable('usertable', { families: { f: { versions: 1 } }, durability }),
  )
  return {
    serverPid: server.child.pid!,
    run: (phase) => driver.run(phase),
    async stop() {
      await db.close()
      await server.stop()
      await rm(data, { recursive: true })
    },
  }
}
