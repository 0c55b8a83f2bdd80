import { decodeBuffer } from 'encoding-sniffer'
import { Parser } from 'htmlparser2'
import { pageUrl } from './urls.js'

const MAX_LINKED_PAGES = 50_000
const MAX_TEXT_LENGTH = 1000
/** The parser spends time in proportion to the depth on every tag. */
const MAX_DEPTH = 5000
const NOT_TEXT = new Set(['script', 'style'])

/** The link text, by the URL that is linked to. */
export type Links = Map<string, string>

interface Anchor {
  readonly href: string
  text: string
}

/**
 * A page's links to other pages. Of several links to one page, `links` has the first with a text,
 * and `linkCount` counts them all. `canonical` picks one URL for a page that has several.
 */
export function findLinks(
  url: string,
  contents: Buffer,
  charset?: string,
  canonical: (url: string) => string = (same) => same,
): { links: Links; linkCount: number } {
  const { baseHref, anchors } = parse(
    decodeBuffer(contents, { transportLayerEncodingLabel: charset, defaultEncoding: 'utf-8' }),
  )
  const base = URL.parse(baseHref ?? '', url)?.href ?? url
  const links: Links = new Map()
  let linkCount = 0
  for (const { href, text } of anchors) {
    const linked = pageUrl(href, base)
    const target = linked && canonical(linked)
    if (!target || target === url) continue
    linkCount++
    if (links.get(target)) continue
    links.set(target, text.replace(/\s+/g, ' ').trim().slice(0, MAX_TEXT_LENGTH).toWellFormed())
    if (links.size > MAX_LINKED_PAGES) throw new Error(`links to over ${MAX_LINKED_PAGES} pages`)
  }
  return { links, linkCount }
}

function parse(html: string): { baseHref: string | undefined; anchors: Anchor[] } {
  const anchors: Anchor[] = []
  const openTags: string[] = []
  let baseHref: string | undefined
  let current: Anchor | undefined
  new Parser({
    onopentag(name, { href, alt = '' }) {
      if (openTags.push(name) > MAX_DEPTH) throw new Error(`nests tags over ${MAX_DEPTH} deep`)
      if (name === 'base') baseHref ??= href
      else if (name === 'area' && href !== undefined) anchors.push({ href, text: alt })
      else if (name === 'a' && href !== undefined) anchors.push((current = { href, text: '' }))
      else if (current && (name === 'img' || name === 'br')) current.text += ` ${alt} `
    },
    ontext(text) {
      if (current && !NOT_TEXT.has(openTags.at(-1)!)) current.text += text
    },
    onclosetag(name) {
      openTags.pop()
      if (name === 'a') current = undefined
    },
  }).end(html)
  return { baseHref, anchors }
}
