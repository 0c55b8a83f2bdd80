import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { type Database, open } from 'windrow'
import { corpusFiles } from '../examples/inbox/corpus.js'
import { Inbox } from '../examples/inbox/inbox.js'
import { parseFiles } from '../examples/inbox/index-files.js'
import type { Message } from '../examples/inbox/message.js'
import { openInboxTable, TABLE_NAME } from '../examples/inbox/schema.js'
import { wordsOf } from '../examples/inbox/words.js'
import { inTemporaryFolder, rounded, seconds } from './support.js'

/*
 * The first page of a search, with its snippets and completions, in one inbox of 100,000 messages.
 * They are the demo's 4,150 real ones, again and again under new dates. Each copy spells its rare
 * words anew, so that the vocabulary grows as that of real mail does.
 *
 * INBOX_DATA=DIR keeps the store for the next run, and INBOX_MESSAGES=N changes its size.
 */

const MESSAGES = Number(process.env['INBOX_MESSAGES'] ?? 100_000)
const SAMPLES = 1000
const WARM_UP = 500
const BATCH = 50
const YEAR_SECONDS = 365 * 86_400

let draws = 0
/** The same choices in every run. */
const pick = <T>(choices: readonly T[]): T =>
  choices[createHash('md5').update(String(draws++)).digest().readUInt32BE() % choices.length]!

async function readCorpus(): Promise<Message[]> {
  const corpus: Message[] = []
  for await (const [message] of parseFiles(await corpusFiles(), [])) corpus.push(message)
  return corpus.sort((a, b) => a.sentAt - b.sentAt)
}

/** In how many messages' bodies each word is. */
function frequencies(corpus: readonly Message[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const { body } of corpus) {
    for (const word of new Set(wordsOf(body).map(({ text }) => text))) {
      counts.set(word, (counts.get(word) ?? 0) + 1)
    }
  }
  return counts
}

async function fill(inbox: Inbox, corpus: Message[], counts: Map<string, number>): Promise<number> {
  const isRare = (word: string): boolean => counts.get(word.toLowerCase()) === 1
  const pieces = corpus.map(({ body }) =>
    body.replace(/[a-z\d]+/gi, (word) => (isRare(word) ? `${word}\0` : word)).split('\0'),
  )
  const messageAt = (i: number): Message => {
    const [copy, original] = [Math.floor(i / corpus.length), i % corpus.length]
    return {
      ...corpus[original]!,
      body: pieces[original]!.join(copy > 0 ? copy.toString(36) : ''),
      sentAt: 30 * YEAR_SECONDS + 3600 * i,
    }
  }
  let added = 0
  for (let first = 0; first < MESSAGES; first += BATCH) {
    const length = Math.min(BATCH, MESSAGES - first)
    added += (await inbox.add(Array.from({ length }, (_, i) => messageAt(first + i)))).added
  }
  return added
}

function queryKinds(counts: Map<string, number>): Record<string, () => string> {
  const words = [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word)
  const [top100, top1000] = [words.slice(0, 100), words.slice(0, 1000)]
  const long = top1000.filter((word) => word.length > 4)
  return {
    'one-letter prefix': () => pick('abcdefghijklmnopqrstuvwxyz'.split('')),
    'two or three letters': () => pick(long).slice(0, pick([2, 3])),
    'four or five letters': () => pick(long).slice(0, pick([4, 5])),
    'any word': () => `${pick(words)} `,
    'two of the 100 commonest words': () => `${pick(top100)} ${pick(top100)} `,
    'the same, the second as a prefix': () => `${pick(top100)} ${pick(top100)}`,
    'two of the 1,000 commonest words': () => `${pick(top1000)} ${pick(top1000)} `,
    'a common word and any word': () => `${pick(top100)} ${pick(words)} `,
    'a common phrase': () =>
      `"${pick(['of the', 'in the', 'mailing list', 'i think', 'to be', 'one of the', 'as well'])}"`,
  }
}

function percentile(samples: readonly number[], percent: number): number {
  return rounded(
    samples.toSorted((a, b) => a - b)[Math.ceil((percent / 100) * samples.length) - 1]!,
  )
}

async function measure(db: Database, kinds: Record<string, () => string>): Promise<void> {
  const inbox = new Inbox(await openInboxTable(db), 'bench')
  const firstPage = async (query: string): Promise<number> =>
    (await Promise.all([inbox.search(query), inbox.complete(query)]))[0].hits.length
  // Untimed, while the code is compiled.
  for (let i = 0; i < WARM_UP; i++) await firstPage(pick(Object.values(kinds))())
  const lines: Record<string, object> = {}
  for (const [kind, nextQuery] of Object.entries(kinds)) {
    const [wall, cpu]: [number[], number[]] = [[], []]
    let hits = 0
    for (let i = 0; i < SAMPLES; i++) {
      const query = nextQuery()
      const [cpuBefore, start] = [process.cpuUsage(), performance.now()]
      hits += await firstPage(query)
      wall.push(performance.now() - start)
      const { user, system } = process.cpuUsage(cpuBefore)
      cpu.push((user + system) / 1000)
    }
    assert(hits > 0)
    lines[kind] = {
      p50: percentile(wall, 50),
      p99: percentile(wall, 99),
      'CPU p50': percentile(cpu, 50),
      'CPU p99': percentile(cpu, 99),
      'mean hits': rounded(hits / SAMPLES),
    }
  }
  console.table(lines)
}

async function runIn(folder: string): Promise<void> {
  const corpus = await readCorpus()
  const counts = frequencies(corpus)
  await using db = await open(folder)
  const inbox = new Inbox(await openInboxTable(db), 'bench')
  let added = 0
  const elapsed = await seconds(async () => (added = await fill(inbox, corpus, counts)))
  console.log(`\nIndexed ${added} of ${MESSAGES} messages in ${rounded(elapsed)} s`)

  // The files stay as the store chose to leave them, but its catching up is not timed.
  const table = db.table(TABLE_NAME)
  do await setTimeout(2000)
  while ((await table.regions()).some(({ compaction }) => compaction !== 'none'))

  console.log('\nMilliseconds to the first page, embedded, as written')
  await measure(db, queryKinds(counts))
  console.log('\nThrough a WebSocket on loopback, with both ends in this process')
  await using remote = await open((await db.listen({ port: 0 })).url)
  await measure(remote, queryKinds(counts))
}

export function run(): Promise<void> {
  const kept = process.env['INBOX_DATA']
  return kept ? runIn(kept) : inTemporaryFolder(runIn)
}
