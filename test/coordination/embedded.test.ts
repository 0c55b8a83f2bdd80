import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as disk from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { openCoordinator } from '../../src/coordination/embedded.js'
import { LocalFileSystem } from '../../src/fs/local.js'
import { MemoryFileSystem } from '../../src/fs/memory.js'
import { seededRandom } from '../support/random.js'

const OPENER = fileURLToPath(new URL('opener.ts', import.meta.url))
const LOCKED = { name: 'StateError', code: 'LOCKED' }
const scratch = disk.mkdtempSync(`${tmpdir()}/windrow-coordination-`)
afterAll(() => disk.rmSync(scratch, { recursive: true }))

let path: string
beforeEach(() => {
  path = `${disk.mkdtempSync(`${scratch}/`)}/store`
})

const firstLine = async (stream) => String(await once(stream, 'data')).trim()

async function inProcess(...args: string[]) {
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  onTestFinished(() => void child.kill('SIGKILL'))
  return { child, exited, outcome: await firstLine(child.stdout) }
}

const opener = (...args: string[]) => inProcess('--import', 'tsx', OPENER, path, ...args)

/** Meets only LevelDB's own lock, as a process in another container would. */
const bareLevel = () =>
  inProcess(
    '-e',
    `new (require('level').Level)(process.argv[1]).open().then(
      () => { console.log('opened'); process.stdin.resume() },
      (error) => console.log(error.cause.code))`,
    `${path}/coordination`,
  )

async function inWorker(...args: string[]) {
  const source = `import('tsx/esm/api').then(({ register }) => {
    register()
    return import(${JSON.stringify(OPENER)})
  })`
  const worker = new Worker(source, {
    eval: true,
    argv: [path, ...args],
    stdin: true,
    stdout: true,
  })
  onTestFinished(() => worker.terminate().then(() => undefined))
  return { worker, outcome: await firstLine(worker.stdout) }
}

describe.each([
  ['level', new LocalFileSystem()],
  ['memory', new MemoryFileSystem()],
])('the coordinator on %s', (_, fs) => {
  test('keeps assignments in call order, until it closes', async () => {
    const coordinator = await openCoordinator(fs, path)
    const last = new Map([
      [0, 'ü/1'],
      [2 ** 40, 'a'],
    ])
    await Promise.all([
      ...Array.from({ length: 200 }, (_, i) => coordinator.publish(new Map([[i % 3, `s${i}`]]))),
      coordinator.publish(last),
    ])
    expect(await coordinator.assignments()).toEqual(last)
    await coordinator.close()
    await expect(coordinator.assignments()).rejects.toMatchObject({ code: 'CLOSED' })

    const next = await openCoordinator(fs, path)
    expect(await next.assignments()).toEqual(new Map())
    await coordinator.close()
    await expect(openCoordinator(fs, path)).rejects.toMatchObject(LOCKED)
    await next.close()
  })

  test('lets in one of several openers, and one of another store', async () => {
    const paths = [path, `${path}/`, `${path}/.`, path, `${path}2`]
    const results = await Promise.allSettled(paths.map((each) => openCoordinator(fs, each)))
    const opened = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
    const refused = results.flatMap((result) => (result.status === 'rejected' ? result.reason : []))
    expect(refused).toMatchObject([LOCKED, LOCKED, LOCKED])
    await Promise.all(opened.map((coordinator) => coordinator.close()))
  })
})

