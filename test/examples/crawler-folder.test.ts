import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { folderSource } from '../../examples/crawler/folder-source.js'
import { anchors, folderOf, link, newWebTable, run } from './crawler-support.js'

const ROOT = 'https://site.example/v1/'
const crawlFolder = async (folder: string, table: Awaited<ReturnType<typeof newWebTable>>) =>
  run(table, await folderSource(folder, ROOT))

test('every way to name a file leads to one row', async () => {
  const hrefs = ['docs', 'docs/', '/v1/docs/index.html?from=1', 'd%6Fcs/index']
  const folder = folderOf({
    ...Object.fromEntries(hrefs.map((href, i) => [`${i}.html`, link(href, 'Docs')])),
    'index.html': link('é %23%3f%25.HTM', 'Odd') + link('./', 'Itself'),
    'é #?%.HTM': link('/v1', 'Home') + link('/v10/', 'Other') + link('100%', 'Broken'),
    'docs/index.html': link('..', 'Up'),
    'notes.txt': link('docs', 'Not HTML'),
  })
  const table = await newWebTable()
  expect((await crawlFolder(folder, table)).pages.new).toBe(7)
  const odd = `${ROOT}%C3%A9%20%23%3F%25.HTM`
  expect(await anchors(table)).toEqual(
    [
      ...hrefs.map((_, i) => `${ROOT}${i}.html -> ${ROOT}docs/index.html: Docs`),
      `${ROOT}index.html -> ${odd}: Odd`,
      `${odd} -> ${ROOT}index.html: Home`,
      `${odd} -> https://site.example/v10/: Other`,
      `${odd} -> ${ROOT}100%: Broken`,
      `${ROOT}docs/index.html -> ${ROOT}index.html: Up`,
    ].sort(),
  )
})

test('reads nothing outside the folder', async () => {
  const parent = folderOf({
    'other.html': 'outside',
    'site/index.html': ['../other.html', '..%2Fother.html', 'up/other.html', 'alias.html']
      .map((href) => link(href, ''))
      .join(''),
  })
  symlinkSync(parent, join(parent, 'site/up'))
  symlinkSync(join(parent, 'other.html'), join(parent, 'site/alias.html'))
  const table = await newWebTable()
  await crawlFolder(join(parent, 'site'), table)
  const rows = await table.scan({ columns: ['contents'] }).toArray()
  expect(rows.map((row) => row.keyText)).toEqual(['example.site:https/v1/index.html'])
})

test("a deleted file's links go, and those of a folder beside it stay", async () => {
  const folder = folderOf({ 'a.html': link('b.html', 'B'), 'b.html': link('a.html', 'A') })
  const table = await newWebTable()
  await run(table, await folderSource(folder, 'https://site.example/v10/'))
  await crawlFolder(folder, table)
  const before = await anchors(table)
  rmSync(join(folder, 'b.html'))
  expect((await crawlFolder(folder, table)).pages).toMatchObject({ unchanged: 1, gone: 1 })
  const after = await anchors(table)
  expect(before.filter((anchor) => !after.includes(anchor))).toEqual([
    `${ROOT}b.html -> ${ROOT}a.html: A`,
  ])
})

test('a folder with no HTML is refused, since it would make every page gone', async () => {
  await expect(folderSource(folderOf({ 'a.txt': '' }), ROOT)).rejects.toThrow('no HTML file')
})
