// Search with no index and none of the demo's code: each text is rewritten with one space around
// each word, and a phrase is looked for as a substring.
import type { Text } from '../../examples/inbox/message.js'

function spaced(text: string) {
  const words = text
    .replace(/(?<=\p{sc=Han})(?=\s*[^\s\p{L}\p{N}][^\p{L}\p{N}]*\p{sc=Han})/gu, ' \0 ')
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー]/gu, ' $& ')
    .replace(/[^\p{L}\p{N}\p{M}\0]+/gu, ' ')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .replaceAll('ς', 'σ')
  return ` ${words.trim()} `
}

export interface Search {
  phrases: string[]
  /** Whether the last word is still being typed. */
  isUnfinished: boolean
}

export function queryOf({ phrases, isUnfinished }: Search) {
  const query = phrases.map((phrase) => (/\s/.test(phrase) ? `"${phrase}"` : phrase)).join(' ')
  return isUnfinished ? query.replace(/"$/, '') : `${query} `
}

export function bruteForce<T extends Text>(messages: T[]) {
  const texts = messages.map(({ subject, from, to, body }) =>
    [subject, from, to, body].map(spaced).join('|'),
  )
  return ({ phrases, isUnfinished }: Search) => {
    const needles = phrases.map(spaced)
    if (isUnfinished) needles.push(needles.pop()!.trimEnd())
    return messages.filter((_, i) => needles.every((needle) => texts[i]!.includes(needle)))
  }
}
