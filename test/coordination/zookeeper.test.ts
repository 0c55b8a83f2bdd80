import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, describe, expect, it, type TestContext } from 'vitest'
import { InputError } from '../../src/model/errors.js'
import { hasZooKeeper, startZooKeeper, type ZooKeeper } from '../support/zookeeper.js'
import { eventually, spread, storeOn } from './zookeeper-support.js'

const SHORT_SESSION = { sessionTimeoutMs: 2000 }
const CHILD = fileURLToPath(new URL('zookeeper-child.ts', import.meta.url))

function startChild({ onTestFinished }: TestContext, ...args: string[]) {
  const child = spawn(process.execPath, ['--import', 'tsx', CHILD, ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  return child
}

describe.skipIf(!hasZooKeeper)('on a real ZooKeeper', () => {
  let server: ZooKeeper
  beforeAll(async () => {
    server = await startZooKeeper()
  })
  afterAll(() => server.stop())

  describe('members', () => {
    it('elects the first master, and then the next in line', async (context) => {
      const { join, lead } = storeOn(server, context)
      const first = await lead('ws://a:1')
      const second = join()
      second.campaign('ws://b:1')
      await eventually(() => expect(second.leader).toBe('ws://a:1'))
      const third = join()
      third.campaign('ws://c:1')
      await eventually(() => expect(third.leader).toBe('ws://a:1'))

      await first.close()
      await eventually(() => expect([second.isLeader, third.leader]).toEqual([true, 'ws://b:1']))
      expect([first.isLeader, third.isLeader]).toEqual([false, false])
      expect([...first.errors, ...second.errors, ...third.errors]).toEqual([])
    })

    it('does not take an earlier master at its URL for itself', async (context) => {
      const { join, lead } = storeOn(server, context)
      const earlier = await lead('ws://a:1')
      const later = join()
      later.campaign('ws://a:1')
      await eventually(() => expect(later.leader).toBe('ws://a:1'))
      expect(later.isLeader).toBe(false)
      await earlier.close()
      await eventually(() => expect(later.views.at(-1)?.isLeader).toBe(true))
    })

    it('lists servers as they come, change their id and go', async (context) => {
      const { join } = storeOn(server, context)
      const [watcher, one, two] = [join(), join(), join()]
      const odd = 'ws://[::1]:2/a,b %é'
      one.announce('one')
      two.announce(odd)
      await eventually(() => expect(watcher.liveServers).toEqual(new Set(['one', odd])))
      const seen = watcher.views.length

      one.announce('reborn')
      await eventually(() => expect(watcher.liveServers).toContain('reborn'))
      await two.close()
      await eventually(() => expect(watcher.liveServers.size).toBe(1))
      expect(watcher.views.slice(seen).map((view) => view.servers)).toEqual([
        [odd, 'reborn'],
        ['reborn'],
      ])
    })

    it('reports a listener that throws, and goes on', async (context) => {
      const member = storeOn(server, context).join()
      member.onChange = () => {
        throw new Error('listener')
      }
      member.announce('one')
      await eventually(() => expect(member.errors[0]?.message).toBe('listener'))
      member.announce('two')
      await eventually(() => expect(member.liveServers).toEqual(new Set(['two'])))
    })
  })

  describe('assignments', () => {
    it('carry 100,000 regions in small znodes, and one change rewrites one', async (context) => {
      const { join, lead, outsider, root } = storeOn(server, context)
      const [master, reader, call] = [await lead('m'), join(), await outsider()]
      const stats = async () => {
        const names: string[] = await call('getChildren', `${root}/regions`)
        return Promise.all(names.map((name) => call('exists', `${root}/regions/${name}`)))
      }
      const writeCount = async () => (await stats()).reduce((sum, stat) => sum + stat.version, 0)

      const assignments = spread(100_000, 100)
      await master.publish(assignments)
      await eventually(async () => expect((await reader.assignments()).size).toBe(100_000))
      const read = await reader.assignments()
      expect([...assignments].filter(([region, at]) => read.get(region) !== at)).toEqual([])
      expect(await reader.assignments()).toBe(read)
      expect(Math.max(...(await stats()).map((stat) => stat.dataLength))).toBeLessThan(20_000)

      const writesBefore = await writeCount()
      await master.publish(new Map([...assignments].reverse()).set(7, 'moved'))
      await eventually(async () => expect((await reader.assignments()).get(7)).toBe('moved'))
      expect(await writeCount()).toBe(writesBefore + 1)

      await master.publish(new Map())
      await eventually(async () => expect((await reader.assignments()).size).toBe(0))
    })

    it('pass to the next leader, and are never written by a standby', async (context) => {
      const { join, lead } = storeOn(server, context)
      const [master, standby] = [await lead('a'), join()]
      standby.campaign('b')
      await standby.publish(spread(3, 3))
      await master.publish(spread(10, 2))
      expect(await master.assignments()).toEqual(spread(10, 2))
      await eventually(async () => expect(await standby.assignments()).toEqual(spread(10, 2)))
      await master.close()
      await eventually(() => expect(standby.isLeader).toBe(true))
      expect(await standby.assignments()).toEqual(spread(10, 2))
    })

    it('are put back, with the members, when somebody deletes or damages znodes', async (context) => {
      const { join, lead, outsider, root } = storeOn(server, context)
      const [master, member, call] = [await lead('m'), join(), await outsider()]
      member.announce('s')
      await master.publish(spread(200, 2))
      await eventually(async () => expect(await member.assignments()).toEqual(spread(200, 2)))

      const [name] = await call('getChildren', `${root}/servers`)
      const bucket = await call('getData', `${root}/regions/1`)
      await call('remove', `${root}/servers/${name}`)
      await call('remove', `${root}/regions/0`)
      await call('setData', `${root}/regions/1`, Buffer.from('damage'))
      await eventually(async () => {
        expect(await call('getChildren', `${root}/servers`)).toHaveLength(1)
        expect(await call('getData', `${root}/regions/1`)).toEqual(bucket)
        expect(await member.assignments()).toEqual(spread(200, 2))
      })
    })

    it('in a newer format are refused and left alone', async (context) => {
      const { join, outsider, root } = storeOn(server, context)
      const call = await outsider()
      await call('mkdirp', root, Buffer.from('2'))
      const member = join()
      await eventually(() => expect(member.errors).toMatchObject([{ code: 'UNSUPPORTED_FORMAT' }]))
      expect(await call('getChildren', root)).toEqual([])
    })
  })

  describe('with a secret', () => {
    it('lets nobody else read or write', async (context) => {
      const { lead, outsider, root } = storeOn(server, context)
      await lead('m', { secret: 'open sesame' })
      const call = await outsider()
      for (const name of ['', '/servers', '/masters', '/regions', '/regions/5']) {
        const denied = { name: 'NO_AUTH' }
        await expect(call('getData', root + name)).rejects.toMatchObject(denied)
        await expect(call('setData', root + name, Buffer.from('x'))).rejects.toMatchObject(denied)
        await expect(call('create', `${root}${name}/x`)).rejects.toMatchObject(denied)
      }
      await expect(call('remove', `${root}/regions/5`)).rejects.toMatchObject({ name: 'NO_AUTH' })
    })

    it.for([
      ['wrong guess', "secret is not the cluster's"],
      [undefined, 'this process has none'],
    ])('tells a process whose secret is %s', async ([secret, cause], context) => {
      const { join, lead } = storeOn(server, context)
      await lead('m', { secret: 'open sesame' })
      const stranger = join({ secret })
      stranger.announce('s')
      await eventually(() => expect(stranger.errors).toEqual([expect.any(InputError)]))
      expect(stranger.errors[0].message).toContain(cause)
      expect(stranger.errors[0].message).not.toContain('wrong guess')
      await expect(stranger.assignments()).rejects.toThrow(cause)
      expect([stranger.states, stranger.views]).toEqual([[], []])
    })

    it('shares a path, which it makes, with other stores', async (context) => {
      const hosts = `${server.hosts}/some/deep/path`
      const masters = await Promise.all(
        ['a', 'b', undefined].map((secret) =>
          storeOn(server, context).lead(`ws://${secret}`, { hosts, secret }),
        ),
      )
      expect(masters.flatMap((master) => master.errors)).toEqual([])
      const call = await storeOn(server, context).outsider()
      expect(await call('getChildren', '/some/deep/path')).toHaveLength(3)
    })

    it('closes znodes that were open, once the cluster without one has stopped', async (context) => {
      const { join, lead, outsider, root } = storeOn(server, context)
      const open = await lead('open')
      const closed = join({ secret: 'open sesame' })
      closed.campaign('closed')
      await eventually(() => expect(closed.errors[0]?.message).toContain('runs without one'))
      const call = await outsider()
      expect(await call('getChildren', `${root}/masters`)).toHaveLength(1)

      await open.close()
      await eventually(() => expect(closed.isLeader).toBe(true))
      await expect(call('getData', `${root}/regions/9`)).rejects.toMatchObject({ name: 'NO_AUTH' })
    })
  })

  describe.concurrent('under faults', () => {
    it('expires in a silent partition, and comes back behind the new leader', async (context) => {
      const { join, lead, link } = storeOn(server, context)
      const path = await link()
      const [cutOff, standby] = [await lead('a', { hosts: path.hosts, ...SHORT_SESSION }), join()]
      cutOff.announce('s')
      standby.campaign('b')
      await eventually(() => expect(standby.liveServers).toContain('s'))

      path.stall()
      await expect(cutOff.assignments()).rejects.toThrow('did not answer')
      await cutOff.publish(spread(9, 1))
      await eventually(() =>
        expect([standby.isLeader, standby.liveServers.size]).toEqual([true, 0]),
      )
      expect([cutOff.states.at(-1), cutOff.leader]).toEqual([false, 'a'])
      await standby.publish(spread(2, 2))

      path.resume()
      await eventually(() => expect(standby.liveServers).toContain('s'))
      await eventually(() => expect([cutOff.leader, cutOff.isLeader]).toEqual(['b', false]))
      await standby.close()
      await eventually(() => expect(cutOff.isLeader).toBe(true))
      expect(await cutOff.assignments()).toEqual(spread(2, 2))
    })

    it('keeps the word of a leader that came and went during a partition', async (context) => {
      const { join, lead, link } = storeOn(server, context)
      const path = await link()
      const [cutOff, reader] = [await lead('a', { hosts: path.hosts, ...SHORT_SESSION }), join()]
      await cutOff.publish(spread(9, 1))
      path.refuse()
      const interim = await lead('b')
      await interim.publish(spread(2, 2))
      await eventually(async () => expect(await reader.assignments()).toEqual(spread(2, 2)))
      await interim.close()

      path.resume()
      await eventually(() => {
        expect(cutOff.views.map((view) => view.isLeader).slice(-3)).toEqual([true, false, true])
      })
      expect(await cutOff.assignments()).toEqual(spread(2, 2))
    })

    it('keeps its session through cuts in the middle of any request or reply', async (context) => {
      const { join, lead, link } = storeOn(server, context)
      const path = await link()
      const [master, watcher] = [await lead('m', { hosts: path.hosts }), join()]
      let round = 0
      for (const direction of ['toClient', 'toServer'] as const) {
        for (const bytes of [2, 21, 150, 700, 3001]) {
          const cut = path.cutAfterBytes(bytes, direction)
          master.announce(`s${++round}`)
          await master.publish(spread(200, round))
          await cut
          await eventually(async () => {
            expect(watcher.liveServers).toEqual(new Set([`s${round}`]))
            expect(await watcher.assignments()).toEqual(spread(200, round))
          })
        }
      }
      expect(master.states).toContain(false)
      expect(master.views.filter((view) => !view.isLeader)).toEqual([])
      expect(watcher.views.filter((view) => view.leader !== 'm')).toEqual([])
    })

    it('moves its session to another host', async (context) => {
      const { lead, link } = storeOn(server, context)
      const [one, other] = [await link(), await link()]
      other.refuse()
      const hosts = `${one.hosts},${other.hosts}`
      const master = await lead('m', { hosts, sessionTimeoutMs: 6000 })
      one.stall()
      other.resume()
      await eventually(() => expect(master.states).toEqual([true, false, true]))
      expect(master.views).toEqual([{ servers: [], leader: 'm', isLeader: true }])
    })

    it('waits for a ZooKeeper that is not there yet', async (context) => {
      const { join, link } = storeOn(server, context)
      const path = await link()
      path.refuse()
      const master = join({ hosts: path.hosts })
      master.campaign('m')
      await expect(master.assignments()).rejects.toThrow('Not connected')
      await eventually(() => expect(master.errors[0]?.message).toContain(path.hosts))
      path.resume()
      await eventually(() => expect(master.isLeader).toBe(true))
    })

    it('tries again soon when a handshake goes unanswered', async (context) => {
      const { join, link } = storeOn(server, context)
      const path = await link()
      path.stall()
      const member = join({ hosts: path.hosts })
      await eventually(() => expect(member.errors[0]?.message).toContain('did not answer'))
      path.resume()
      await eventually(() => expect(member.states).toEqual([true]))
    })

    it('reports a server that is not ZooKeeper', async (context) => {
      const other = createServer((socket) => {
        socket.on('error', () => undefined).resume()
        socket.write(Buffer.from([0, 0, 0, 2, 1, 2]))
      })
      await once(other.listen(0, '127.0.0.1'), 'listening')
      context.onTestFinished(() => void other.close())
      const hosts = `127.0.0.1:${(other.address() as AddressInfo).port}`
      const member = storeOn(server, context).join({ hosts })
      await eventually(() => expect(member.errors[0]?.message).toContain('cannot be read'))
    })

    it('withdraws at once when it is closed between two connections', async (context) => {
      const { join, lead, link } = storeOn(server, context)
      const path = await link()
      const [master, watcher] = [await lead('m', { hosts: path.hosts }), join()]
      path.refuse()
      await eventually(() => expect([master.states.at(-1), watcher.leader]).toEqual([false, 'm']))
      path.resume()
      await master.close()
      await eventually(() => expect(watcher.leader).toBeUndefined())
      await expect(master.assignments()).rejects.toMatchObject({ code: 'CLOSED' })
    })

    it('lets its process end after close, whether ZooKeeper answers or not', async (context) => {
      const { join, link } = storeOn(server, context)
      const [stalled, refused, silent] = [await link(), await link(), await link()]
      silent.stall()
      const watcher = join({ storeId: 'child' })
      const hosts = [server, stalled, refused, silent].map((each) => each.hosts)
      const child = startChild(context, 'join', ...hosts)
      await eventually(() => expect(watcher.liveServers.size).toBe(3))
      stalled.stall()
      refused.refuse()
      child.stdin.end()
      const [timersLeft, [status]] = await Promise.all([text(child.stdout), once(child, 'exit')])
      expect([timersLeft, status]).toEqual(['0\n', 0])
      await eventually(() => expect(watcher.liveServers).toEqual(new Set(['s1', 's2'])))
    })
  })

  describe('when ZooKeeper restarts', () => {
    it('keeps every session, and so changes nothing', async (context) => {
      const { join, lead } = storeOn(server, context)
      const [master, member] = [await lead('m', { secret: 's' }), join({ secret: 's' })]
      member.announce('one')
      await eventually(() => expect(master.liveServers).toContain('one'))
      const views = [...master.views]

      const restarted = server.restart()
      await eventually(() => expect(master.states).toEqual([true, false]))
      await master.publish(spread(5, 2))
      await restarted
      await eventually(async () => expect(await member.assignments()).toEqual(spread(5, 2)))
      expect(master.views).toEqual(views)
    })

    it('puts everything back after a wipe, and gives servers time to return', async (context) => {
      const { join, lead, link } = storeOn(server, context)
      const [slowPath, deadPath] = [await link(), await link()]
      const options = { secret: 's', sessionTimeoutMs: 3000 }
      const master = await lead('m', options)
      const slow = join({ ...options, hosts: slowPath.hosts })
      slow.announce('slow')
      join({ ...options, hosts: deadPath.hosts }).announce('dead')
      await master.publish(spread(500, 3))
      await eventually(async () => expect(await slow.assignments()).toEqual(spread(500, 3)))
      await eventually(() => expect(master.liveServers.size).toBe(2))
      const seen = master.views.length

      slowPath.refuse()
      deadPath.refuse()
      await server.restart({ wipe: true })
      await eventually(() => expect(master.states).toEqual([true, false, true]))
      expect(master.errors.at(-1)?.message).toContain('expired')
      slowPath.resume()
      await eventually(() => expect(master.liveServers).toEqual(new Set(['slow'])))
      expect(master.views.slice(seen).filter((view) => !view.servers.includes('slow'))).toEqual([])
      expect([slow.leader, await slow.assignments()]).toEqual(['m', spread(500, 3)])
    })
  })

  describe('the launcher', () => {
    it('refuses a port that is in use', async () => {
      await expect(startZooKeeper({ port: server.port })).rejects.toThrow('in use')
    })

    it('leaves no ZooKeeper behind a process that is killed', async (context) => {
      const child = startChild(context, 'launch')
      const port = Number(String(await once(child.stdout, 'data')))
      const bind = async () => {
        const listener = createServer().listen(port, '127.0.0.1')
        await once(listener, 'listening')
        listener.close()
      }
      await expect(bind()).rejects.toMatchObject({ code: 'EADDRINUSE' })
      child.kill('SIGKILL')
      await eventually(bind)
    })
  })
})
