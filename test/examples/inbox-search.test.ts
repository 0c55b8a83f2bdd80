import { expect, test } from 'vitest'
import { open } from 'windrow'
import { Inbox } from '../../examples/inbox/inbox.js'
import { seededRandom } from '../support/random.js'
import { seeds } from '../support/seeds.js'
import { bruteForce, queryOf } from './inbox-brute-force.js'
import { allHits, mail, newInbox, subjects } from './inbox-support.js'

const WORDS =
  `the The a an and inter internet Internal interval in café CAFE cafe\u0301s Straße strasse
  ﬁne fine Ελλάς ελλάσπ москва 42 4 数据 数据库 库存 据 中文 文中 𠮷野`.split(/\s+/)
const GAPS = [' ', ' ', ' ', '\n', ', ', '-', '。', '']

test.each(seeds(3))('results equal a brute-force search, seed %i', async (seed) => {
  const random = seededRandom(seed)
  const word = () =>
    random.chance(0.1)
      ? `inter${random.int(300)}`
      : WORDS[Math.min(random.int(WORDS.length), random.int(60))]!
  const text = (length: number) =>
    Array.from({ length }, (_, i) => (i > 0 ? random.pick(GAPS) : '') + word()).join('')
  let messages = Array.from({ length: 400 }, (_, i) => ({
    subject: text(random.int(3)),
    from: `m${i}`,
    to: text(1),
    body: text(random.int(25)),
    sentAt: 1000 + random.int(200),
    digest: Buffer.from(random.bytes(16)),
  }))
  const { db, table, inbox: embedded } = await newInbox()
  await using remote = await open((await db.listen({ port: 0 })).url)
  const inbox = seed % 2 ? embedded : new Inbox(remote.table(table.name), embedded.user)
  await new Inbox(table, 'one2').add([await mail('the', WORDS.join(' '))])
  await inbox.add(messages.slice(0, 250))
  await table.flush()
  await inbox.add(messages.slice(200))
  messages.sort((a, b) => b.sentAt - a.sentAt || b.digest.compare(a.digest))

  async function expectSameResults() {
    const find = bruteForce(messages)
    let found = 0
    for (let i = 0; i < 40; i++) {
      const phrases = Array.from({ length: random.pick([1, 1, 2, 3]) }, () =>
        text(random.pick([1, 1, 2])),
      )
      const isUnfinished = random.chance(0.5)
      if (isUnfinished) {
        const typed = Array.from(phrases.pop()!).slice(0, 1 + random.int(8))
        phrases.push(typed.join('').replace(/[\s,。-]+$/, ''))
      }
      const query = queryOf({ phrases, isUnfinished })
      const hits = await allHits(inbox, query, random.pick([7, 20, 500]))
      expect(
        hits.map(({ from }) => from.join('')),
        query,
      ).toEqual(find({ phrases, isUnfinished }).map(({ from }) => from))
      found += hits.length
    }
    expect(found).toBeGreaterThan(400)
  }
  await expectSameResults()

  for (const { id, from } of await allHits(inbox, '')) {
    if (random.chance(0.7)) continue
    expect(await inbox.delete(id)).toBe(true)
    messages = messages.filter((message) => message.from !== from.join(''))
  }
  await expectSameResults()
  await table.compact({ major: true })
  await expectSameResults()
})

test.each([
  ['resume ', 'Mon RÉSUMÉ.', 'Mon [RÉSUMÉ].'],
  ['résu', 'resume, re\u0301sume\u0301', '[resume], [re\u0301sume\u0301]'],
  ['STRASSE', 'Die Straße', 'Die [Straße]'],
  ['istanbul', 'İstanbul', '[İstanbul]'],
  ['数据库', '这个数据\n库很快，数据。库', '这个[数据 库]很快，数据。库'],
  ['hbase', '用HBase存', '用[HBase]存'],
  ['データ', 'ﾃﾞｰﾀベース', '[ﾃﾞｰﾀ]ベース'],
  ['한', '한국어 메일', '[한국어] 메일'],
  ['“to be” not', 'To be, or not to go', '[To be], or [not] to go'],
  ['"big ta', 'big deal, big table', 'big deal, [big table]'],
  ['x@y.org', 'x, or x@y.org', 'x, or [x@y.org]'],
  ['constructor __proto__', '😀 constructor __proto__', '😀 [constructor] __[proto]__'],
  [
    'needle',
    `${'hay '.repeat(99)}needle${' hay'.repeat(99)}`,
    /^… (hay ){12}\[needle\]( hay){32} …$/,
  ],
])('%s is found and highlighted', async (query, body, expected) => {
  const { inbox } = await newInbox()
  await inbox.add([await mail('Title', body)])
  const [hit] = (await inbox.search(query)).hits
  const shown = hit!.body.map((part, i) => (i % 2 ? `[${part}]` : part)).join('')
  expect(shown).toEqual(typeof expected === 'string' ? expected : expect.stringMatching(expected))
})

