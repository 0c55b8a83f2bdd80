import { type CellInput, filters, type Table } from 'windrow'
import { findMatches, type Match } from './matches.js'
import type { Message, Text } from './message.js'
import { parseQuery } from './query.js'
import {
  ABOVE_ALL_IDS,
  dateOf,
  idOf,
  idOfKey,
  keyOf,
  mailCell,
  mailColumn,
  postingCells,
  textIn,
} from './schema.js'
import { highlight, type Marked, snippet } from './snippets.js'

const PAGE_SIZE = 20
const COMPLETIONS = 8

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
  readonly refused: Map<Message, unknown>
}

const utf8 = new TextDecoder()

/** One user's mail. All that it reads and writes is in that user's row. */
export class Inbox {
  constructor(
    private readonly table: Table,
    readonly user: string,
  ) {}

  /**
   * Indexes the messages that were never here before. That is one write to one row, so wherever a
   * run is cut off, each message is wholly in the index or not at all.
   */
  async add(messages: readonly Message[]): Promise<Added> {
    const digests = await this.digestsAt(messages.map(idOf))
    const cells: CellInput[][] = []
    const refused = new Map<Message, unknown>()
    for (const message of messages) {
      const digest = message.digest.toString('hex')
      let id = idOf(message)
      // Two messages of one second may share 30 bits of digest. The later takes the next free id.
      while (digests.has(id) && digests.get(id) !== digest) {
        for (const [taken, other] of await this.digestsAt([++id])) digests.set(taken, other)
      }
      if (digests.has(id)) continue
      try {
        const seen = { family: 'seen', qualifier: keyOf(id), value: digest }
        cells.push([seen, mailCell(message, id), ...postingCells(message, id)])
        digests.set(id, digest)
      } catch (error) {
        refused.set(message, error)
      }
    }
    if (cells.length > 0) await this.table.put(this.user, ([] as CellInput[]).concat(...cells))
    return { added: cells.length, known: messages.length - cells.length - refused.size, refused }
  }

  /** Removes a message and its version of each of its words, all at once. False if it is not here. */
  async delete(id: bigint): Promise<boolean> {
    const text = (await this.textsOf([id])).get(id)
    if (!text) return false
    const columns = postingCells(text, id).map(({ family, qualifier }) => ({ family, qualifier }))
    await this.table.mutate(this.user, [
      { delete: { columns: [mailColumn(id)] } },
      ...(columns.length > 0 ? [{ delete: { columns, version: id } }] : []),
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
    const shown = matches.slice(0, size)
    const texts = await this.textsOf(shown.map(({ id }) => id))
    const hits = shown.flatMap(({ id, offsets }) => {
      // It may have been deleted since it was found.
      const text = texts.get(id)
      if (!text) return []
      const [subject, from] = [highlight(text.subject, phrases), highlight(text.from, phrases)]
      return { id, date: dateOf(id), subject, from, body: snippet(text, offsets, phrases) }
    })
    return { hits, next: matches.length > size ? shown.at(-1)!.id : undefined }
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
    const text = (await this.textsOf([id])).get(id)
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

  private textsOf(ids: readonly bigint[]): Promise<Map<bigint, Text>> {
    return this.valuesAt('mail', ids, textIn)
  }

  private digestsAt(ids: readonly bigint[]): Promise<Map<bigint, string>> {
    return this.valuesAt('seen', ids, (value) => utf8.decode(value))
  }

  private async valuesAt<T>(
    family: string,
    ids: readonly bigint[],
    decode: (value: Uint8Array) => T,
  ): Promise<Map<bigint, T>> {
    if (ids.length === 0) return new Map()
    const columns = ids.map((id) => ({ family, qualifier: keyOf(id) }))
    const cells = (await this.table.get(this.user, { columns }))?.cells ?? []
    return new Map(cells.map(({ qualifier, value }) => [idOfKey(qualifier), decode(value)]))
  }
}
