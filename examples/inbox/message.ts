import { createHash } from 'node:crypto'
import { type ParsedMail, simpleParser } from 'mailparser'

/** What is searched, in the order in which offsets count it. */
export const FIELDS = ['subject', 'from', 'to', 'body'] as const
export type Field = (typeof FIELDS)[number]
export type Text = Readonly<Record<Field, string>>

export interface Message extends Text {
  /** Seconds since 1970, or 0 if the message does not say. */
  readonly sentAt: number
  /** The same for a message whether it comes from an mbox, a Maildir or an .eml file. */
  readonly digest: Buffer
}

/** An id has 33 bits for the date, which lasts until 2242. */
const SECONDS_LIMIT = 2 ** 33 - 1
const IDENTIFYING_HEADERS = new Set(['message-id', 'date', 'from', 'to', 'subject'])
const ONLY_TEXT = { skipTextToHtml: true, skipTextLinks: true, skipImageLinks: true }

export async function parseMessage(raw: Buffer): Promise<Message> {
  const mail = await simpleParser(raw, ONLY_TEXT)
  const identity = mail.headerLines.filter(({ key }) => IDENTIFYING_HEADERS.has(key))
  if (identity.length === 0) throw new Error('Not mail: it has no From, To, Date or Subject header')
  const recipients = [mail.to ?? [], mail.cc ?? []].flat()
  return {
    subject: mail.subject ?? '',
    from: mail.from?.text ?? '',
    to: recipients.map(({ text }) => text).join(', '),
    body: (await bodyOf(mail)).trim().toWellFormed(),
    sentAt: sentAt(mail),
    digest: digestOf(
      identity.map(({ line }) => line),
      raw,
    ),
  }
}

async function bodyOf(mail: ParsedMail): Promise<string> {
  // The parser makes text of HTML that is the whole message, but not of HTML beside an attachment.
  const { text, textConversionError } =
    mail.html && !mail.text?.trim()
      ? await simpleParser(`Content-Type: text/html; charset=utf-8\n\n${mail.html}`, ONLY_TEXT)
      : mail
  if (textConversionError) throw textConversionError
  return text ?? ''
}

/** Not the parser's date: that is the present if it is unreadable, and local if it has no zone. */
function sentAt({ headerLines }: ParsedMail): number {
  const dates = ['date', 'received'].flatMap((name) =>
    headerLines
      .filter(({ key }) => key === name)
      .map(({ line }) => line.slice(Math.max(name.length, line.lastIndexOf(';')) + 1)),
  )
  return dates.map(secondsOf).find((seconds) => seconds > 0 && seconds < SECONDS_LIMIT) ?? 0
}

function secondsOf(header: string): number {
  const date = header
    .slice(0, 200)
    .replace(/\(.*?\)|\s+/g, ' ')
    .trim()
  const hasZone = /:\d\d.*(?:[+-]\d\d:?\d\d|Z$|\b(?:UTC?|GMT|[ECMP][SD]T)\b)/i.test(date)
  // RFC 5322, section 4.3, has a zone of any other name read as UTC.
  const zoned = hasZone ? date : `${date.replace(/ (?![AP]M)[A-Z]+$/, '')} UTC`
  return Math.floor(Date.parse(zoned) / 1000)
}

/** Leaves out what mail programs change: flags, line ends, and the > before a line's "From ". */
function digestOf(headers: string[], raw: Buffer): Buffer {
  const text = raw.toString('latin1').replaceAll('\r\n', '\n')
  const body = text.slice(`${text}\n\n`.indexOf('\n\n'))
  return createHash('sha256')
    .update(headers.toSorted().join('\n').replace(/\s+/g, ' '))
    .update(body.replace(/^>+From /gm, 'From ').trimEnd(), 'latin1')
    .digest()
    .subarray(0, 16)
}
