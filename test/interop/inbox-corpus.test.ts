import { expect, test } from 'vitest'
import { corpusFiles } from '../../examples/inbox/corpus.js'
import { parseFiles, type Summary } from '../../examples/inbox/index-files.js'
import type { Message } from '../../examples/inbox/message.js'
import { idOf } from '../../examples/inbox/schema.js'
import { bruteForce, queryOf } from '../examples/inbox-brute-force.js'
import { allHits, newInbox } from '../examples/inbox-support.js'
import { seededRandom } from '../support/random.js'

test('on real mail, results equal a brute-force search', async () => {
  const failures: Summary['failures'] = []
  const read: Message[] = []
  for await (const [message] of parseFiles(await corpusFiles(), failures)) read.push(message)
  expect([read.length, failures]).toEqual([4150, []])
  const { inbox } = await newInbox()
  for (let i = 0; i < read.length; i += 50) await inbox.add(read.slice(i, i + 50))

  const messages = [...new Map(read.map((message) => [idOf(message), message])).values()]
  const find = bruteForce(messages.sort((a, b) => Number(idOf(b) - idOf(a))))
  const random = seededRandom(1)
  const everything = messages.map(({ subject, from, body }) => `${subject}\n${from}\n${body}`)
  const taken = (pattern: RegExp, count: number) => {
    const found = everything.flatMap((text) => text.match(pattern) ?? [])
    return Array.from({ length: count }, () => random.pick(found))
  }
  const searches = [
    ...taken(/(?<= )[a-z]{1,6}/g, 10).map((prefix) => ({ phrases: [prefix], isUnfinished: true })),
    ...taken(/(?<= )[a-z]+ [a-z]+(?= )/g, 12).flatMap((pair) => [
      { phrases: [pair], isUnfinished: random.chance(0.5) },
      { phrases: pair.split(' '), isUnfinished: random.chance(0.5) },
    ]),
    ...[...taken(/(?<= )[a-z]+[à-öø-ÿ][a-z]+(?= )/gi, 20), ...taken(/\p{sc=Han}{2}/gu, 20)].map(
      (word) => ({ phrases: [word], isUnfinished: false }),
    ),
  ]
  for (const search of searches) {
    const query = queryOf(search)
    const expected = find(search).map(idOf)
    expect(expected, query).not.toEqual([])
    expect(
      (await allHits(inbox, query, 100)).map(({ id }) => id),
      query,
    ).toEqual(expected)
  }
})
