import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { folderOf } from './crawler-support.js'
import { eml, mbox } from './inbox-support.js'

/** As npm runs it for a user in `folder`, with the store in that folder. */
const demo = (folder: string, ...args: string[]) =>
  spawnSync(
    process.execPath,
    ['--import', 'tsx', resolve('examples/inbox/main.ts'), '--data', 'store', ...args],
    {
      env: { ...process.env, INIT_CWD: folder },
      encoding: 'utf8',
    },
  )

test('indexes once, prints no control codes, and fails if a file did', () => {
  const folder = folderOf({ box: mbox(eml('red \x1b[31m', 'Un café')), 'bad.eml': 'no' })
  expect(demo(folder, 'box', '--search', 'cafe')).toMatchObject({
    status: 0,
    stdout: '2024-01-01T00:00:00.000Z  a@example.org\n  red \ufffd[31m\n  Un [café]\n\n',
  })
  expect(demo(folder, 'box', 'bad.eml', '--search', 'tea')).toMatchObject({
    status: 1,
    stdout: 'No message matches.\n',
    stderr: expect.stringMatching(/bad.eml:1: Not mail.*0 new, 1 seen before, 1 failed/s),
  })
})

test('refuses a folder with no mail, and makes no store', () => {
  const folder = folderOf({ 'notes.txt': '' })
  expect(demo(folder, '.')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has no .eml'),
  })
  expect(existsSync(join(folder, 'store'))).toBe(false)
})
