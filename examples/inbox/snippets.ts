import { FIELDS, type Text } from './message.js'
import { fits, type Phrase } from './query.js'
import { mayHave, wordsOf } from './words.js'

const CHARACTERS_BEFORE = 50
const CHARACTERS_AFTER = 130
const WORD_END = /[\s\p{P}\p{sc=Han}]|$/u

/** Plain and highlighted stretches of a text, by turns. The first is plain, and may be empty. */
export type Marked = string[]

export function highlight(text: string, phrases: readonly Phrase[]): Marked {
  if (!phrases.some(([first]) => mayHave(text, first!.text))) return [text]
  const words = wordsOf(text)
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

/** Where in a body its snippet is: around the first of `offsets` that lies in it. */
export function snippetBounds(
  text: Text,
  offsets: readonly number[],
  phrases: readonly Phrase[],
): { start: number; end: number } {
  const bodyOffset = FIELDS.reduce((sum, field) => sum + text[field].length, -text.body.length)
  const at = (offsets.find((offset) => offset >= bodyOffset) ?? bodyOffset) - bodyOffset
  const phraseLength = (phrases[0] ?? []).reduce((sum, term) => sum + term.text.length + 1, 0)
  return { start: Math.max(0, at - CHARACTERS_BEFORE), end: at + phraseLength + CHARACTERS_AFTER }
}

/** Half a word would look like another word, so an end that was cut loses its last. */
export function snippet(
  stretch: string,
  isCut: { readonly before: boolean; readonly after: boolean },
  phrases: readonly Phrase[],
): Marked {
  const start = isCut.before ? stretch.slice(0, CHARACTERS_BEFORE).search(WORD_END) : 0
  const tail = isCut.after ? Array.from(stretch.slice(-CHARACTERS_BEFORE)).reverse().join('') : ''
  const excerpt = stretch.slice(start, stretch.length - tail.search(WORD_END))
  const marked = highlight(excerpt.replace(/\s+/g, ' ').trim(), phrases)
  if (isCut.before) marked[0] = `… ${marked[0]}`
  if (isCut.after) marked[marked.length - 1] += ' …'
  return marked
}
