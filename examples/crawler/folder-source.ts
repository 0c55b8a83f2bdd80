import { createReadStream } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { unescape } from 'node:querystring'
import { findLinks } from './links.js'
import { readPage, type Source } from './source.js'

const HTML_FILE = /\.(html?|xhtml)$/i
/** What a static web server tries when it is asked for a path. */
const ENDINGS = ['', '/index.html', '/index.htm', '.html']

/**
 * The HTML files in a folder, as if it were served at `root`. Only files that the listing found are
 * ever read, so neither a link in a page nor a symbolic link leads outside.
 */
export async function folderSource(folder: string, root: string): Promise<Source> {
  const paths = await listHtmlFiles(folder)
  if (paths.length === 0) throw new Error(`There is no HTML file in ${folder}`)
  // The URL parser would take these characters for syntax, or drop them.
  const urlOf = (path: string): string =>
    new URL(`./${path.replace(/[%?#\\\s]/g, encodeURIComponent)}`, root).href
  const urlsByPath = new Map(paths.map((path) => [path, urlOf(path)]))
  const pathsByUrl = new Map(paths.map((path) => [urlOf(path), path]))

  /** `docs/`, `docs/index.html` and `docs/index.html?from=home` are one page. */
  function canonical(url: string): string {
    if (pathsByUrl.has(url) || !`${url}/`.startsWith(root)) return url
    const path = unescape(url.slice(root.length).split('?')[0]!)
    const files = ENDINGS.map((ending) => urlsByPath.get(posix.normalize(`./${path}${ending}`)))
    return files.find(Boolean) ?? url
  }

  return {
    roots: [root],
    starts: [...pathsByUrl.keys()],
    follows: (url) => pathsByUrl.has(url),
    async fetch(url) {
      const path = pathsByUrl.get(url)
      if (path === undefined) return { kind: 'none', reason: 'no such file' }
      const contents = await readPage(createReadStream(join(folder, path)))
      return { kind: 'page', contents, ...findLinks(url, contents, undefined, canonical) }
    },
  }
}

async function listHtmlFiles(folder: string, under = ''): Promise<string[]> {
  const found: string[][] = []
  for (const entry of await readdir(join(folder, under), { withFileTypes: true })) {
    const path = under + entry.name
    if (entry.isDirectory()) found.push(await listHtmlFiles(folder, `${path}/`))
    else if (entry.isFile() && HTML_FILE.test(path)) found.push([path])
  }
  return found.flat()
}
