import { setTimeout as sleep } from 'node:timers/promises'
import { type Database, InputError, StateError, UnavailableError } from 'windrow'
import type { Link } from '../support/link.js'
import type { SeededRandom } from '../support/random.js'
import type { Cluster } from './cluster.js'
import { hex } from './linked-list.js'
import type { Node } from './node.js'

/** What one fault has to work with. */
export interface Scene {
  readonly cluster: Cluster
  readonly admin: Database
  readonly tables: readonly string[]
  readonly random: SeededRandom
  /** One of the candidates, which no other fault touches until this one ends. */
  take(this: void, candidates: () => readonly Node[]): Promise<Node>
  /** Has an idle client read. */
  glance(this: void): void
  note(this: void, detail: string): void
}

/** It undoes what it did, as a supervisor or a mended cable would, and no more. */
type Fault = (scene: Scene) => Promise<void>
type Target = (scene: Scene) => Promise<Node>
type Span = readonly [minMs: number, maxMs: number]

const INSTANT: Span = [0, 60]
/** Too short for anyone to give up on the process. */
const BRIEF: Span = [200, 3000]
/** From about when the others give up, to well after. */
const LONG: Span = [4500, 9000]
const ORDER_ATTEMPTS = 20

const wait = ({ random }: Scene, [min, max]: Span) => sleep(min + random.int(max - min))

const server: Target = ({ cluster, take }) => take(() => cluster.servers)
const master: Target = ({ cluster, take }) => take(() => [cluster.activeMaster])
const anyNode: Target = ({ cluster, take }) => take(() => cluster.nodes)
const linkedNode: Target = ({ cluster, take }) =>
  take(() => cluster.nodes.filter(({ link }) => link))
const linkedServer: Target = ({ cluster, take }) =>
  take(() => cluster.servers.filter(({ link }) => link))

type Harm = (scene: Scene, node: Node) => Promise<void>

const kill: Harm = async (scene, node) => {
  await node.kill()
  await wait(scene, BRIEF)
  await node.start()
}

const drain: Harm = async (_scene, node) => {
  await node.stop()
  await node.start()
}

const freezeFor =
  (span: Span): Harm =>
  async (scene, node) => {
    node.freeze()
    await wait(scene, span)
    // These reads wait in its sockets, and are the first thing that it sees.
    scene.glance()
    await sleep(100)
    node.thaw()
  }

const breakFor =
  (span: Span, how: 'stall' | 'refuse', linksOf: (node: Node) => Link[]): Harm =>
  async (scene, node) => {
    for (const link of linksOf(node)) link[how]()
    await wait(scene, span)
    for (const link of linksOf(node)) link.resume()
  }

/** A cut on the way to the client loses the answer to a call that was applied. */
const cutRepeatedly: Harm = async (scene, { link }) => {
  for (let i = 0; i < 8; i++) {
    const direction = scene.random.pick(['toClient', 'toClient', 'toServer'] as const)
    await Promise.race([link!.cutAfterBytes(scene.random.int(2000), direction), sleep(500)])
    await wait(scene, [0, 300])
  }
  link!.cut()
}

const on =
  (target: Target, harm: Harm): Fault =>
  async (scene) =>
    harm(scene, await target(scene))

async function killAll(scene: Scene) {
  const { cluster, random, take } = scene
  const nodes = await Promise.all(cluster.nodes.map((node) => take(() => [node])))
  await Promise.all(nodes.map((node) => node.kill()))
  await cluster.zookeeper.restart({ wipe: random.chance(0.5) })
  await Promise.all(nodes.map((node) => node.start()))
}

const restartZooKeeper =
  (wipe: boolean): Fault =>
  ({ cluster, random }) =>
    cluster.zookeeper.restart({ wipe, downMs: random.int(6000) })

/** Picks a region, and returns its server's URL and the order to give. */
type Plan = (scene: Scene) => Promise<{ owner: string; order: () => Promise<void> } | undefined>

async function anyRegion({ admin, tables, random }: Scene) {
  const table = admin.table(random.pick(tables))
  const regions = await table.regions()
  const index = random.int(regions.length)
  return { table, region: regions[index]!, next: regions[index + 1] }
}

