import pLimit from 'p-limit'
import type { Table } from 'windrow'
import type { Fetched, Source } from './source.js'
import { type Change, markGone, pagesUnder, storePage } from './web-table.js'

const PAGES_AT_ONCE = 8

export interface CrawlOptions {
  /** The most URLs to visit. */
  readonly maxPages: number
  readonly onProgress?: (visited: number, found: number) => void
}

export interface Summary {
  readonly pages: Record<Change, number>
  links: number
  /** All the links from one page to another share one anchor. */
  anchors: number
  /** Why a URL gave no page, by URL. */
  readonly passedOver: Map<string, string>
  /** Why a URL could not be read, by URL. What was stored for it stays. */
  readonly failures: Map<string, unknown>
  reachedLimit: boolean
}

/** Visits a source breadth first, and brings the table up to date with it. */
export async function crawl(table: Table, source: Source, options: CrawlOptions): Promise<Summary> {
  const summary: Summary = {
    pages: { new: 0, changed: 0, unchanged: 0, gone: 0 },
    links: 0,
    anchors: 0,
    passedOver: new Map(),
    failures: new Map(),
    reachedLimit: false,
  }
  const found = new Set<string>()
  const queue: string[] = []
  let visited = 0

  function enqueue(url: string): void {
    if (found.has(url)) return
    if (found.size < options.maxPages) {
      found.add(url)
      queue.push(url)
    } else summary.reachedLimit = true
  }

  async function record(url: string, fetched: Fetched): Promise<void> {
    if (fetched.kind === 'page') {
      const change = await storePage(table, url, fetched)
      summary.pages[change]++
      summary.links += fetched.linkCount
      summary.anchors += fetched.links.size
      for (const target of fetched.links.keys()) if (source.follows(target)) enqueue(target)
      return
    }
    if (fetched.kind === 'none' && (await markGone(table, url))) summary.pages.gone++
    else summary.passedOver.set(url, fetched.reason)
    if (fetched.next && source.follows(fetched.next)) enqueue(fetched.next)
  }

  /** A page that fails is noted, but an error from the store ends the crawl. */
  async function visit(url: string): Promise<void> {
    await source.fetch(url).then(
      (fetched) => record(url, fetched),
      (error: unknown) => summary.failures.set(url, error),
    )
    options.onProgress?.(++visited, found.size)
  }

  source.starts.forEach(enqueue)
  // The pages of earlier crawls may be gone, and then nothing links to them any more.
  for (const root of source.roots) for await (const url of pagesUnder(table, root)) enqueue(url)

  const limit = pLimit(PAGES_AT_ONCE)
  try {
    while (queue.length > 0) await Promise.all(queue.splice(0).map((url) => limit(visit, url)))
  } finally {
    limit.clearQueue()
  }
  return summary
}
