import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { type Database, open } from '../../src/index.js'
import { runScript } from '../shell/run.js'
import { temporaryFolder } from '../support/store.js'
import { hasZooKeeper, startZooKeeper, type ZooKeeper } from '../support/zookeeper.js'
import { listening, Running } from './bin.js'
import { startLoad } from './load.js'

const SCHEMA = { families: { f: {} }, splits: ['3', '6', '9'] }

describe.skipIf(!hasZooKeeper)('a cluster of processes', () => {
  let zookeeper: ZooKeeper
  let data: string
  let path = 0
  beforeAll(async () => {
    zookeeper = await startZooKeeper()
  })
  afterAll(() => zookeeper.stop())
  beforeEach(async () => {
    data = await temporaryFolder()
    path++
  })

  const start = (role: string) =>
    listening([role, '--data', data, '--zookeeper', `${zookeeper.hosts}/${path}`, '--port', '0'])
  const untilServers = (db: Database, count: number) =>
    vi.waitUntil(async () => (await db.status()).servers.length === count, 30_000)
  const shell = async (db: Database, script: string) => (await runScript(db, script)).output

  test('a rolling restart under load fails no call', async () => {
    const roles = ['regionserver', 'regionserver', 'master', 'master']
    const nodes = await Promise.all(roles.map(start))
    await using db = await open(nodes.map(({ url }) => url))
    await untilServers(db, 2)
    const table = await db.createTable('t', SCHEMA)
    const load = startLoad(table)
    for (const [i, role] of roles.entries()) {
      await load.progress()
      expect(await nodes[i]!.stop()).toBe(0)
      nodes[i] = await start(role)
      await untilServers(db, 2)
    }
    await load.progress()
    await load.stop()
    expect(load.failures).toEqual([])
    await load.expectIn(table)
  })

  test('the shell moves and balances regions, and says what they wait for', async () => {
    const [master, first, second] = await Promise.all([
      start('master'),
      start('regionserver'),
      start('regionserver'),
    ])
    await using db = await open([master.url, first.url])
    await untilServers(db, 2)
    const table = await db.createTable('t', SCHEMA)
    const onFirst = async () => (await table.regions()).filter((r) => r.server === first.url).length
    const [host, port] = new URL(first.url).host.split(':')
    const moves = `balance_switch false
      ['0', '3'].each { |row| move locate_region('t', row), '${first.url}' }
      ['6', '9'].each { |row| move locate_region('t', row), '${host},${port},1' }
      balancer`
    expect(await shell(db, moves)).toMatch(/^Previous balancer state : true\n[^]*=> false\n$/)
    expect(await onFirst()).toBe(4)
    await shell(db, 'balance_switch true; balancer')
    expect(await onFirst()).toBe(2)
    const detailed = await shell(db, "status 'detailed'")
    expect(detailed).toContain('2 servers, 0 dead, 2.0000 average load')
    for (const text of [`active master: ${master.url}`, first.url, second.url, 't,9,']) {
      expect(detailed).toContain(text)
    }

    await Promise.all([first.stop('SIGKILL'), second.stop('SIGKILL')])
    await vi.waitUntil(async () => (await db.status()).unavailable.length === 4, 20_000)
    expect(await shell(db, "status 'detailed'")).toMatch(
      /0 servers[^]*4 regions unavailable\n +Region \d+ of t is waiting for a region server\n/,
    )

    expect(await shell(db, "list_regions 't'; locate_region 't', 'r'")).toMatch(
      /(\(waiting for a region server\)[^]*){5}ENCODED/,
    )

    const third = await start('regionserver')
    await using other = await open(third.url)
    await other.table('t').put('r', { 'f:q': 'v' })
    await master.stop()
    expect(await shell(other, "status 'detailed'\ncount 't'")).toMatch(
      /^0 active masters[^]*=> 1\n/,
    )
  })

  test('a folder goes from embedded to a cluster, through a wipe of ZooKeeper, and back', async () => {
    const dump = (db: Database) =>
      runScript(db, "describe 't'; get_splits 't'; scan 't', VERSIONS => 3", { json: true })
    const embedded = await open(data)
    const table = await embedded.createTable('t', SCHEMA)
    for (let i = 0; i < 30; i++) await table.put(String(i % 10), { 'f:q': `v${i}` })
    const before = await dump(embedded)
    expect(before.stdout).toContain('v29')

    const nodes = await Promise.all([start('master'), start('regionserver')])
    await vi.waitFor(() => expect(nodes[0].output()).toContain('is in use by process'), 20_000)
    expect(await dump(embedded)).toEqual(before)
    await embedded.close()
    const expectServed = async (url: string) => {
      await using db = await open(url)
      expect(await dump(db)).toEqual(before)
      await expect(open(data)).rejects.toThrow('is in use by a cluster')
    }
    await expectServed(nodes[0].url)

    await Promise.all(nodes.map((node) => node.stop('SIGKILL')))
    await zookeeper.restart({ wipe: true })
    const restarted = await Promise.all([start('master'), start('regionserver')])
    await expectServed(restarted[0].url)

    for (const node of restarted) expect(await node.stop()).toBe(0)
    await using back = await open(data)
    expect(await dump(back)).toEqual(before)
  })

  test('npm run cluster starts one, and Ctrl-C leaves nothing running', async () => {
    const root = fileURLToPath(new URL('../..', import.meta.url))
    const args = ['--import', 'tsx', 'scripts/cluster.ts', '--data', data, '--port', '0']
    const script = new Running(process.execPath, args, root, { HOME: process.env.HOME! })
    const printed = await script.send('', 'Ctrl-C stops it')
    {
      await using db = await open(/--connect (\S+)/.exec(printed)![1]!.split(','))
      expect(await shell(db, 'status')).toContain('1 active master, 1 backup masters, 3 servers')
    }
    script.child.kill('SIGINT')
    expect(await script.ended).toMatchObject({ status: 0, stderr: '' })
    const pids = Array.from(printed.matchAll(/pid (\d+)/g), ([, pid]) => Number(pid))
    expect(pids).toHaveLength(5)
    for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH')
  })
})
