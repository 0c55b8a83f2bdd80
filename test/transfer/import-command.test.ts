import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { open } from '../../src/index.js'
import { windrow } from '../cli/bin.js'
import { temporaryFolder } from '../support/store.js'
import { dumpOf } from './import-support.js'

test('a bad record gives its line and a status of 1, and the rest can be exported', async () => {
  const folder = await temporaryFolder()
  await writeFile(join(folder, 'a.csv'), 'sku,f:name\n007,Ann\n\x1b[2J,\n008,Bob,x\n009,Cy\n')
  const { status, stderr } = await windrow(folder, 'import', '--key', 'sku', 't', 'a.csv').finish()
  expect(status).toBe(1)
  expect(stderr).toMatch(
    /a.csv, line 4: The record has 3 fields.*\nImported 2 records into t.\nLeft out 1 bad record/,
  )
  expect(stderr).not.toContain('\x1b')
  const exported = await windrow(
    folder,
    'export',
    't',
    '--format',
    'csv',
    '--start-row',
    '00\\x38',
  ).finish()
  expect(exported).toMatchObject({ status: 0, stdout: 'row,f:name\n009,Cy\n' })
})

test('a killed import from a pipe into a server is run again, and its export makes a copy', async () => {
  const db = await open('memory:')
  onTestFinished(() => db.close())
  const { url } = await db.listen({ port: 0 })
  const folder = await temporaryFolder()
  const table = await db.createTable('t', { families: { f: {} }, splits: ['3', '6'] })
  const text = `id,f:a\n${Array.from({ length: 3000 }, (_, i) => `${i},${'x'.repeat(300)}\n`).join('')}`

  const first = windrow(folder, 'import', '--connect', url, 't', '-')
  first.child.stdin.write(text.slice(0, 600_000))
  await vi.waitUntil(async () => (await table.count()) > 0, 20_000)
  first.child.kill('SIGKILL')
  await first.ended
  expect(
    await windrow(folder, 'import', '--connect', url, 't').finish(gzipSync(text)),
  ).toMatchObject({ status: 0 })
  expect(await dumpOf(table)).toHaveLength(3000)

  const { stdout } = await windrow(folder, 'export', '--connect', url, 't').finish()
  expect(await windrow(folder, 'import', '--connect', url, 'copy').finish(stdout)).toMatchObject({
    status: 0,
  })
  expect(await dumpOf(db.table('copy'))).toEqual(await dumpOf(table))
})
