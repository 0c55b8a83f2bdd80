import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { inspect } from 'node:util'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { open } from '../../src/index.js'
import type { Grant } from '../../src/rpc/access.js'
import { isLoopback } from '../../src/rpc/gate.js'
import { MASTER_RULES } from '../../src/rpc/master-rules.js'
import { memberProxy, regionProxy } from '../../src/rpc/proxies.js'
import { temporaryFolder, TestStore } from '../support/store.js'
import { validCalls } from './calls.js'
import { connect, controlTicks, RawClient, serve, until } from './served.js'

const SECRET = 'a-secret-of-the-servers'
const READ_ALL: Grant[] = [{ right: 'read', scope: '*' }]

async function makeCertificate(address = '127.0.0.1') {
  const folder = await temporaryFolder()
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key -out cert
    -subj /CN=test -addext subjectAltName=IP:${address}`
  execFileSync('openssl', request.split(/\s+/), { cwd: folder, stdio: 'ignore' })
  const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(folder, name), 'utf8'))
  return { cert: cert!, key: key! }
}

describe('without a token', () => {
  test('a listener binds loopback, and refuses any other address without TLS', async () => {
    const { url, store } = await serve()
    expect(url).toMatch(/^ws:\/\/127\.0\.0\.1:/)
    for (const host of ['0.0.0.0', '::', '', '192.0.2.1', 'localhost.example'])
      await expect(store.db.listen({ host, port: 0 })).rejects.toThrow('give a TLS certificate')
  })

  test('only loopback addresses and localhost count as loopback', () => {
    const local = ['127.0.0.1', '127.8.0.1', '::1', '[::1]', 'localhost']
    const others = ['0.0.0.0', '::', '128.0.0.1', '127.0.0.1.example', 'a.localhost', '']
    expect([...local, ...others].filter(isLoopback)).toEqual(local)
  })

  test.each([
    { origin: 'https://example.com' },
    { origin: 'http://localhost:3000' },
    { origin: 'null' },
    { host: 'rebound.example:7470' },
    { host: '127.0.0.1.example' },
  ])('a web page is kept out: %o', async (headers) => {
    const { url } = await serve()
    await expect(RawClient.open(url, { headers })).rejects.toThrow('403')
  })

  test('plain HTTP and other versions of the protocol are told what is spoken', async () => {
    const { url } = await serve()
    expect((await fetch(url.replace('ws', 'http'))).status).toBe(426)
    await expect(RawClient.open(url, {}, 'windrow.2')).rejects.toThrow('400')
  })

  test.each([{ requireToken: true }, { secret: SECRET }])('%o lets nobody in', async (options) => {
    const { url } = await serve(options)
    await expect(open(url)).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
  })
})

describe('rights', () => {
  test('are stated for every method', () => {
    const channel = { call: async () => {}, close() {} }
    const services = [MASTER_RULES, regionProxy(channel, 1), memberProxy(channel, '')]
    expect(
      validCalls('n', 'n:a', 1)
        .map(({ method }) => method)
        .sort(),
    ).toEqual(['directions', ...services.flatMap(Object.keys)].sort())
  })

  const READ = ['read n:a']
  const WRITE = [...READ, 'write n:a']
  const ADMIN = [...WRITE, 'admin n:a', 'admin of anything']
  test.each(
    Object.entries({
      'read n:a': READ,
      'write n:a': WRITE,
      'admin n:a': ADMIN,
      'read @n': READ,
      'write @n': WRITE,
      'admin @n': [...ADMIN, 'admin @n'],
      'read *': [...READ, 'read *'],
      'write *': [...WRITE, 'read *'],
      'admin *': [...ADMIN, 'admin @n', 'read *', 'admin *'],
      'admin n:ab': ['admin of anything'],
      'admin a': ['admin of anything'],
      'admin n': ['admin of anything'],
      'admin @default': ['admin of anything'],
      secret: [...ADMIN, 'admin @n', 'read *', 'admin *', 'secret'],
    }),
  )('%s allows just what it should', async (grant, met) => {
    const { url, store, tokens } = await serve({ secret: SECRET })
    await store.db.createNamespace('n')
    const table = await store.db.createTable('n:a', { families: { f: {} } })
    await store.db.createSnapshot('n:a', 's')
    const calls = validCalls('n', 'n:a', (await table.regions())[0]!.id)
    const [right, scope] = grant.split(' ')
    const token = scope ? await tokens.create('test', [{ right, scope } as Grant]) : SECRET
    const client = await RawClient.withToken(url, token)
    for (const { method, need, args } of calls) {
      const { error } = await client.call(method, ...args)
      expect(error?.code !== 'FORBIDDEN', method).toBe(need === 'anyone' || met.includes(need))
    }
  })

  test('narrow the lists, and the names in errors', async () => {
    const { url, store, tokens, region } = await serve({ requireToken: true })
    await store.db.createNamespace('n')
    await store.db.createTable('n:a', { families: { f: {} } })
    await store.db.createSnapshot('t', 'hidden')
    const token = await tokens.create('test', [{ right: 'admin', scope: '@n' }])
    const db = await connect(url, { token })
    expect(await db.listTables()).toEqual(['n:a'])
    expect(await db.listNamespaces()).toMatchObject([{ name: 'n' }])
    expect(await db.listSnapshots()).toEqual([])
    await expect(db.cloneSnapshot('hidden', 'n:copy')).rejects.toMatchObject({ code: 'FORBIDDEN' })
    const { error } = await (await RawClient.withToken(url, token)).call('regionStatus', region)
    expect(error!.message).toBe(`This token lacks the right to read region ${region}`)
  })

  test('hold for both spellings of a table in the default namespace', async () => {
    const { url, tokens } = await serve({ requireToken: true })
    for (const scope of ['t', 'default:t', '@default']) {
      const db = await connect(url, {
        token: await tokens.create('test', [{ right: 'read', scope }]),
      })
      expect(await db.table('default:t').count()).toBe(0)
      await expect(db.table('t').delete('r')).rejects.toThrow('lacks the right to write t')
    }
  })
})

describe('a token', () => {
  test('is taken from WINDROW_TOKEN', async () => {
    const { url, tokens } = await serve({ requireToken: true })
    vi.stubEnv('WINDROW_TOKEN', await tokens.create('test', READ_ALL))
    onTestFinished(() => void vi.unstubAllEnvs())
    expect(await (await connect(url)).listTables()).toEqual(['t'])
  })

  test('that is revoked loses its open connection within a second, and others keep theirs', async () => {
    const pass = controlTicks()
    const { url, tokens, reasons } = await serve({ requireToken: true })
    const db = await connect(url, { token: await tokens.create('revoked', READ_ALL) })
    const other = await RawClient.withToken(url, await tokens.create('kept', READ_ALL))
    await db.listTables()
    await tokens.revoke((await tokens.list()).find(({ name }) => name === 'revoked')!.id)
    await pass(1)
    await until(() => reasons().includes('its token is no longer valid'))
    await expect(db.listTables()).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
    expect((await other.call('listTables')).result).toHaveLength(1)
  })

  test('or a secret or key shows in no log, error or file', async () => {
    const { url, tokens, logged, store } = await serve({ secret: SECRET })
    const token = await tokens.create('test', READ_ALL)
    const hidden = token.slice(-43, -1)
    const attempts = [
      () => open(url, { token: `${token.slice(0, -1)}${token.endsWith('A') ? 'B' : 'A'}` }),
      () => open(url, { token: `${SECRET}x` }),
      () => open(url, { token: `${token}\n` }),
      () => open(`${url}/?token=${token}`),
      () => open(url.replace('//', `//user:${token}@`)),
      () => tokens.revoke(token),
      () => store.db.listen({ port: 0, secret: `${SECRET} ` }),
      () => store.db.listen({ port: 0, tls: { cert: 'no', key: SECRET } }),
      () => store.db.listen({ port: 0, tls: SECRET as never }),
    ]
    const errors = []
    for (const attempt of attempts)
      errors.push(
        await attempt().then(
          () => undefined,
          (error) => error,
        ),
      )
    expect(errors.map((error) => error?.name)).toEqual([
      ...Array(2).fill('AccessError'),
      ...Array(7).fill('InputError'),
    ])
    const db = await connect(url, { token })
    const path = store.fs.paths().find((each) => each.includes('/tokens/'))!
    const file = Buffer.alloc(store.fs.sizeOf(path))
    await (await store.fs.open(path)).read(file, 0)
    const shown = inspect([errors, logged, db, db.table('t'), file.toString('latin1')], {
      depth: 20,
    })
    expect(shown).toContain('WTOK')
    expect(shown).not.toContain(hidden)
    expect(shown).not.toContain(SECRET)
  })

  test('of another store is not taken', async () => {
    const [{ url }, { tokens }] = [await serve(), await serve()]
    const token = await tokens.create('test', READ_ALL)
    await expect(open(url, { token })).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
  })
})

