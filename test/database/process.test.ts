import { readdir } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { beforeEach, expect, test } from 'vitest'
import { open } from '../../src/index.js'
import { isHFile } from '../../src/region/layout.js'
import { Running } from '../cli/bin.js'
import { temporaryFolder } from '../support/store.js'

const PACKAGE = fileURLToPath(new URL('../..', import.meta.url))

let folder: string
beforeEach(async () => {
  folder = await temporaryFolder()
})

/** A CommonJS program that has `db` and its `table`, and does not close them. */
function program(body: string, options = '{}') {
  const source = `
    const windrow = require('windrow')
    windrow.open(process.argv[1], ${options}).then(async (db) => {
      const table = await db.createTable('t', { families: { f: {} } })
      ${body}
    })`
  return new Running(process.execPath, ['-e', source, folder], PACKAGE)
}

async function expectExitWithRows(running: Running, count: number) {
  expect(await running.ended).toMatchObject({ status: 0, stderr: '' })
  await using db = await open(folder, { lockWaitMs: 0 })
  expect(await db.table('t').count()).toBe(count)
}

test('open waits for a process that is dying, and names one that is not', async () => {
  const holder = program(
    `await table.put('r', { 'f:q': 'v' }); console.log('open'); process.stdin.resume()`,
  )
  await holder.send('', 'open')
  const waiting = open(folder, { lockWaitMs: 30_000 })
  const elsewhere = new Running(
    process.execPath,
    ['-e', `require('windrow').open(process.argv[1], { lockWaitMs: 100 })`, folder],
    PACKAGE,
  )
  expect((await elsewhere.ended).stderr).toMatch(
    new RegExp(`is in use by process ${holder.child.pid} [^]*code: 'LOCKED'`),
  )
  holder.child.kill('SIGKILL')
  await using db = await waiting
  expect(await db.table('t').count()).toBe(1)
})

test.for(['FSYNC_WAL', 'ASYNC_WAL', 'SKIP_WAL'])(
  'a process ends by itself, but only with its %s writes stored',
  async (durability) => {
    const running = program(`
      const put = (row) => table.put(row, { 'f:q': 'v' }, { durability: '${durability}' })
      for (let i = 0; i < 100; i++) put('unawaited' + i)
      process.once('beforeExit', () => put('last words'))`)
    await expectExitWithRows(running, 101)
  },
)

test('a flush that is under way in a thread ends before its process does', async () => {
  const body = `await table.put('r', { 'f:q': Buffer.alloc(4 << 20) })`
  const running = program(body, '{ flushSizeBytes: 1 << 20 }')
  await running.ended
  expect((await readdir(folder, { recursive: true })).filter(isHFile)).toHaveLength(1)
  await expectExitWithRows(running, 1)
})

test('a process that cannot store its last writes says so, and fails', async () => {
  const body = `
    await table.put('r', { 'f:q': 'v' }, { durability: 'SKIP_WAL' })
    disk.create = () => Promise.reject(new Error('the disk is gone'))`
  const running = program(body, '{ fs: globalThis.disk = new windrow.LocalFileSystem() }')
  expect(await running.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('the disk is gone'),
  })
})
