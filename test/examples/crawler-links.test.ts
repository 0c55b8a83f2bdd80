import { describe, expect, test } from 'vitest'
import { findLinks } from '../../examples/crawler/links.js'
import { rowKey, urlOfRow } from '../../examples/crawler/urls.js'
import { pagesUnder, storePage } from '../../examples/crawler/web-table.js'
import { link, newWebTable } from './crawler-support.js'

const PAGE = 'https://example.com/docs/page.html'
const linksOf = (html: string | Uint8Array, charset?: string) =>
  Object.fromEntries(findLinks(PAGE, Buffer.from(html), charset).links)

describe('row keys', () => {
  const keys = {
    'https://example.com/': 'com.example:https/',
    'https://example.com/a:http/b?c=d.e': 'com.example:https/a:http/b?c=d.e',
    'http://example.com/': 'com.example:http/',
    'https://example.com:8443/': 'com.example:https:8443/',
    'https://www.example.com/': 'com.example.www:https/',
    'https://example.community/': 'community.example:https/',
    'https://examples.com/': 'com.examples:https/',
    'http://127.0.0.1:81/': '127.0.0.1:http:81/',
    'http://[::1]:81/': '[::1]:http:81/',
  }

  test.each(Object.entries(keys))('%s is %s', (url, key) => {
    expect(rowKey(url)).toBe(key)
    expect(urlOfRow(key)).toBe(url)
  })

  test("a site's prefix takes in no other site", async () => {
    const table = await newWebTable()
    for (const url of Object.keys(keys)) {
      await storePage(table, url, { contents: Buffer.from('x'), links: new Map() })
    }
    const site = []
    for await (const url of pagesUnder(table, 'https://example.com/')) site.push(url)
    expect(site).toEqual(['https://example.com/', 'https://example.com/a:http/b?c=d.e'])
  })
})

describe('links', () => {
  test('are resolved, without fragments, passwords, other schemes or the page itself', () => {
    const html = `
      <A HREF=../up.html#part>up</A> <a href=" ?a=1&amp;b=2&copy=3 ">query</a>
      <a href="//me:secret@EXAMPLE.org:443">other</a> <a href="#top">top</a> <a href="">here</a>
      <a href="mailto:a@example.com">mail</a> <a href="javascript:go()">go</a> <a name=n>name</a>
      <a href="http://[bad">bad</a> <a href="${'x'.repeat(2048)}">long</a>
      <!-- <a href=comment>c</a> --> <script>write('<a href=script>s</a>')</script>`
    expect(linksOf(html)).toEqual({
      'https://example.com/up.html': 'up',
      'https://example.com/docs/page.html?a=1&b=2&copy=3': 'query',
      'https://example.org/': 'other',
    })
  })

  test('follow the first <base href>, wherever it stands', () => {
    const html = `${link('a', 'a')}<base target=_top><base href="/v2/"><base href="/v3/">`
    expect(linksOf(html)).toEqual({ 'https://example.com/v2/a': 'a' })
  })

  test('have the text that a reader sees', () => {
    const html = `
      <a href=/1> <b>Fish</b>\r\n &amp;&nbsp;chips<br>&#x1F41F;<style>b {}</style></a> not this
      <a href=/2><img src=logo.png></a><a href=/2#x>second</a><a href=/2>third</a>
      <a href=/3><img alt=Logo></a><map><area href=/4 alt=North></map>
      <a href=/5>unclosed<a href=/6>${'y'.repeat(2000)}`
    expect(Object.values(linksOf(html))).toEqual([
      'Fish & chips 🐟',
      'second',
      'Logo',
      'North',
      'unclosed',
      'y'.repeat(1000),
    ])
  })

  const html = link('/café', 'café €')
  const windows1252 = (head: string) => Buffer.from(head + html.replace('€', '\x80'), 'latin1')
  test.each([
    ['UTF-8 with no label', html, undefined],
    ['a BOM, over the header', `\uFEFF${html}`, 'iso-8859-1'],
    ['UTF-16LE', Buffer.from(`\uFEFF${html}`, 'utf16le'), undefined],
    ['UTF-16BE', Buffer.from(`\uFEFF${html}`, 'utf16le').swap16(), undefined],
    ['a meta tag', windows1252('<meta charset=iso-8859-1>'), undefined],
    ['the header, over a meta tag', windows1252('<meta charset=utf-8>'), 'windows-1252'],
    ['an unknown label', html, 'no-such-charset'],
  ])('are decoded: %s', (_name, contents, charset) => {
    expect(linksOf(contents, charset)).toEqual({ 'https://example.com/caf%C3%A9': 'café €' })
  })

  test('past a limit, the page is refused', () => {
    expect(() => linksOf('<b>'.repeat(5001))).toThrow('nests tags over 5000 deep')
    const many = Array.from({ length: 50_001 }, (_, i) => link(`${i}`, '')).join('<br>')
    expect(() => linksOf(many)).toThrow('links to over 50000 pages')
  })
})
