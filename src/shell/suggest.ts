import { distance } from 'fastest-levenshtein'

const MAX_NAME_LENGTH = 300

function sortedLetters(name: string): string {
  return name.split('').sort().join('')
}

/** The known name that `name` is most likely a slip for. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  if (name.length > MAX_NAME_LENGTH) return undefined
  const typed = name.toLowerCase()
  let best: string | undefined
  let fewest = Math.min(3, Math.floor(name.length / 3)) + 1
  for (const candidate of known) {
    const other = candidate.toLowerCase()
    const edits = distance(typed, other)
    const isSwap = edits === 2 && sortedLetters(typed) === sortedLetters(other)
    const slips = isSwap ? 1 : edits
    if (slips < fewest && candidate !== name) [best, fewest] = [candidate, slips]
  }
  return best
}

/** A sentence to add to a message, or nothing. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const match = nearest(name, known)
  return match === undefined ? '' : ` Did you mean ${match}?`
}
