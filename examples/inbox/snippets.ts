import { FIELDS, type Text } from './message.js'
import { fits, type Phrase } from './query.js'
import { wordsOf } from './words.js'

const CHARACTERS_BEFORE = 50
const CHARACTERS_AFTER = 130

/** Plain and highlighted stretches of a text, by turns. The first is plain, and may be empty. */
export type Marked = string[]

export function highlight(text: string, phrases: readonly Phrase[]): Marked {
  const words = phrases.length > 0 ? wordsOf(text) : []
  const marked: Marked = []
  let done = 0
  for (const [i, first] of words.entries()) {
    let end = 0
    for (const terms of phrases) {
      const isHere = terms.every((term, step) => {
        const word = words[i + step]
        return word !== undefined && fits(term, word.text)
      })
      if (isHere) end = Math.max(end, words[i + terms.length - 1]!.end)
    }
    if (end <= done) continue
    if (first.start < done) marked[marked.length - 1] += text.slice(done, end)
    else marked.push(text.slice(done, first.start), text.slice(first.start, end))
    done = end
  }
  marked.push(text.slice(done))
  return marked
}

/** The body around the first of `offsets` that lies in it. Only that much is cut into words. */
export function snippet(
  text: Text,
  offsets: readonly number[],
  phrases: readonly Phrase[],
): Marked {
  const { body } = text
  const bodyOffset = FIELDS.reduce((sum, field) => sum + text[field].length, -body.length)
  const at = (offsets.find((offset) => offset >= bodyOffset) ?? bodyOffset) - bodyOffset
  let start = Math.max(0, at - CHARACTERS_BEFORE)
  let end = at + CHARACTERS_AFTER + 12 * ((phrases[0]?.length ?? 1) - 1)
  // Half a word would look like another word.
  if (start > 0) start += body.slice(start, at).search(/[\s\p{P}\p{sc=Han}]|$/u)
  end += body.slice(end, end + 128).search(/[\s\p{P}\p{sc=Han}]|$/u)
  const excerpt = body.slice(start, end).replace(/\s+/g, ' ').trim().toWellFormed()
  return highlight(`${start > 0 ? '… ' : ''}${excerpt}${end < body.length ? ' …' : ''}`, phrases)
}
