import { createReadStream } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join, relative, resolve, sep } from 'node:path'
import { createInterface } from 'node:readline'

/** Mail providers stop at 150 MB or well before. */
const MAX_MESSAGE_BYTES = 200 * 2 ** 20
const UTF8_BOM = /^\xef\xbb\xbf/
const UTF16_BOM = /^(?:\xff\xfe|\xfe\xff)/
/** "From sender Thu Aug 22 12:36:23 2002". Thunderbird may leave out the sender and the date. */
const SEPARATOR = /^From (?:-? *$|.{0,300}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{0,20}\d:\d\d)/
const HEADER = /^[!-9;-~]+[ \t]*:/

export interface RawMessage {
  /** The line of its file at which it starts. */
  readonly line: number
  readonly bytes: Buffer
}

/** A file itself, or the .eml files, mboxes and Maildir messages at any depth of a folder. */
export async function mailFiles(path: string): Promise<string[]> {
  const found = await stat(path).catch((cause: unknown) => {
    throw new Error(`Cannot read ${path}`, { cause })
  })
  if (!found.isDirectory()) return [path]
  const entries = await readdir(path, { recursive: true, withFileTypes: true })
  const files = entries
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) =>
      /\.(?:eml|mbox)$|\/mbox$|\/(?:cur|new)\/[^/]+$/i.test(
        `/${relative(resolve(path, '..'), file).replaceAll(sep, '/')}`,
      ),
    )
  if (files.length === 0) throw new Error(`${path} has no .eml file, .mbox file or Maildir in it`)
  return files.sort()
}

/** The messages of an mbox, one at a time. A file that does not start like one is one message. */
export async function* messagesIn(file: string): AsyncGenerator<RawMessage> {
  // Latin-1 keeps every byte, for the parser to decode by each part's own charset.
  const input = createReadStream(file, 'latin1')
  let isMbox: boolean | undefined
  let lines: string[] = []
  let previous = ''
  let [number, start, size] = [0, 1, 0]
  const message = (): RawMessage => ({
    line: start,
    bytes: Buffer.from(`${lines.join('\n')}\n`, 'latin1'),
  })
  try {
    for await (let line of createInterface({ input, crlfDelay: Infinity })) {
      number++
      if (isMbox === undefined) {
        if (UTF16_BOM.test(line))
          throw new Error('It is UTF-16, which mail never is. Save it as UTF-8')
        line = line.replace(UTF8_BOM, '')
        if (line.trim() === '') continue
        isMbox = line.startsWith('From ') && !HEADER.test(line)
        start = number
        if (isMbox) continue
      }
      // Not every mbox escapes "From " in a body, so a separator counts only if a header follows.
      if (isMbox && SEPARATOR.test(previous) && HEADER.test(line)) {
        lines.pop()
        yield message()
        ;[lines, start, size] = [[], number - 1, 0]
      }
      lines.push(isMbox ? line.replace(/^>(>*From )/, '$1') : line)
      previous = line
      size += line.length + 1
      if (size > MAX_MESSAGE_BYTES) {
        throw new Error(`Stopped at the message of line ${start}, which is over 200 MiB`)
      }
    }
  } finally {
    input.destroy()
  }
  if (isMbox !== undefined) yield message()
}
