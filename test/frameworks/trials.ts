import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cp, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import { temporaryFolder } from '../support/store.js'

/* Installs the packed package beside real frameworks, with the settings of docs/frameworks.md. */

const SOURCE = fileURLToPath(new URL('project', import.meta.url))
const WORKING = { found: 1, isStateError: true, hasStartedThread: true }
const PATIENCE = { timeout: 60_000, interval: 100 }
const NEXT = 'node_modules/next/dist/bin/next'
const VITE = 'node_modules/vite/bin/vite.js'

let project: string
let env: NodeJS.ProcessEnv

beforeAll(async () => {
  project = await mkdtemp(`${tmpdir()}/windrow-frameworks-`)
  await cp(SOURCE, project, { recursive: true })
  const npm = (cwd: string, ...args: string[]) => promisify(execFile)('npm', args, { cwd })
  const packed = await npm('.', 'pack', '--silent', '--pack-destination', project)
  await npm(project, 'install', '--no-audit', '--no-fund', `./${packed.stdout.trim()}`)
})
afterAll(() => rm(project, { recursive: true }))

beforeEach(async () => {
  await cp(`${SOURCE}/visit.js`, `${project}/visit.js`)
  const STORE = await temporaryFolder()
  env = { PATH: process.env['PATH'], HOME: project, NEXT_TELEMETRY_DISABLED: '1', STORE }
})

/** It must end by itself. */
async function run(program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd: project, env, timeout: 200_000 })).stdout
}

/** It and its children are killed when the test ends. Returns what it has printed so far. */
function start(...args: string[]) {
  const child = spawn('node', args, { cwd: project, env, detached: true })
  const closed = once(child, 'close')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.log(output)
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGKILL')
    await closed
  })
  return () => output
}

async function edit(edition: number) {
  const source = await readFile(`${SOURCE}/visit.js`, 'utf8')
  await writeFile(`${project}/visit.js`, source.replace('edition = 1', `edition = ${edition}`))
}

/** The reports of a program that is edited twice. */
async function reloadTwice(output: () => string) {
  const reports = []
  for (const edition of [1, 2, 3]) {
    if (edition > 1) await edit(edition)
    const line = await vi.waitUntil(() => output().match(`{"edition":${edition}.*}`), PATIENCE)
    reports.push(JSON.parse(line[0]))
  }
  expect(reports).toMatchObject([1, 2, 3].map((visits) => ({ ...WORKING, visits })))
  return reports
}

/** Starts a Next.js server, and returns what fetches a route's report. */
async function startNext(...args: string[]) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  env = { ...env, PORT: String(port), HOSTNAME: '127.0.0.1' }
  const output = start(...args)
  await vi.waitUntil(() => output().includes('Ready in'), PATIENCE)
  return async (route: string) => {
    const text = await (await fetch(`http://127.0.0.1:${port}/${route}`)).text()
    return JSON.parse(decodeURIComponent(/report:(.*?):/.exec(text)?.[1] ?? text))
  }
}

async function expectOneStoreForTwoRoutes(get: (route: string) => Promise<any>) {
  const reports = await Promise.all([get('a'), get('b')])
  expect(reports).toMatchObject([WORKING, WORKING])
  expect(Math.abs(reports[0].visits - reports[1].visits)).toBe(1)
}

test('require and import share a store, and the process ends by itself', async () => {
  expect(JSON.parse(await run('node', 'required.cjs'))).toMatchObject(WORKING)
})

test("a program's own worker thread", async () => {
  const source = "new (require('node:worker_threads').Worker)('./main.js')"
  expect(JSON.parse(await run('node', '-e', source))).toMatchObject(WORKING)
})

test('tsx watch', async () => {
  const reports = await reloadTwice(start('node_modules/tsx/dist/cli.mjs', 'watch', 'watched.js'))
  expect(new Set(reports.map(({ pid }) => pid)).size).toBe(3)
})

test.for(['external', 'inline'])("Vite's reload, with the package %s", async (mode) => {
  const reports = await reloadTwice(start('vite-host.js', mode))
  expect(reports.map(({ copy }) => copy)).toEqual([1, 2, 3])
})

test("Vite's build", async () => {
  await run('node', VITE, 'build', '--ssr', 'main.js', '--outDir', 'out')
  expect(JSON.parse(await run('node', 'out/main.js'))).toMatchObject(WORKING)
})

test.for(['esm', 'cjs'])('esbuild, to %s', async (format) => {
  const bundle = `out/bundle.${format === 'esm' ? 'mjs' : 'cjs'}`
  const flags = `--bundle --minify --platform=node --external:windrow --format=${format}`
  await run('node_modules/.bin/esbuild', 'main.js', ...flags.split(' '), `--outfile=${bundle}`)
  expect(JSON.parse(await run('node', bundle))).toMatchObject(WORKING)
})

test.for(['turbopack', 'webpack'])('next build with %s, also standalone', async (bundler) => {
  await run('node', NEXT, 'build', `--${bundler}`)
  await expectOneStoreForTwoRoutes(await startNext(NEXT, 'start', '--hostname', '127.0.0.1'))

  // Away from the project's node_modules, it has only the files that Next.js traced.
  const deployed = `${await temporaryFolder()}/standalone`
  await rename(`${project}/.next/standalone`, deployed)
  env = { ...env, STORE: await temporaryFolder() }
  await expectOneStoreForTwoRoutes(await startNext(`${deployed}/server.js`))
})

test('next dev', async () => {
  const get = await startNext(NEXT, 'dev', '--hostname', '127.0.0.1')
  await expectOneStoreForTwoRoutes(get)
  await edit(2)
  await vi.waitFor(async () => expect(await get('a')).toMatchObject({ edition: 2 }), PATIENCE)
  await expectOneStoreForTwoRoutes(get)
})
