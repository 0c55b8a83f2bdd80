import { setTimeout as sleep } from 'node:timers/promises'
import { MIMEType } from 'node:util'
import robotsModule from 'robots-parser'
import { findLinks } from './links.js'
import { type Fetched, readPage, type Source } from './source.js'
import { pageUrl } from './urls.js'

// The package exports the function itself, but its types say that it is under `default`.
const robotsParser = robotsModule as unknown as typeof robotsModule.default

const USER_AGENT = 'windrow-crawler'
const HTML_TYPES = new Set(['text/html', 'application/xhtml+xml'])
const PERMANENT_REDIRECTS = new Set([301, 308])
const REDIRECTS = new Set([...PERMANENT_REDIRECTS, 302, 303, 307])
const MAX_ROBOTS_REDIRECTS = 5
const MAX_CRAWL_DELAY_SECONDS = 60

interface Site {
  readonly robots: ReturnType<typeof robotsParser>
  /** Resolves when the latest request to wait for the site's Crawl-delay may go. */
  lastTurn: Promise<void>
}

/** The sites of the start URLs. A site is a scheme, a host and a port. */
export class WebSource implements Source {
  readonly roots: readonly string[]
  readonly starts: readonly string[]
  readonly #timeoutMs: number
  readonly #sites = new Map<string, Promise<Site>>()

  constructor(starts: readonly string[], timeoutMs: number) {
    this.roots = [...new Set(starts.map((url) => new URL('/', url).href))]
    this.starts = starts
    this.#timeoutMs = timeoutMs
  }

  follows(url: string): boolean {
    return this.roots.some((root) => url.startsWith(root))
  }

  async fetch(url: string): Promise<Fetched> {
    const site = await this.#site(new URL('/robots.txt', url).href)
    if (!site.robots.isAllowed(url, USER_AGENT)) {
      return { kind: 'skipped', reason: 'forbidden by robots.txt' }
    }
    await waitForTurn(site)

    const response = await this.#get(url)
    const { status, headers, body } = response
    const type = status === 200 ? contentType(headers) : undefined
    if (body && type && HTML_TYPES.has(type.essence)) {
      const contents = await readPage(body)
      const charset = type.params.get('charset') ?? undefined
      return { kind: 'page', contents, ...findLinks(url, contents, charset) }
    }
    await body?.cancel()
    if (type) return { kind: 'none', reason: `${type.essence} is not HTML` }
    if (status === 404 || status === 410) return { kind: 'none', reason: `HTTP ${status}` }

    const next = redirectOf(response)
    if (!next) throw new Error(`HTTP ${status}`)
    const reason = `redirects to ${next}${this.follows(next) ? '' : ', on a site that was not given'}`
    return { kind: PERMANENT_REDIRECTS.has(status) ? 'none' : 'skipped', reason, next }
  }

  #site(robotsUrl: string): Promise<Site> {
    let site = this.#sites.get(robotsUrl)
    if (!site) {
      site = this.#robotsText(robotsUrl).then(
        (text) => ({ robots: robotsParser(robotsUrl, text), lastTurn: Promise.resolve() }),
        (cause: unknown) => Promise.reject(new Error('cannot read robots.txt', { cause })),
      )
      this.#sites.set(robotsUrl, site)
    }
    return site
  }

  /** As in RFC 9309, a missing robots.txt allows everything, and an unreachable one nothing. */
  async #robotsText(url: string, redirects = 0): Promise<string> {
    const response = await this.#get(url)
    const { ok, status, body } = response
    if (ok) return body ? new TextDecoder().decode(await readPage(body)) : ''
    await body?.cancel()
    if (status >= 400 && status < 500 && status !== 429) return ''
    const next = redirectOf(response)
    if (!next) throw new Error(`HTTP ${status}`)
    if (!this.follows(next)) throw new Error(`redirects to ${next}, on a site that was not given`)
    if (redirects === MAX_ROBOTS_REDIRECTS) throw new Error('too many redirects')
    return this.#robotsText(next, redirects + 1)
  }

  /** A redirect is never followed here: it may lead to another site, or to a forbidden page. */
  #get(url: string): Promise<Response> {
    return fetch(url, {
      headers: { 'user-agent': USER_AGENT },
      redirect: 'manual',
      signal: AbortSignal.timeout(this.#timeoutMs),
    })
  }
}

function contentType(headers: Headers): MIMEType {
  const type = headers.get('content-type')
  if (!type) throw new Error('the response has no Content-Type')
  return new MIMEType(type)
}

function redirectOf({ status, headers, url }: Response): string | undefined {
  const location = headers.get('location')
  if (!REDIRECTS.has(status) || location === null) return undefined
  // A header comes as one character for each byte, and servers write paths in UTF-8.
  return pageUrl(Buffer.from(location, 'latin1').toString(), url)
}

async function waitForTurn(site: Site): Promise<void> {
  const seconds = site.robots.getCrawlDelay(USER_AGENT) ?? 0
  if (seconds > MAX_CRAWL_DELAY_SECONDS) {
    throw new Error(`robots.txt asks for a Crawl-delay of over ${MAX_CRAWL_DELAY_SECONDS} s`)
  }
  if (seconds > 0) await (site.lastTurn = site.lastTurn.then(() => sleep(seconds * 1000)))
}
