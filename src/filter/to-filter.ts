import { LRUCache } from 'lru-cache'
import { checkBytes } from '../model/check.js'
import { Checker } from './checker.js'
import { parseFilter } from './language.js'
import type { Filter } from './tree.js'

const MAX_REMEMBERED_LENGTH = 1024

/** Programs send the same few filters again and again. */
const parsedByText = new LRUCache<string, Filter>({
  max: 256,
  memoMethod: (text) => parseFilter(checkBytes('A filter', text)),
})

/**
 * Parses the filter language, or checks and copies a tree. The result shares nothing with the
 * input, but may be shared with other calls: it must not be changed.
 */
export function toFilter(input: string | Uint8Array | Filter): Filter {
  if (input instanceof Uint8Array) return parseFilter(input)
  if (typeof input !== 'string') return new Checker().filter(input)
  if (input.length <= MAX_REMEMBERED_LENGTH) return parsedByText.memo(input)
  return parseFilter(checkBytes('A filter', input))
}
