/** One word of a text. */
export interface Word {
  /** Without case or accents. */
  readonly text: string
  readonly start: number
  readonly end: number
  /** A character of a script that has no spaces, such as Chinese. Each counts as a word. */
  readonly isCharacter: boolean
}

const UNSPACED = String.raw`[ーｰ\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`
const CHARACTER = String.raw`${UNSPACED}[\p{M}ﾞﾟ]{0,8}`
const LETTERS = String.raw`(?:(?!${UNSPACED})[\p{L}\p{N}\p{M}]){1,128}`
/** Most words, which are quicker to find and to fold than `LETTERS`. */
const ASCII = String.raw`[a-zA-Z\d]{1,128}(?![a-zA-Z\d]|[^\0-\x7f])`
const WORD = new RegExp(String.raw`(${ASCII})|(?=[\p{L}\p{N}])(?:(${CHARACTER})|${LETTERS})`, 'gu')

function fold(word: string): string {
  // By way of capitals, so that ß meets ss. A word's last σ is written ς, but a prefix's is not.
  const lower = word.normalize('NFKD').toLowerCase().toUpperCase().toLowerCase()
  return lower
    .replace(/[\u0300-\u036f\p{Variation_Selector}]/gu, '')
    .replaceAll('ς', 'σ')
    .normalize('NFC')
}

/** A quick test, which is false only if no word of the text starts with `prefix`. */
export function mayHave(text: string, prefix: string): boolean {
  return /[^ -~]/.test(text) || text.toLowerCase().includes(prefix)
}

/** Mail, queries and snippets are all cut into words here. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = []
  for (let match; (match = WORD.exec(text));) {
    const { 0: found, 1: ascii, 2: character, index: start } = match
    const isCharacter = character !== undefined
    const last = words.at(-1)
    // Characters run on over the end of a line. Punctuation between them is a word: 中。文 is not 中文.
    if (isCharacter && last?.isCharacter && text.slice(last.end, start).trim() !== '') {
      words.push({ text: '。', start: last.end, end: start, isCharacter })
    }
    const end = start + found.length
    words.push({ text: ascii?.toLowerCase() ?? fold(found), start, end, isCharacter })
  }
  return words
}
