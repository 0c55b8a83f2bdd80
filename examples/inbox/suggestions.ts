import type { Shown } from './inbox.js'
import { wordsOf } from './words.js'

const MAX_SUGGESTIONS = 8

/**
 * The query, with its unfinished word finished in several ways. The index completes in alphabetical
 * order, so the words that the newest matches show most often are put before those.
 */
export function suggestions(
  query: string,
  hits: readonly Shown[],
  completions: string[],
): string[] {
  const typed = wordsOf(query).at(-1)
  if (!typed || completions.length === 0) return []
  const counts = new Map<string, number>()
  const highlighted = hits.flatMap(({ subject, from, body }) =>
    [subject, from, body].flatMap((marked) => marked.filter((_, i) => i % 2 === 1)),
  )
  for (const { text } of wordsOf(highlighted.join(' '))) {
    if (text.startsWith(typed.text)) counts.set(text, (counts.get(text) ?? 0) + 1)
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word)
  return [...new Set([...commonest, ...completions])]
    .slice(0, MAX_SUGGESTIONS)
    .map((word) => query.slice(0, typed.start) + word)
}
