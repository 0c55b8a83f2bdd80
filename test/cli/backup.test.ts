import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { temporaryFolder } from '../support/store.js'
import { windrow } from './bin.js'

async function run(folder: string, ...args: string[]) {
  const { status, stdout, stderr } = await windrow(folder, ...args).finish()
  return `${stdout}${stderr}exit ${status}`
}

async function everythingIn(location: string, table: string) {
  await using db = await open(location)
  const rows = await db.table(table).scan({ versions: 'all' }).toArray()
  return rows.map(({ key, cells }) => ({ key, cells }))
}

test('a running application is backed up, checked, restored and exported', async () => {
  const folder = await temporaryFolder()
  await using db = await open(join(folder, 'data'))
  const table = await db.createTable('t', { families: { f: { versions: 'all' } }, splits: ['m'] })
  for (const timestamp of [0n, 5n, 6n, 2n ** 63n - 2n]) {
    for (const row of ['a', Uint8Array.of(0xff, 0)])
      await table.put(row, { 'f:q': row }, { timestamp })
  }
  const { url } = await db.listen({ port: 0 })
  const expected = await everythingIn(url, 't')

  expect(await run(folder, 'backup', '--connect', url, 'to')).toMatch(
    /^Backup 1 has 1 table. Copied 2 of 2 files.*\nexit 0$/,
  )
  expect(await run(folder, 'backup', '--connect', url, 'to')).toMatch(/^Backup 2 .* 0 of 2 files/)
  const [listed, ...verdicts] = await Promise.all([
    run(folder, 'restore', 'to', '--list'),
    ...[[], ['to'], ['--connect', url]].map((args) => run(folder, 'verify', ...args)),
  ])
  expect(listed).toMatch(/^1\t.*\tt\n2\t.*\tt\nexit 0$/)
  for (const verdict of verdicts)
    expect(verdict).toMatch(/^No problems, and 2 sound HFiles.*\nexit 0$/)

  expect(await run(folder, 'restore', 'to', '--data', 'copy')).toMatch(
    /^Restored 1 table.*\nexit 0$/,
  )
  expect(await everythingIn(join(folder, 'copy'), 't')).toEqual(expected)
  await run(folder, 'export', '--connect', url, '--format', 'hfiles', 't', 'files')
  expect(await run(folder, 'import', '--connect', url, '--hfiles', 'files', 'u')).toMatch(
    /Imported 8 cells from 1 HFile into u.\nexit 0$/,
  )
  expect(await everythingIn(url, 'u')).toEqual(expected)

  const path = readdirSync(join(folder, 'copy'), { recursive: true, encoding: 'utf8' }).find(
    isHFile,
  )!
  writeFileSync(
    join(folder, 'copy', path),
    readFileSync(join(folder, 'copy', path)).fill(1, 40, 41),
  )
  expect(await run(folder, 'verify', 'copy')).toMatch(
    new RegExp(`${path} is damaged.*\n1 problem.*\nexit 1$`),
  )
})

test.for([
  [['backup', 'to'], /not a Windrow store/],
  [['verify'], /not a Windrow store/],
  [['restore', 'from'], /holds no Windrow backup/],
  [['import', '--hfiles', 'from', 't'], /no HFiles/],
  [['import', '--hfiles', 'from', 't', 'file.csv'], /--hfiles takes the place of a file/],
] as const)('%j names what is wrong, and makes no folder', async ([args, message]) => {
  const folder = await temporaryFolder()
  const output = await run(folder, ...args)
  expect(output).toMatch(message)
  expect(output).toMatch(/exit 1$/)
  expect(['data', 'to', 'from'].filter((name) => existsSync(join(folder, name)))).toEqual([])
})
