import { wordsOf } from './words.js'

const MAX_TERMS = 100

export interface Term {
  readonly text: string
  readonly isPrefix: boolean
}

/** One word, or several that must stand in a row. */
export type Phrase = readonly Term[]

export class QueryError extends Error {}

/**
 * The phrases that a message must all have. A phrase is what stands in quotes or has no spaces, as
 * `e-mail` and `数据库` have none. A word that ends the query may be unfinished, so it is a prefix.
 */
export function parseQuery(query: string): Phrase[] {
  const phrases = [...query.matchAll(/["“”„][^"“”„]*["“”„]?|[^\s"“”„]+/g)]
    .map(({ 0: part, index }) =>
      wordsOf(part).map(({ text, end, isCharacter }) => ({
        text,
        isPrefix: index + end === query.length && !isCharacter,
      })),
    )
    .filter((phrase) => phrase.length > 0)
  if (phrases.flat().length > MAX_TERMS) {
    throw new QueryError(`A search may have at most ${MAX_TERMS} words`)
  }
  return phrases
}

export function fits(term: Term, word: string): boolean {
  return term.isPrefix ? word.startsWith(term.text) : word === term.text
}
