import { expect, onTestFinished } from 'vitest'
import { open } from 'windrow'
import { Inbox } from '../../examples/inbox/inbox.js'
import { parseMessage } from '../../examples/inbox/message.js'
import { openInboxTable } from '../../examples/inbox/schema.js'

export async function newInbox() {
  const db = await open('memory:')
  onTestFinished(() => db.close())
  const table = await openInboxTable(db)
  return { db, table, inbox: new Inbox(table, 'one') }
}

/** A message as it is in a file, sent on that day of 2024. */
export function eml(subject: string, body: string, day = 1) {
  const date = new Date(Date.UTC(2024, 0, day)).toUTCString()
  return `From: a@example.org\nTo: b@example.org\nDate: ${date}\nSubject: ${subject}\n\n${body}\n`
}

export const mbox = (...messages: string[]) =>
  messages
    .map((text) => `From - Mon Jan  1 00:00:00 2024\n${text.replace(/^>*From /gm, '>$&')}\n`)
    .join('')

export const mail = (...args: Parameters<typeof eml>) => parseMessage(Buffer.from(eml(...args)))

/** The hits of every page. */
export async function allHits(inbox: Inbox, query: string, pageSize?: number) {
  let page = await inbox.search(query, undefined, pageSize)
  const hits = [...page.hits]
  while (page.next !== undefined) {
    page = await inbox.search(query, page.next, pageSize)
    expect(page.hits).not.toEqual([])
    hits.push(...page.hits)
  }
  return hits
}

export async function subjects(inbox: Inbox, query: string) {
  return (await allHits(inbox, query)).map(({ subject }) => subject.join(''))
}
