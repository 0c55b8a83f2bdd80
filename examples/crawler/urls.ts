import { isIPv4 } from 'node:net'

const MAX_URL_LENGTH = 2048

/** The page that a link names, without fragment or password. Undefined unless it is a web page. */
export function pageUrl(href: string, base?: string): string | undefined {
  const url = URL.parse(href, base)
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return undefined
  const page = url.origin + url.pathname + url.search
  return page.length <= MAX_URL_LENGTH ? page : undefined
}

/**
 * `https://www.example.com:8443/a?b` becomes `com.example.www:https:8443/a?b`, so that a site's
 * pages sort together, next to its subdomains. The colon ends the host and the slash ends the port,
 * so the key of a site's root is a prefix of that site's keys and of no others.
 */
export function rowKey(url: string): string {
  const { protocol, hostname, port, pathname, search } = new URL(url)
  return `${reverse(hostname)}:${protocol.slice(0, -1)}${port && `:${port}`}${pathname}${search}`
}

/** A key of another form, such as one typed in the shell, comes back as it is. */
export function urlOfRow(key: string): string {
  const [, host, scheme, rest] = /^([^/]+):(https?)([:/].*)$/.exec(key) ?? []
  return host === undefined ? key : `${scheme}://${reverse(host)}${rest}`
}

/** An IP address already starts with its most general part. */
function reverse(host: string): string {
  return isIPv4(host) ? host : host.split('.').reverse().join('.')
}
