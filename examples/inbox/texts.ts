import type { CellInput, ColumnName, Table } from 'windrow'
import type { Text } from './message.js'
import { keyOf } from './schema.js'

/*
 * A body is stored in pieces, so that a snippet of a long message costs what one of a short message
 * does. The first piece is in `mail` with the headers, and is all that most messages have. Values
 * are JSON, which keeps a character whole even if it is cut in two.
 */
const PIECE_LENGTH = 2048

/** The headers, and the first piece of the body. */
export interface Head extends Text {
  readonly bodyLength: number
}

/** A stretch of a message's body. It may reach past the end. */
export interface Stretch {
  readonly id: bigint
  readonly head: Head
  readonly start: number
  readonly end: number
}

const utf8 = new TextDecoder()

/** A message's cells in `mail` and `body`. */
export function textCells({ subject, from, to, body }: Text, id: bigint): CellInput[] {
  const piece = (n: number): string => body.slice(n * PIECE_LENGTH, (n + 1) * PIECE_LENGTH)
  const head: Head = { subject, from, to, body: piece(0), bodyLength: body.length }
  const cells = [{ family: 'mail', qualifier: keyOf(id), value: JSON.stringify(head) }]
  for (let n = 1; n * PIECE_LENGTH < body.length; n++) {
    cells.push({ family: 'body', qualifier: pieceKey(id, n), value: JSON.stringify(piece(n)) })
  }
  return cells
}

/** Reads the stored text of one user's messages. What has been deleted comes back undefined. */
export class Texts {
  constructor(
    private readonly table: Table,
    private readonly user: string,
  ) {}

  async heads(ids: readonly bigint[]): Promise<(Head | undefined)[]> {
    const keys = ids.map(keyOf)
    const heads = await this.get<Head>('mail', keys)
    return keys.map((key) => heads.get(key))
  }

  async stretches(wanted: readonly Stretch[]): Promise<(string | undefined)[]> {
    const keys = wanted.map(({ id, head, start, end }) => {
      const first = Math.max(1, Math.floor(start / PIECE_LENGTH))
      const length = Math.ceil(Math.min(end, head.bodyLength) / PIECE_LENGTH) - first
      return Array.from({ length }, (_, i) => pieceKey(id, first + i))
    })
    const stored = await this.get<string>('body', keys.flat())
    return wanted.map(({ head, start, end }, i) => {
      const pieces = keys[i]!.map((key) => stored.get(key))
      if (pieces.includes(undefined)) return undefined
      const skipped = start % PIECE_LENGTH
      const text = (start < PIECE_LENGTH ? head.body : '') + pieces.join('')
      return text.slice(skipped, skipped + end - start)
    })
  }

  async whole(id: bigint): Promise<Text | undefined> {
    const [head] = await this.heads([id])
    if (!head) return undefined
    const [body] = await this.stretches([{ id, head, start: 0, end: head.bodyLength }])
    return body === undefined ? undefined : { ...head, body }
  }

  private async get<T>(family: string, keys: readonly string[]): Promise<Map<string, T>> {
    if (keys.length === 0) return new Map()
    const columns = keys.map((qualifier): ColumnName => ({ family, qualifier }))
    const cells = (await this.table.get(this.user, { columns }))?.cells ?? []
    return new Map(
      cells.map(({ qualifier, value }) => [
        utf8.decode(qualifier),
        JSON.parse(utf8.decode(value)) as T,
      ]),
    )
  }
}

function pieceKey(id: bigint, n: number): string {
  return `${keyOf(id)}/${n}`
}