describe('TLS', () => {
  test('serves those who trust its certificate, and nobody else', async () => {
    const tls = await makeCertificate()
    const { url } = await serve({ tls, secret: SECRET })
    const table = (await connect(url, { token: SECRET, tls: { ca: tls.cert } })).table('t')
    await table.put('r', { 'f:q': 'v'.repeat(1_000_000) })
    expect((await table.get('r'))!.cells[0]!.value.length).toBe(1_000_000)
    await expect(open(url, { token: SECRET })).rejects.toThrow(/self.signed/)
    await expect(open(url.replace('wss', 'ws'))).rejects.toMatchObject({ code: 'UNAVAILABLE' })
  })

  test('refuses a certificate for another address', async () => {
    const tls = await makeCertificate('127.0.0.2')
    const { url } = await serve({ tls })
    await expect(open(url, { tls: { ca: tls.cert } })).rejects.toThrow('does not match')
  })

  test('names a path given for a PEM, and a key of another certificate', async () => {
    const { db } = await TestStore.open()
    const [{ cert }, { key }] = [await makeCertificate(), await makeCertificate()]
    await expect(db.listen({ port: 0, tls: { cert: './cert.pem', key } })).rejects.toThrow(
      'tls.cert must be the contents of a PEM file',
    )
    await expect(db.listen({ port: 0, tls: { cert, key } })).rejects.toThrow(
      'a certificate and its key',
    )
  })
})
