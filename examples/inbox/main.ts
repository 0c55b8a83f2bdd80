import { once } from 'node:events'
import { SingleBar } from 'cli-progress'
import { open } from 'windrow'
import { explain, printable } from '../crawler/report.js'
import { readArguments } from './arguments.js'
import { corpusFiles } from './corpus.js'
import { Inbox } from './inbox.js'
import { indexFiles } from './index-files.js'
import { mailFiles } from './mailbox.js'
import { openInboxTable } from './schema.js'
import { serve } from './server.js'
import type { Marked } from './snippets.js'

function printError(error: unknown): void {
  console.error(`error: ${printable(explain(error))}`)
}

async function index(inbox: Inbox, files: readonly string[]): Promise<void> {
  const bar = new SingleBar({
    format: 'Indexing: {value} messages',
    linewrap: true,
    clearOnComplete: true,
  })
  const started = performance.now()
  bar.start(Infinity, 0)
  const { added, known, failures } = await indexFiles(inbox, files, (count) =>
    bar.update(count),
  ).finally(() => bar.stop())
  for (const { place, error } of failures) printError(new Error(place, { cause: error }))
  if (failures.length > 0) process.exitCode = 1
  if (added + known === 0) throw new Error('Found no mail to index')
  const seconds = ((performance.now() - started) / 1000).toFixed(1)
  console.error(
    `Indexed the mail of ${printable(inbox.user)} in ${seconds} s: ` +
      `${added} new, ${known} seen before, ${failures.length} failed`,
  )
}

async function printSearch(inbox: Inbox, query: string): Promise<void> {
  const line = (marked: Marked): string =>
    printable(marked.map((part, i) => (i % 2 === 1 ? `[${part}]` : part)).join(''))
  const { hits } = await inbox.search(query)
  if (hits.length === 0) console.log('No message matches.')
  for (const { date, from, subject, body } of hits) {
    console.log(`${date?.toISOString() ?? 'No date'}  ${line(from)}`)
    console.log(`  ${line(subject)}\n  ${line(body)}\n`)
  }
}

async function main(): Promise<void> {
  const { mailboxes, store, user, port, search } = readArguments()
  const files =
    mailboxes.length > 0
      ? (await Promise.all(mailboxes.map(mailFiles))).flat()
      : await corpusFiles()
  await using db = await open(store)
  const inbox = new Inbox(await openInboxTable(db), user)
  await index(inbox, files)
  if (search !== undefined) return await printSearch(inbox, search)

  await using server = await serve(port, printError)
  console.log(`Search it at ${server.linkTo(inbox)}`)
  console.log('Whoever has that link can read this mail, until you press Ctrl-C.')
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
}

await main().catch((error: unknown) => {
  printError(error)
  process.exitCode = 1
})
