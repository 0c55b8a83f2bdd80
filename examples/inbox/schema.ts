import type { CellInput, Database, Table } from 'windrow'
import { FIELDS, type Message, type Text } from './message.js'
import { wordsOf } from './words.js'

/*
 * One row for each user:
 *
 *   word:<word>      a version for each message with the word. Its timestamp is the message's id,
 *                    and its value says where the word stands: "3@17 9@52", as position@offset.
 *   prefix:<prefix>  the same, for the first one, two and three letters of each word
 *   mail:<key>       a message's headers and the start of its body. Keys sort newest first.
 *   body:<key>/<n>   the rest of a long body, in pieces
 *   seen:<key>       the digest of the message that has that id. It outlasts the message.
 *
 * An id is 63 bits: 33 of seconds since 1970, then 30 of the digest. Versions are stored newest
 * first, so the head of a column is the first page of a search.
 */

export const TABLE_NAME = 'inbox'
/** Shorter prefixes fit too many words to merge their columns while the user types. */
export const PREFIX_LETTERS = 3
export const ABOVE_ALL_IDS = 2n ** 63n - 1n
const DIGEST_BITS = 30

export interface Occurrence {
  /** Counts words, and skips one after each field, so that no phrase runs into the next. */
  readonly position: number
  /** In UTF-16 units, from the start of the first field. */
  readonly offset: number
}

const utf8 = new TextDecoder()

export function openInboxTable(db: Database): Promise<Table> {
  // A search reads a little in many places, and each place costs it a block.
  const blocks = { compression: 'lz4', blockSizeBytes: 4096 } as const
  const families = {
    word: { ...blocks, versions: 'all' },
    prefix: { ...blocks, versions: 'all' },
    mail: { ...blocks, versions: 1 },
    body: { ...blocks, versions: 1 },
    seen: { versions: 1 },
  } as const
  return db.createTable(TABLE_NAME, { families }, { ifNotExists: true })
}

export function idOf({ sentAt, digest }: Message): bigint {
  return (
    (BigInt(sentAt) << BigInt(DIGEST_BITS)) | BigInt(digest.readUInt32BE() >>> (32 - DIGEST_BITS))
  )
}

export function dateOf(id: bigint): Date | undefined {
  const seconds = Number(id >> BigInt(DIGEST_BITS))
  return seconds > 0 ? new Date(1000 * seconds) : undefined
}

export function keyOf(id: bigint): string {
  return (ABOVE_ALL_IDS - id).toString(16).padStart(16, '0')
}

export function idOfKey(key: Uint8Array): bigint {
  return ABOVE_ALL_IDS - BigInt(`0x${utf8.decode(key)}`)
}

/** A message's cells in `word` and `prefix`. */
export function postingCells(text: Text, id: bigint): CellInput[] {
  const [words, prefixes] = [new Map<string, string>(), new Map<string, string>()]
  let [position, firstOffset] = [0, 0]
  for (const field of FIELDS) {
    for (const word of wordsOf(text[field])) {
      const occurrence = `${position++}@${firstOffset + word.start}`
      note(words, word.text, occurrence)
      if (word.isCharacter) continue
      let [prefix, letters] = ['', 0]
      for (const letter of word.text) {
        note(prefixes, (prefix += letter), occurrence)
        if (++letters === PREFIX_LETTERS) break
      }
    }
    position++
    firstOffset += text[field].length
  }
  const cellsOf = (family: string, values: Map<string, string>): CellInput[] =>
    Array.from(values, ([qualifier, value]) => ({ family, qualifier, value, timestamp: id }))
  return [...cellsOf('prefix', prefixes), ...cellsOf('word', words)]
}

export function occurrencesIn(value: Uint8Array): Occurrence[] {
  let at = 0
  const nextNumber = (): number => {
    let number = 0
    for (let digit; (digit = value[at++]! - 0x30) >= 0 && digit <= 9;) number = 10 * number + digit
    return number
  }
  const occurrences: Occurrence[] = []
  while (at < value.length) occurrences.push({ position: nextNumber(), offset: nextNumber() })
  return occurrences
}

function note(values: Map<string, string>, key: string, occurrence: string): void {
  const earlier = values.get(key)
  values.set(key, earlier === undefined ? occurrence : `${earlier} ${occurrence}`)
}
