import { asBoolean, asText, oneOf } from '../options.js'
import type { Command } from './command.js'
import { allRegions, findRegion } from './region-names.js'

const move: Command = {
  name: 'move',
  usage: 'REGION, [SERVER]',
  summary:
    "Moves a cluster's region to SERVER, or else to the emptiest other, and waits. SERVER is a " +
    "URL or an id from status 'simple', or host,port as in HBase.",
  examples: ["move '12'", "move 'people,m,13', 'ws://127.0.0.1:7472'"],
  async run(call) {
    const { args, db, abortable } = call
    const [name, target] = [args.any(), args.optional() ?? null]
    const { table, region } = findRegion(await allRegions(call), name)
    let server = target === null ? undefined : asText('A server', target)
    const [, host, port] = /^([^,/]+)[,:](\d+)(?:,\d+)?$/.exec(server ?? '') ?? []
    if (host !== undefined) {
      const { servers } = await db.status(abortable)
      server = servers.find(({ address }) => address.endsWith(`//${host}:${port}`))?.id ?? server
    }
    await db.table(table).move(region.id, { server, ...abortable })
  },
}

const balancer: Command = {
  name: 'balancer',
  usage: '[FORCE]',
  summary:
    "Evens out a cluster's regions, and waits. While balance_switch is off it does nothing and " +
    "returns false, unless given 'force'.",
  examples: ['balancer', "balancer 'force'"],
  async run({ args, db, out, abortable }) {
    const force = args.optional() ?? null
    if (force !== null) oneOf('FORCE')('The argument', force)
    const runs = force !== null || (await db.status(abortable)).isBalancing
    if (runs) await db.balance(abortable)
    out.result(String(runs), runs)
    return runs
  },
}

const balanceSwitch: Command = {
  name: 'balance_switch',
  usage: 'ENABLED',
  summary: 'Sets whether a cluster evens out its regions by itself, and returns what it was.',
  examples: ['balance_switch false', 'balance_switch true'],
  async run({ args, db, out, abortable }) {
    const was = await db.setBalancing(asBoolean('ENABLED', args.any()), abortable)
    out.result(`Previous balancer state : ${was}`, was)
    return was
  },
}

const balancerEnabled: Command = {
  name: 'balancer_enabled',
  usage: '',
  summary: 'Says whether a cluster evens out its regions by itself.',
  examples: ['balancer_enabled'],
  async run({ db, out, abortable }) {
    const { isBalancing } = await db.status(abortable)
    out.result(String(isBalancing), isBalancing)
    return isBalancing
  },
}

export const BALANCING_COMMANDS = [move, balancer, balanceSwitch, balancerEnabled]
