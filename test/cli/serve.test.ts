import { execFile } from 'node:child_process'
import { readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { beforeEach, expect, test, vi } from 'vitest'
import { open } from '../../src/index.js'
import { temporaryFolder } from '../support/store.js'
import { listening, windrow, windrowWith } from './bin.js'
import { startLoad } from './load.js'

const SECRET = 'correct-horse-battery-staple'

let folder: string
let data: string
beforeEach(async () => {
  folder = await temporaryFolder()
  data = join(folder, 'data')
})

const serve = (args: string[] = [], env = {}) =>
  listening(['serve', '--data', data, '--port', '0', ...args], env)
const run = (...args: string[]) => windrow(folder, ...args).finish()

test('a shell connects to a server, whose log is JSON', async () => {
  const server = await serve([], { WINDROW_PROT: '1' })
  const script = "create 't', 'f'\nput 't', 'r', 'f:q', 'v', 7\nget 't', 'r'\nstatus 'detailed'"
  const [shell, second] = await Promise.all([
    windrow(folder, 'shell', '--connect', server.url).finish(script),
    run('serve', '--data', data, '--port', '0'),
  ])
  expect([shell.status, shell.stderr]).toEqual([0, ''])
  expect(shell.stdout).toMatch(/f:q +timestamp=7, value=v\n[^]*1 active master[^]* t,,\d+\n/)
  expect([second.status, second.stderr]).toEqual([1, expect.stringContaining('is in use by')])

  expect(await server.stop('SIGINT')).toBe(0)
  const lines = server.output().trimEnd().split('\n')
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: 40, variable: 'WINDROW_PROT' },
    { msg: 'Listening', url: server.url },
    { msg: 'Stopping', signal: 'SIGINT' },
    { msg: 'Stopped' },
  ])
})

test('a flag wins over a variable, and that over the config file', async () => {
  const config = join(folder, 'windrow.json')
  await writeFile(config, '{"data": "from-file", "port": 0, "splitSizeBytes": 1024}')
  const env = { WINDROW_DATA: join(folder, 'from-variable') }
  const [fromFile] = await Promise.all([
    listening(['serve', '--config', config]),
    listening(['serve', '--config', config], env),
    listening(['serve', '--config', config, '--data', join(folder, 'from-flag')], env),
  ])
  expect(await readdir(folder)).toEqual(['from-file', 'from-flag', 'from-variable', 'windrow.json'])

  await using db = await open(fromFile.url)
  const table = await db.createTable('t', { families: { f: { blockSizeBytes: 1024 } } })
  await table.putMany(['a', 'b'].map((row) => ({ row, cells: { 'f:q': row.repeat(2000) } })))
  await table.flush()
  await vi.waitUntil(async () => (await table.regions()).length === 2, 10_000)
})

test('a start that is refused says why, shows no secret and makes no folder', async () => {
  const refusals = {
    'serve --data s3://bucket/x': 's3:// is not supported',
    'master --data d': 'Give --zookeeper, or WINDROW_ZOOKEEPER',
    'serve --data d --tls-cert c': 'Give --tls-key',
    [`serve --data d --secret=${SECRET}`]: 'Use --secret-file',
    'token create --data d --read t': 'is not a Windrow store',
    'shell --connect d': 'A URL must be ws://',
  }
  for (const [command, message] of Object.entries(refusals)) {
    const { status, stdout, stderr } = await run(...command.split(' '))
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining(message)])
    expect(stderr).not.toContain(SECRET)
  }
  expect(await readdir(folder)).toEqual([])
})

test('tokens are made, used over TLS and revoked while the store runs', async () => {
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem`
  await promisify(execFile)('openssl', request.split(/\s+/), { cwd: folder })
  const tls = ['--tls-cert', join(folder, 'cert.pem'), '--tls-key', join(folder, 'key.pem')]
  const server = await serve(tls, { WINDROW_SECRET: SECRET })
  expect(server.url).toMatch(/^wss:/)
  const shell = (token: string, script = '', ca = 'cert.pem') =>
    windrowWith(
      { WINDROW_TOKEN: token, WINDROW_TLS_CA: ca },
      folder,
      'shell',
      '--connect',
      server.url,
    ).finish(script)
  const tokens = (...args: string[]) => run('token', ...args, '--data', data)

  const [created, setUp, untrusting, anonymous] = await Promise.all([
    tokens('create', '--name', 'crawler', '--read', '*', '--write', 'a', '--write', '@ns'),
    shell(SECRET, "create 'a', 'f'; create 'b', 'f'"),
    shell(SECRET, '', ''),
    shell(''),
  ])
  expect(setUp.status).toBe(0)
  expect(untrusting.stderr).toMatch(/self.signed certificate/)
  expect(anonymous.stderr).toContain('A token is needed')
  const token = created.stdout.trim()
  const used = await shell(token, "put 'a', 'r', 'f:q', 1\ncount 'b'\nput 'b', 'r', 'f:q', 1")
  expect(used.stderr).toBe('ERROR: This token lacks the right to write b (line 3, column 1)\n')

  const listed = (await tokens('list')).stdout
  const id = /^(\w+) +\S+ +read \*, write a, write @ns +crawler$/m.exec(listed)![1]!
  expect((await tokens('revoke', id)).status).toBe(0)
  const [revoked, again] = await Promise.all([shell(token), tokens('revoke', token)])
  expect(revoked.stderr).toContain('unknown or revoked')
  expect(again.stderr).toContain(`There is no token with the id '${id}'`)

  await server.stop()
  expect(server.output()).toContain('Refused a connection')
  for (const secret of [SECRET, token]) {
    expect(server.output() + listed + revoked.stderr + again.stderr).not.toContain(secret)
  }
})

test('SIGTERM under load exits 0, loses nothing and leaves no write in doubt', async () => {
  const server = await serve()
  await using db = await open(server.url, { timeoutMs: 1000 })
  const load = startLoad(await db.createTable('t', { families: { f: {} } }))
  await load.progress()
  expect(await server.stop()).toBe(0)
  await load.stop()
  expect(new Set(load.failures.map(({ code }) => code))).toEqual(new Set(['UNAVAILABLE']))
  await using reopened = await open(data)
  await load.expectIn(reopened.table('t'))
})
