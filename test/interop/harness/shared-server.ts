// Each test file has a process of its own, so vitest's main process owns the server that they
// share, and starts it when the first of them asks.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { startHBase, type HBase, type OwnedHBase } from './server.js'
import { toolchain } from './toolchain.js'

/** The one HBase of this test run. Other files use it too: give your tables names of their own. */
export async function sharedHBase(): Promise<HBase> {
  const url = process.env.WINDROW_SHARED_HBASE
  if (!url) throw new Error('sharedHBase() needs vitest.interop.config.ts; use startHBase() here')
  const response = await fetch(url)
  if (!response.ok) throw new Error(await response.text())
  return (await response.json()) as HBase
}

/** vitest's global setup. Returns the teardown. */
export async function setup(): Promise<() => Promise<void>> {
  await toolchain()
  let hbase: Promise<OwnedHBase> | undefined
  const starter = createServer((_request, response) => {
    hbase ??= startHBase()
    hbase.then(
      (server) => response.end(JSON.stringify(server)),
      (error: Error) => response.writeHead(500).end(error.message),
    )
  })
  await once(starter.listen(0, '127.0.0.1'), 'listening')
  process.env.WINDROW_SHARED_HBASE = `http://127.0.0.1:${(starter.address() as AddressInfo).port}`

  return async () => {
    starter.close()
    // A failed start has already failed the tests that asked for it.
    const server = await hbase?.catch(() => undefined)
    await server?.stop()
  }
}
