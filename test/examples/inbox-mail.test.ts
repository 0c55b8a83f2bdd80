import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { explain } from '../../examples/crawler/report.js'
import type { Inbox } from '../../examples/inbox/inbox.js'
import { indexFiles } from '../../examples/inbox/index-files.js'
import { mailFiles } from '../../examples/inbox/mailbox.js'
import { parseMessage } from '../../examples/inbox/message.js'
import { folderOf } from './crawler-support.js'
import { allHits, eml, mbox, newInbox, subjects } from './inbox-support.js'

async function index(inbox: Inbox, files: Parameters<typeof folderOf>[0], path = '') {
  const folder = folderOf(files)
  const { failures, ...counts } = await indexFiles(inbox, await mailFiles(join(folder, path)))
  const lines = failures.map(
    ({ place, error }) => `${place.slice(folder.length + 1)} ${explain(error)}`,
  )
  return { ...counts, failures: lines }
}

const first = eml('first', 'Héllo\n\nFrom here on: 你好\n>From there', 1)
const second = eml('second', 'From a@example.org Mon Jan  1 00:00:00 2024\nNote: quoted', 2)
const crlf = (text: string) => text.replaceAll('\n', '\r\n')

test.each([
  ['an mbox', { box: mbox(second, first) }, 'box'],
  ['an mbox from Windows', { box: `\ufeff\r\n${crlf(mbox(first, second))}` }, 'box'],
  ['an mbox with no last line end', { box: mbox(first, second).trimEnd() }, 'box'],
  [
    'an mbox that escapes too little',
    { box: mbox(first, second).replace('>From here', 'From here') },
    'box',
  ],
  [
    "Thunderbird's bare separators",
    { box: mbox(first, second).replace(/^From - .*/gm, 'From ') },
    'box',
  ],
  [
    "Apple Mail's export",
    { 'In.mbox/mbox': mbox(first, second), 'In.mbox/table_of_contents': 'x' },
    '',
  ],
  [
    'a Maildir',
    {
      'cur/1:2,S': `Status: RO\n${first}`,
      '.Sent/new/2': second,
      'tmp/3': eml('half', ''),
      'dovecot.index': 'x',
    },
    '',
  ],
  ["a Maildir's cur", { 'cur/1': first, 'cur/2': second }, 'cur'],
  [
    '.eml files',
    { 'a.EML': crlf(first), 'b/c.eml': `\ufeff${second}`, '._a.eml': '\0', 'a.png': '' },
    '',
  ],
])('%s gives the same messages under the same ids', async (_, files, path) => {
  const [{ inbox }, { inbox: clean }] = [await newInbox(), await newInbox()]
  await clean.add([await parseMessage(Buffer.from(first)), await parseMessage(Buffer.from(second))])
  expect(await index(inbox, files, path)).toEqual({ added: 2, known: 0, failures: [] })
  expect(await allHits(inbox, '')).toEqual(await allHits(clean, ''))
  expect(await subjects(inbox, '')).toEqual(['second', 'first'])
})

test('what is not mail is named, and the rest is indexed', async () => {
  const { inbox } = await newInbox()
  const files = {
    'a.mbox': mbox(first, 'X-Only: this\n', second),
    'b.eml': Buffer.from(`\ufeff${first}`, 'utf16le'),
    'c.eml': 'Dear diary',
    'd.eml': '',
  }
  expect(await index(inbox, files)).toEqual({
    added: 2,
    known: 0,
    failures: [
      expect.stringMatching(/^a.mbox:12 Not mail/),
      expect.stringMatching(/^b.eml It is UTF-16/),
      expect.stringMatching(/^c.eml:1 Not mail/),
    ],
  })
})

test('a run that is cut off can be repeated', async () => {
  const box = mbox(...Array.from({ length: 120 }, (_, i) => eml(`n${i}`, 'text', i + 1)))
  const { inbox, table } = await newInbox()
  const put = table.put.bind(table)
  vi.spyOn(table, 'put').mockImplementationOnce(put).mockRejectedValueOnce(new Error('cut off'))
  await expect(index(inbox, { box }, 'box')).rejects.toThrow('cut off')
  expect(await index(inbox, { box }, 'box')).toEqual({ added: 70, known: 50, failures: [] })
  expect(await subjects(inbox, 'text')).toEqual(
    Array.from({ length: 120 }, (_, i) => `n${119 - i}`),
  )
})

const part = (type: string, encoding: string, body: string) =>
  `Content-Type: ${type}\nContent-Transfer-Encoding: ${encoding}\n\n${body}\n`

test.each([
  [part('text/plain; charset=windows-1252', 'quoted-printable', 'c=9Cur bris=\n=E9'), 'cœur brisé'],
  [part('text/plain; charset=iso-8859-1', '8bit', 'd\xe9j\xe0'), 'déjà'],
  [part('text/plain; charset=gb2312', 'base64', 'xOO6ww=='), '你好'],
  [
    part('text/html', '7bit', '<style>p{}</style><p>caf&eacute; <b>n</b>oir<script>x()</script>'),
    'café noir',
  ],
  [
    `Content-Type: multipart/mixed; boundary=b\n\n--b\n${part('text/html; charset=big5', 'base64', 'p0Gmbg==')}--b\n${part('image/png', 'base64', 'AAAA')}--b--`,
    '你好',
  ],
])('decodes %j', async (mime, body) => {
  const raw = Buffer.from(`Subject: =?utf-8?B?5L2g5aW9?= =?iso-8859-1?Q?_=E9?=\n${mime}`, 'latin1')
  expect(await parseMessage(raw)).toMatchObject({ subject: '你好 é', body })
})

test.each([
  ['Date: Mon, 1 Jan 2024 13:00:00 +0100 (CET)', '2024-01-01T12:00Z'],
  ['Date: 1 Jan 24 07:00 EST', '2024-01-01T12:00Z'],
  ['Date: Mon, 1 Jan 2024\n 12:00:00', '2024-01-01T12:00Z'],
  ['Date: Mon, 1 Jan 2024 12:00:00 CEST', '2024-01-01T12:00Z'],
  ['Date: soon\nReceived: by a; Mon, 1 Jan 2024 12:00:00 -0000', '2024-01-01T12:00Z'],
  ['Date: Mon, 1 Jan 9024 12:00:00 +0000', '1970-01-01T00:00Z'],
  ['Subject: undated', '1970-01-01T00:00Z'],
])('dates %j the same in any place', async (headers, date) => {
  vi.stubEnv('TZ', 'Asia/Tokyo')
  onTestFinished(() => void vi.unstubAllEnvs())
  expect((await parseMessage(Buffer.from(`${headers}\n\n`))).sentAt).toBe(Date.parse(date) / 1000)
})