const split: Plan = async (scene) => {
  const { table, region } = await anyRegion(scene)
  const order = scene.random.chance(0.5)
    ? () => table.split(undefined, { region: region.id })
    : () => table.split(hex(scene.random.int(2 ** 32)))
  return { owner: region.server, order }
}

const move: Plan = async (scene) => {
  const { table, region } = await anyRegion(scene)
  return { owner: region.server, order: () => table.move(region.id) }
}

const merge: Plan = async (scene) => {
  const { table, region, next } = await anyRegion(scene)
  return next && { owner: region.server, order: () => table.merge([region.id, next.id]) }
}

const compact: Plan = async (scene) => {
  const { table, region } = await anyRegion(scene)
  return { owner: region.server, order: () => table.compact({ major: true, region: region.id }) }
}

/** An order may fail because of another fault, or because its region has changed meanwhile. */
async function carryOut({ note }: Scene, order: () => Promise<void>) {
  try {
    await order()
    return true
  } catch (error) {
    const isOvertaken =
      (error instanceof StateError && error.code === 'REGION_MOVED') ||
      (error instanceof InputError && /has no region/.test(error.message))
    if (!isOvertaken && !(error instanceof UnavailableError)) throw error
    note(`${error.code}: ${error.message}`)
    return false
  }
}

const force =
  (plan: Plan): Fault =>
  async (scene) => {
    for (let i = 0; i < ORDER_ATTEMPTS; i++) {
      const planned = await plan(scene)
      if (planned && (await carryOut(scene, planned.order))) return
      await sleep(500)
    }
    throw new Error(`The order failed ${ORDER_ATTEMPTS} times`)
  }

/** Harms the master or the region's server while a split, move or merge is under way. */
const interrupt =
  (harm: Harm): Fault =>
  async (scene) => {
    const { cluster, random, take } = scene
    let planned
    while (!planned) planned = await random.pick([split, move, merge])(scene)
    const owners = cluster.servers.filter(({ url }) => url === planned.owner)
    const node = await (random.chance(0.5) ? master(scene) : take(() => owners))
    await Promise.all([
      carryOut(scene, planned.order),
      wait(scene, INSTANT).then(() => harm(scene, node)),
    ])
  }

const inbound = ({ link }: Node) => [link!]
const toZooKeeper = ({ zookeeperLink }: Node) => [zookeeperLink]
const both = (node: Node) => [...inbound(node), ...toZooKeeper(node)]

/** Each with its number of cards in the deck. */
const FAULTS: Record<string, [cards: number, fault: Fault]> = {
  'kill a server': [3, on(server, kill)],
  'kill the master': [1, on(master, kill)],
  'kill everything': [1, killAll],
  'kill during an order': [2, interrupt(kill)],
  'freeze a server': [1, on(server, freezeFor(LONG))],
  'freeze the master': [1, on(master, freezeFor(LONG))],
  'freeze briefly': [1, on(anyNode, freezeFor(BRIEF))],
  'freeze during an order': [1, interrupt(freezeFor(LONG))],
  'stop gracefully': [1, on(anyNode, drain)],
  'restart ZooKeeper': [1, restartZooKeeper(false)],
  'wipe ZooKeeper': [1, restartZooKeeper(true)],
  'cut connections': [1, on(linkedServer, cutRepeatedly)],
  'refuse connections': [1, on(linkedNode, breakFor(BRIEF, 'refuse', inbound))],
  'stall the link to ZooKeeper': [1, on(anyNode, breakFor(LONG, 'stall', toZooKeeper))],
  'stall a link': [1, on(linkedNode, breakFor(LONG, 'stall', inbound))],
  'stall both links': [1, on(linkedNode, breakFor(LONG, 'stall', both))],
  split: [2, force(split)],
  move: [1, force(move)],
  merge: [1, force(merge)],
  compact: [1, force(compact)],
}

const DECK = Object.entries(FAULTS).flatMap(([name, [cards, fault]]) =>
  Array.from({ length: cards }, () => ({ name, fault })),
)

export const DECK_SIZE = DECK.length

/** Every kind of fault, in a random order. */
export function shuffledDeck(random: SeededRandom) {
  const left = [...DECK]
  return DECK.map(() => left.splice(random.int(left.length), 1)[0]!)
}
