import { type CellInput, type ColumnName, filters, type Table } from 'windrow'
import { findMatches, type Match } from './matches.js'
import { FIELDS, type Message } from './message.js'
import { parseQuery, type Phrase } from './query.js'
import { ABOVE_ALL_IDS, dateOf, idOf, idOfKey, keyOf, postingCells } from './schema.js'
import { highlight, type Marked, snippet, snippetBounds } from './snippets.js'
import { textCells, Texts } from './texts.js'

const PAGE_SIZE = 20
const COMPLETIONS = 8
const MAX_TEXT_LENGTH = 10_000_000
const MAX_VALUE_LENGTH = 10_000_000

/** A message as it is shown: in a list with a snippet of its body, or by itself with all of it. */
export interface Shown {
  readonly id: bigint
  readonly date: Date | undefined
  readonly subject: Marked
  readonly from: Marked
  readonly body: Marked
}

export interface Page {
  readonly hits: Shown[]
  /** The `before` of the next page, if there is one. */
  readonly next: bigint | undefined
}

export interface Added {
  readonly added: number
  readonly known: number
  readonly tooLong: Message[]
}

const utf8 = new TextDecoder()

/** One user's mail. All that it reads and writes is in that user's row. */
export class Inbox {
  private readonly texts: Texts

  constructor(
    private readonly table: Table,
    readonly user: string,
  ) {
    this.texts = new Texts(table, user)
  }

  /**
   * Indexes the messages that were never here before. That is one write to one row, so wherever a
   * run is cut off, each message is wholly in the index or not at all.
   */
  async add(messages: readonly Message[]): Promise<Added> {
    const digests = await this.digestsAt(messages.map(idOf))
    const cells: CellInput[][] = []
    const tooLong: Message[] = []
    for (const message of messages) {
      const digest = message.digest.toString('hex')
      let id = idOf(message)
      // Two messages of one second may share 30 bits of digest. The later takes the next free id.
      while (digests.has(id) && digests.get(id) !== digest) {
        for (const [taken, other] of await this.digestsAt([++id])) digests.set(taken, other)
      }
      if (digests.has(id)) continue
      const own = cellsOf(message, id)
      if (own) {
        cells.push([{ family: 'seen', qualifier: keyOf(id), value: digest }, ...own])
        digests.set(id, digest)
      } else tooLong.push(message)
    }
    if (cells.length > 0) await this.table.put(this.user, ([] as CellInput[]).concat(...cells))
    return { added: cells.length, known: messages.length - cells.length - tooLong.length, tooLong }
  }

  /** Removes a message and its version of each of its words, all at once. False if it is not here. */
  async delete(id: bigint): Promise<boolean> {
    const text = await this.texts.whole(id)
    if (!text) return false
    const columnsOf = (cells: CellInput[]): ColumnName[] =>
      cells.map(({ family, qualifier }) => ({ family, qualifier }))
    const words = columnsOf(postingCells(text, id))
    await this.table.mutate(this.user, [
      { delete: { columns: columnsOf(textCells(text, id)) } },
      ...(words.length > 0 ? [{ delete: { columns: words, version: id } }] : []),
    ])
    return true
  }

  /** A page of the messages that match, newest first. An empty query matches all. */
  async search(query: string, before = ABOVE_ALL_IDS, size = PAGE_SIZE): Promise<Page> {
    const phrases = parseQuery(query)
    let matches: Match[] = []
    if (phrases.length > 0) {
      matches = await findMatches(this.table, this.user, phrases, before, size + 1)
    } else if (query.trim() === '') {
      matches = await this.newest(before, size + 1)
    }
    const hits = await this.hitsOf(matches.slice(0, size), phrases)
    return { hits, next: matches.length > size ? matches[size - 1]!.id : undefined }
  }

  /** The first of the user's words that start with the query's unfinished word. */
  async complete(query: string, limit = COMPLETIONS): Promise<string[]> {
    const last = parseQuery(query).at(-1)?.at(-1)
    if (!last?.isPrefix) return []
    const row = await this.table.get(this.user, {
      columns: ['word'],
      filter: filters.and(
        filters.columnPrefix(last.text),
        filters.columnPagination(limit),
        filters.keyOnly(),
      ),
    })
    return row?.cells.map(({ qualifier }) => utf8.decode(qualifier)) ?? []
  }

  /** A whole message, with the query's words highlighted. */
  async read(id: bigint, query = ''): Promise<(Shown & { to: Marked }) | undefined> {
    const phrases = parseQuery(query)
    const text = await this.texts.whole(id)
    return (
      text && {
        id,
        date: dateOf(id),
        subject: highlight(text.subject, phrases),
        from: highlight(text.from, phrases),
        to: highlight(text.to, phrases),
        body: highlight(text.body, phrases),
      }
    )
  }

  private async newest(before: bigint, limit: number): Promise<Match[]> {
    const row = await this.table.get(this.user, {
      columns: ['mail'],
      filter: filters.and(filters.columnPagination(limit, keyOf(before - 1n)), filters.keyOnly()),
    })
    return row?.cells.map(({ qualifier }) => ({ id: idOfKey(qualifier), offsets: [] })) ?? []
  }

  /** Leaves out a message that was deleted after it was found. */
  private async hitsOf(matches: readonly Match[], phrases: readonly Phrase[]): Promise<Shown[]> {
    const heads = await this.texts.heads(matches.map(({ id }) => id))
    const wanted = matches.flatMap(({ id, offsets }, i) => {
      const head = heads[i]
      return head ? { id, head, ...snippetBounds(head, offsets, phrases) } : []
    })
    const stretches = await this.texts.stretches(wanted)
    return wanted.flatMap(({ id, head, start, end }, i) => {
      const stretch = stretches[i]
      if (stretch === undefined) return []
      return {
        id,
        date: dateOf(id),
        subject: highlight(head.subject, phrases),
        from: highlight(head.from, phrases),
        body: snippet(stretch, { before: start > 0, after: end < head.bodyLength }, phrases),
      }
    })
  }

  private async digestsAt(ids: readonly bigint[]): Promise<Map<bigint, string>> {
    if (ids.length === 0) return new Map()
    const columns = ids.map((id) => ({ family: 'seen', qualifier: keyOf(id) }))
    const cells = (await this.table.get(this.user, { columns }))?.cells ?? []
    return new Map(cells.map(({ qualifier, value }) => [idOfKey(qualifier), utf8.decode(value)]))
  }
}

/** Undefined if the message is too long: the store would refuse its whole batch. */
function cellsOf(message: Message, id: bigint): CellInput[] | undefined {
  const length = FIELDS.reduce((sum, field) => sum + message[field].length, 0)
  if (length > MAX_TEXT_LENGTH) return undefined
  const cells = [...textCells(message, id), ...postingCells(message, id)]
  return cells.every(({ value }) => value.length <= MAX_VALUE_LENGTH) ? cells : undefined
}
