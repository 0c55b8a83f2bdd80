import { setTimeout as sleep } from 'node:timers/promises'
import { seededRandom, type SeededRandom } from '../support/random.js'
import { type Scene, shuffledDeck } from './faults.js'
import type { Node } from './node.js'
import { within } from './within.js'

const MAX_FAULTS_PER_ROUND = 4
const MAX_GAP_MS = 1000
const FAULT_LIMIT_MS = 120_000

/** Deals out faults. The seed fixes their order and lengths; what they meet depends on timing. */
export class Nemesis {
  readonly tally = new Map<string, number>()
  dealt = 0
  overlapping = 0
  private deck: ReturnType<typeof shuffledDeck> = []
  private underWay = 0
  private readonly taken = new Set<Node>()

  constructor(
    private readonly stage: Omit<Scene, 'random' | 'take' | 'note'>,
    private readonly random: SeededRandom,
    private readonly record: (event: string) => void,
    private readonly fail: (problem: string) => void,
  ) {}

  /** A few faults, close after one another. Resolves when all have ended. */
  async playRound(maxFaults: number) {
    const { random } = this
    const playing: Promise<void>[] = []
    for (let left = Math.min(1 + random.int(MAX_FAULTS_PER_ROUND), maxFaults); left > 0; left--) {
      await sleep(random.int(MAX_GAP_MS))
      if (this.deck.length === 0) this.deck = shuffledDeck(random)
      const { name, fault } = this.deck.pop()!
      this.tally.set(name, (this.tally.get(name) ?? 0) + 1)
      if (this.underWay++ > 0) this.overlapping++
      playing.push(this.play(`#${++this.dealt} ${name}`, fault).finally(() => this.underWay--))
    }
    await Promise.all(playing)
  }

  private async play(title: string, fault: (scene: Scene) => Promise<void>) {
    const random = seededRandom(this.random.int(2 ** 32))
    const note = (detail: string) => this.record(`${title}: ${detail}`)
    const held: Node[] = []
    const take: Scene['take'] = async (candidates) => {
      const draw = random()
      for (; ; await sleep(20)) {
        const free = candidates().filter((node) => !this.taken.has(node))
        const node = free[Math.floor(draw * free.length)]
        if (!node) continue
        this.taken.add(node)
        held.push(node)
        note(node.name)
        return node
      }
    }
    note('begins')
    await within(FAULT_LIMIT_MS, 'It', fault({ ...this.stage, random, take, note })).catch(
      (error: Error) => this.fail(`Fault ${title}: ${error.stack}`),
    )
    for (const node of held) this.taken.delete(node)
    note('ends')
  }
}
