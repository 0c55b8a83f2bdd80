import type { Inbox } from './inbox.js'
import { messagesIn } from './mailbox.js'
import { type Message, parseMessage } from './message.js'

/** A batch is one write, and so one sync. */
const BATCH_MESSAGES = 50
const BATCH_CHARACTERS = 500_000

export interface Summary {
  added: number
  /** Indexed before, and perhaps deleted since. */
  known: number
  readonly failures: { readonly place: string; readonly error: unknown }[]
}

/** A message that cannot be read is noted, and the rest go on. An error of the store ends the run. */
export async function indexFiles(
  inbox: Inbox,
  files: readonly string[],
  onProgress: (messages: number) => void = () => {},
): Promise<Summary> {
  const summary: Summary = { added: 0, known: 0, failures: [] }
  const places = new Map<Message, string>()
  let characters = 0
  const write = async (): Promise<void> => {
    const { added, known, tooLong } = await inbox.add([...places.keys()])
    summary.added += added
    summary.known += known
    for (const message of tooLong) {
      const error = new Error('Too long: its text, or the offsets of one word, take over 10 MB')
      summary.failures.push({ place: places.get(message)!, error })
    }
    places.clear()
    characters = 0
    onProgress(summary.added + summary.known)
  }
  for await (const [message, place] of parseFiles(files, summary.failures)) {
    places.set(message, place)
    characters += message.body.length
    if (places.size === BATCH_MESSAGES || characters > BATCH_CHARACTERS) await write()
  }
  await write()
  return summary
}

export async function* parseFiles(
  files: readonly string[],
  failures: Summary['failures'],
): AsyncGenerator<[message: Message, place: string]> {
  for (const file of files) {
    try {
      for await (const { line, bytes } of messagesIn(file)) {
        const place = `${file}:${line}`
        const message = await parseMessage(bytes).catch((error: unknown) => {
          failures.push({ place, error })
        })
        if (message) yield [message, place]
      }
    } catch (error) {
      failures.push({ place: file, error })
    }
  }
}
