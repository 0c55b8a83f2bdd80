import type { Links } from './links.js'

/** Below Windrow's limit for one cell, which is 10 MiB. */
const MAX_PAGE_BYTES = 8 * 1024 * 1024

export interface Page {
  readonly contents: Buffer
  readonly links: Links
}

export type Fetched =
  | ({ readonly kind: 'page'; readonly linkCount: number } & Page)
  /** There is no HTML page at this URL. */
  | { readonly kind: 'none'; readonly reason: string; readonly next?: string }
  /** Nothing is known about the page at this URL. */
  | { readonly kind: 'skipped'; readonly reason: string; readonly next?: string }

/** Where pages come from: web sites, or a folder. */
export interface Source {
  /** URLs that end in a slash. Every page of this source is under one of them. */
  readonly roots: readonly string[]
  readonly starts: readonly string[]
  /** Whether to visit a URL that a link or a redirect names. */
  follows(url: string): boolean
  /** Rejects if the page cannot be read now. */
  fetch(url: string): Promise<Fetched>
}

/** Stops reading as soon as there is too much. */
export async function readPage(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const parts: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of chunks) {
    bytes += chunk.length
    if (bytes > MAX_PAGE_BYTES) throw new Error(`larger than ${MAX_PAGE_BYTES / 2 ** 20} MiB`)
    parts.push(chunk)
  }
  return Buffer.concat(parts)
}
