import type { Table } from 'windrow'
import { Postings } from './postings.js'
import type { Phrase } from './query.js'

export interface Match {
  readonly id: bigint
  /** Where the query's first phrase starts in the message, each time. */
  readonly offsets: readonly number[]
}

/** The newest messages below `before` that have every phrase. The terms' cursors leapfrog. */
export async function findMatches(
  table: Table,
  user: string,
  phrases: readonly Phrase[],
  before: bigint,
  limit: number,
): Promise<Match[]> {
  const cursorsByPhrase = phrases.map((terms) =>
    terms.map((term) => new Postings(table, user, term)),
  )
  const cursors = cursorsByPhrase.flat()
  const matches: Match[] = []
  let id = before - 1n
  if (id >= 0n) await Promise.all(cursors.map((cursor) => cursor.read(id)))
  for (let turn = 0, agreeing = 0; matches.length < limit && id >= 0n; turn++) {
    const cursor = cursors[turn % cursors.length]!
    let found: bigint | null | undefined
    while ((found = cursor.seek(id)) === undefined) await cursor.read(id)
    if (found === null) break
    agreeing = found === id ? agreeing + 1 : 1
    id = found
    if (agreeing < cursors.length) continue

    if (cursorsByPhrase.every((terms) => terms.length === 1 || phraseOffsets(terms).length > 0)) {
      matches.push({ id, offsets: phraseOffsets(cursorsByPhrase[0]!).sort((a, b) => a - b) })
    }
    id--
    agreeing = 0
  }
  return matches
}

function phraseOffsets(cursors: readonly Postings[]): number[] {
  let starts = cursors[0]!.occurrences()
  for (let i = 1; i < cursors.length && starts.length > 0; i++) {
    const positions = new Set(cursors[i]!.occurrences().map(({ position }) => position))
    starts = starts.filter(({ position }) => positions.has(position + i))
  }
  return starts.map(({ offset }) => offset)
}