describe('the lock on a folder', () => {
  const open = (at = path) => openCoordinator(new LocalFileSystem(), at)

  async function expectToOpenEmpty() {
    const coordinator = await open()
    expect(await coordinator.assignments()).toEqual(new Map())
    await coordinator.publish(new Map([[7, 'a']]))
    expect(await coordinator.assignments()).toEqual(new Map([[7, 'a']]))
    await coordinator.close()
  }

  test('names its holder without arguments, and ends when the holder is killed', async () => {
    const { child, exited, outcome } = await opener('hold', '--password=hunter2')
    expect(outcome).toBe('opened')
    const error = await open().catch((thrown) => thrown)
    expect(error).toMatchObject(LOCKED)
    expect(error.message).toContain(
      `${path} is in use by process ${child.pid} (node opener.ts) on ${hostname()} since 20`,
    )
    expect(error.message).not.toContain('hunter2')
    child.kill('SIGKILL')
    await exited
    await expectToOpenEmpty()
  })

  test('does not keep its process alive', async () => {
    const { exited, outcome } = await opener()
    expect([outcome, await exited]).toEqual(['opened', [0, null]])
  })

  test('survives attempts from its own process, by any path or thread', async () => {
    const coordinator = await open()
    disk.symlinkSync(path, `${path}-link`)
    for (const spelling of [path, relative('.', path), `${path}/../store`, `${path}-link`]) {
      await expect(open(spelling)).rejects.toMatchObject(LOCKED)
    }
    expect((await inWorker()).outcome).toBe('LOCKED')
    expect((await bareLevel()).outcome).toBe('LEVEL_LOCKED')
    await coordinator.close()
  })

  test('ends with the worker thread that held it', async () => {
    const { worker, outcome } = await inWorker('hold')
    expect(outcome).toBe('opened')
    await expect(open()).rejects.toMatchObject(LOCKED)
    await worker.terminate()
    await expectToOpenEmpty()
  })

  test('holds when its process copies the folder, and when the folder is wiped', async () => {
    const coordinator = await open()
    disk.cpSync(path, `${path}-copy`, { recursive: true })
    expect((await opener()).outcome).toBe('LOCKED')
    disk.rmSync(`${path}/coordination`, { recursive: true })
    expect((await opener()).outcome).toBe('LOCKED')
    await coordinator.close()
    await expectToOpenEmpty()
  })

  test("respects LevelDB's lock, even on a damaged folder", async () => {
    const { child, exited, outcome } = await bareLevel()
    expect(outcome).toBe('opened')
    disk.writeFileSync(`${path}/coordination/CURRENT`, 'damaged')
    disk.writeFileSync(`${path}/coordination/holder`, 'process 1 \x1b[2J')
    await expect(open()).rejects.toThrow('in use by another process')
    const lock = disk.openSync(`${path}/coordination/LOCK`, 'r')
    child.kill('SIGKILL')
    await exited
    await expectToOpenEmpty()
    expect(disk.fstatSync(lock).nlink, 'the repair keeps the lock file').toBe(1)
    disk.closeSync(lock)
  })

  test('opens whatever has happened to the lock folder', async () => {
    const random = seededRandom(1)
    const folder = `${path}/coordination`
    const remove = (file) => disk.rmSync(file, { recursive: true, force: true })
    const damages = [
      (file) => remove(file),
      (file) => disk.writeFileSync(file, ''),
      (file) => disk.writeFileSync(file, random.bytes(200)),
      (file) => {
        const flipped = disk.readFileSync(file).map((byte) => byte ^ Number(random.chance(0.02)))
        disk.writeFileSync(file, flipped)
      },
      (file) => (remove(file), disk.mkdirSync(file)),
    ]
    for (const damage of damages) {
      for (const kind of [/^CURRENT/, /^MANIFEST/, /\.log$/, /\.ldb$/, /^LOCK/]) {
        remove(folder)
        for (let opens = 0; opens < 2; opens++) await expectToOpenEmpty()
        damage(`${folder}/${disk.readdirSync(folder).find((name) => kind.test(name))!}`)
        await expectToOpenEmpty()
      }
    }
    remove(folder)
    disk.writeFileSync(folder, 'not a folder')
    await expectToOpenEmpty()
  })

  test('refuses a path that is a file, and leaves it alone', async () => {
    disk.writeFileSync(path, 'mine')
    await expect(open()).rejects.toThrow(`${path} is a file, not a folder`)
    expect(disk.readFileSync(path, 'utf8')).toBe('mine')
  })
})