test('a phrase does not run from one field into the next, and no word matches nothing', async () => {
  const { inbox } = await newInbox()
  await inbox.add([await mail('one', 'two')])
  expect(await subjects(inbox, 'org two')).toEqual(['one'])
  expect(await subjects(inbox, '"org two"')).toEqual([])
  expect(await subjects(inbox, '?!')).toEqual([])
})

test('the table is row = user, qualifier = word, version = id, value = offsets', async () => {
  const { inbox, table } = await newInbox()
  await inbox.add([await mail('tea and tea', '', 2), await mail('no tea', '', 1)])
  const { cells } = (await table.get('one', { columns: ['word:tea'], versions: 'all' }))!
  expect(
    cells.map(({ timestamp, value }) => [timestamp >> 30n, Buffer.from(value).toString()]),
  ).toEqual([
    [1_704_153_600n, '0@0 2@8'],
    [1_704_067_200n, '1@3'],
  ])
})

test('a deleted message leaves no word behind, and indexing again does not bring it back', async () => {
  const { inbox, table } = await newInbox()
  const [kept, doomed] = [
    await mail('kept', 'zebra'),
    await mail('doomed', 'zebra zeal 数'.repeat(500)),
  ]
  const stored = async () =>
    (await table.get('one', { columns: ['word', 'prefix', 'mail', 'body'], versions: 'all' }))!
      .cells
  await inbox.add([kept])
  const before = await stored()
  await inbox.add([doomed])
  expect(await inbox.complete('kept ZÉ')).toEqual(['zeal', 'zebra'])

  const { id } = (await inbox.search('doomed')).hits[0]!
  expect([await inbox.delete(id), await inbox.delete(id)]).toEqual([true, false])
  expect(await inbox.add([doomed, kept])).toMatchObject({ added: 0, known: 2 })
  expect(await stored()).toEqual(before)
  expect(await inbox.complete('ze')).toEqual(['zebra'])
})

test('messages whose ids collide are all kept, once', async () => {
  const { inbox } = await newInbox()
  const base = await mail('', 'twin')
  const twins = [1, 2, 3].map((n) => ({
    ...base,
    subject: `${n}`,
    digest: Buffer.of(0, 0, 0, 0, n),
  }))
  await inbox.add(twins.slice(0, 2))
  expect(await inbox.add(twins.toReversed())).toMatchObject({ added: 1, known: 2 })
  expect(await subjects(inbox, 'twin')).toEqual(['3', '2', '1'])
})

test('a message that is too long is refused by itself', async () => {
  const { inbox } = await newInbox()
  const huge = { ...(await mail('huge', '')), body: 'x '.repeat(5_000_001) }
  const { added, tooLong } = await inbox.add([huge, await mail('small', '')])
  expect([added, tooLong.map(({ subject }) => subject)]).toEqual([1, ['huge']])
})

test('a long body reads back whole, and has a snippet at every word', async () => {
  const { inbox } = await newInbox()
  const words = Array.from({ length: 300 }, (_, i) => `w${i}`)
  const body = words.join(` ${'😀'.repeat(9)} `)
  await inbox.add([await mail('long', body)])
  for (const word of words) {
    const shown = (await inbox.search(`${word} `)).hits[0]!.body
    expect(shown).toEqual([expect.any(String), word, expect.any(String)])
    expect(` ${body} `).toContain(` ${shown.join('').replace(/^… | …$/g, '')} `)
  }
  const { id } = (await inbox.search('')).hits[0]!
  expect((await inbox.read(id))!.body).toEqual([body])
})
