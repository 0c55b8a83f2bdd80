import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import type { Table } from 'windrow'
import { rowKey } from '../../examples/crawler/urls.js'
import { WebSource } from '../../examples/crawler/web-source.js'
import { linksTo, mostLinked, storePage } from '../../examples/crawler/web-table.js'
import { anchors, link, newWebTable, reply, run, serve, text } from './crawler-support.js'

const HTML = { 'content-type': 'text/html' }
const web = (...sites: { url: string }[]) =>
  new WebSource(
    sites.map((site) => site.url),
    30_000,
  )

/** Three sites that link to each other, and a fourth that the crawler is not given. */
async function threeSites() {
  const [a, b, c, outside] = await Promise.all([serve(), serve(), serve(), serve()])
  a.pages['/'] = link('news', 'News') + link(b.url, 'B') + link(outside.url, 'Outside')
  a.pages['/news'] = link(`${c.url}deep#part`, 'Deep') + link(b.url, 'B again')
  b.pages['/'] = link(a.url, 'A') + link(`${a.url}#end`, 'End of A')
  c.pages['/'] = link(b.url, 'B from C')
  c.pages['/deep'] = link(a.url, 'A from deep')
  const table = await newWebTable()
  const again = () => run(table, web(a, b, c))
  return { a, b, c, outside, table, again, first: await again() }
}

test('crawls three sites, and records links to a fourth without fetching from it', async () => {
  const { a, b, c, outside, table, first } = await threeSites()
  expect(first).toMatchObject({ pages: { new: 5 }, links: 9, anchors: 8 })
  expect(await anchors(table)).toEqual(
    [
      `${a.url} -> ${a.url}news: News`,
      `${a.url} -> ${b.url}: B`,
      `${a.url} -> ${outside.url}: Outside`,
      `${a.url}news -> ${c.url}deep: Deep`,
      `${a.url}news -> ${b.url}: B again`,
      `${b.url} -> ${a.url}: A`,
      `${c.url} -> ${b.url}: B from C`,
      `${c.url}deep -> ${a.url}: A from deep`,
    ].sort(),
  )
  expect(await mostLinked(table, 2)).toEqual([
    { url: b.url, count: 3 },
    { url: a.url, count: 2 },
  ])
  expect(await mostLinked(table, 2, c.url)).toEqual([{ url: `${c.url}deep`, count: 1 }])
  expect(await linksTo(table, outside.url)).toEqual(new Map([[a.url, 'Outside']]))
  expect(a.requests).toEqual(['/robots.txt', '/', '/news'])
  expect(outside.requests).toEqual([])
})

test('crawling again writes nothing', async () => {
  const { table, again } = await threeSites()
  const stored = async () =>
    (await table.scan({ raw: true, versions: 'all' }).toArray()).map((row) => row.cells)
  const before = await stored()
  expect((await again()).pages).toEqual({ new: 0, changed: 0, unchanged: 5, gone: 0 })
  expect(await stored()).toEqual(before)
})

test('keeps the last three versions of a page', async () => {
  const { b, table, again } = await threeSites()
  for (const contents of ['one', 'two', 'two', 'three']) {
    b.pages['/'] = contents
    await again()
  }
  const row = await table.get(rowKey(b.url), { columns: ['contents'], versions: 'all' })
  expect(row!.cells.map((cell) => text(cell.value))).toEqual(['three', 'two', 'one'])
})

test('drops the links that are gone, and those of a gone page that nothing links to', async () => {
  const { a, b, c, outside, table, again } = await threeSites()
  const [before, pagesBefore] = [await anchors(table), { ...a.pages }]
  a.pages['/'] = link(b.url, 'Renamed')
  delete a.pages['/news']
  expect((await again()).pages).toEqual({ new: 0, changed: 1, unchanged: 3, gone: 1 })
  expect(await linksTo(table, b.url)).toEqual(
    new Map([
      [a.url, 'Renamed'],
      [c.url, 'B from C'],
    ]),
  )
  expect(await table.get(rowKey(outside.url))).toBeUndefined()
  expect(await anchors(table)).toHaveLength(4)

  Object.assign(a.pages, pagesBefore)
  await again()
  expect(await anchors(table)).toEqual(before)
})

test.each([
  ['410', reply(410)],
  ['a permanent redirect', reply(301, { location: '/' })],
  ['a file of another type', reply(200, { 'content-type': 'application/pdf' }, link('/', 'x'))],
])('a page is gone after %s', async (_name, handler) => {
  const { a, table, again } = await threeSites()
  a.pages['/news'] = handler
  expect((await again()).pages.gone).toBe(1)
  expect(await anchors(table)).toHaveLength(6)
  expect((await again()).pages.gone).toBe(0)
})

test.each([
  ['HTTP 503', reply(503)],
  ['HTTP 403', reply(403)],
  ['no Content-Type', reply(200)],
  [
    'larger than 8 MiB',
    reply(200, { ...HTML, 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(2 ** 23 + 1))),
  ],
  ['terminated', (r) => r.writeHead(200, HTML).write('<p>Half a', () => r.destroy())],
] satisfies [string, ReturnType<typeof reply>][])(
  'a failed fetch drops nothing: %s',
  async (reason, handler) => {
    const { a, table, again } = await threeSites()
    const before = await anchors(table)
    a.pages['/news'] = handler
    const { failures, pages } = await again()
    expect(failures).toEqual({ [`${a.url}news`]: expect.stringContaining(reason) })
    expect(pages.unchanged).toBe(4)
    expect(await anchors(table)).toEqual(before)
  },
)

test('a site that is down, or sends a temporary redirect, loses nothing', async () => {
  const { a, c, table, again } = await threeSites()
  const before = await anchors(table)
  a.pages['/news'] = reply(302, { location: '/' })
  c.stop()
  expect(Object.keys((await again()).failures).sort()).toEqual([c.url, `${c.url}deep`])
  expect(await anchors(table)).toEqual(before)
})

test('gives up on a page that never ends', async () => {
  const site = await serve({ '/': (response) => response.writeHead(200, HTML).write('<p>') })
  const { failures } = await run(await newWebTable(), new WebSource([site.url], 300))
  expect(failures[site.url]).toMatch(/timeout/)
})

test('follows redirects only to allowed pages of the given sites', async () => {
  const outside = await serve()
  const site = await serve({
    '/robots.txt': reply(301, { location: '/rules' }),
    '/rules': '\uFEFFUser-agent: windrow-crawler\r\nDisallow: /private\r\nAllow: /private/open',
    '/': ['moved', 'away', 'hidden', 'loop', 'private/a', 'private/open']
      .map((path) => link(path, path))
      .join(''),
    '/moved': reply(301, { location: Buffer.from('/né/').toString('latin1') }),
    '/away': reply(302, { location: outside.url }),
    '/hidden': reply(307, { location: '/private/b' }),
    '/loop': reply(302, { location: '/loop' }),
    '/n%C3%A9/': '',
    '/private/open': '',
  })
  const { pages, passedOver } = await run(await newWebTable(), web(site))
  expect(pages.new).toBe(3)
  expect(site.requests.sort()).toEqual(Object.keys(site.pages).sort())
  expect(outside.requests).toEqual([])
  expect(passedOver.get(`${site.url}away`)).toMatch(/on a site that was not given/)
  expect(passedOver.get(`${site.url}private/b`)).toBe('forbidden by robots.txt')
})

test('fetches no page without knowing that robots.txt allows it', async () => {
  const outside = await serve()
  for (const [robots, reason] of [
    [reply(500), 'HTTP 500'],
    [reply(429), 'HTTP 429'],
    [reply(302, { location: outside.url }), 'on a site that was not given'],
    [reply(302, { location: '/robots.txt' }), 'too many redirects'],
    ['User-agent: *\nCrawl-delay: 3600', 'Crawl-delay of over 60 s'],
  ] as const) {
    const site = await serve({ '/robots.txt': robots, '/': '' })
    expect((await run(await newWebTable(), web(site))).failures[site.url]).toContain(reason)
    expect(site.requests).not.toContain('/')
  }
  expect(outside.requests).toEqual([])
})

test('waits for the Crawl-delay before each request', async () => {
  const site = await serve({
    '/robots.txt': 'User-agent: *\nCrawl-delay: 0.1',
    '/': link('1', '') + link('2', '') + link('3', ''),
  })
  const table = await newWebTable()
  const started = performance.now()
  await run(table, web(site))
  expect(performance.now() - started).toBeGreaterThan(390)
})

test("reads a page in its header's charset", async () => {
  const page = Buffer.from(link('/a', '\xcf\xf0\xe8\xe2\xe5\xf2'), 'latin1')
  const type = 'Text/HTML; Charset="windows-1251"'
  const site = await serve({ '/': reply(200, { 'content-type': type }, page) })
  const table = await newWebTable()
  await run(table, web(site))
  expect(await anchors(table)).toEqual([`${site.url} -> ${site.url}a: Привет`])
})

test('stops at the page limit, and drops nothing beyond it', async () => {
  const { a, b, c, table } = await threeSites()
  const before = await anchors(table)
  const summary = await run(table, web(a, b, c), 2)
  expect(summary).toMatchObject({ pages: { unchanged: 2 }, reachedLimit: true })
  expect(await anchors(table)).toEqual(before)
})

/** The table, until its nth write, of which only the first row arrives if it is a batch. */
function cutOffAt(table: Table, nth: number) {
  let writes = 0
  return new Proxy(table, {
    get:
      (_table, method: 'put' | 'putMany' | 'deleteMany' | 'mutate' | 'get') =>
      async (...args: never[]) => {
        const call = table[method].bind(table) as (...args: unknown[]) => Promise<unknown>
        if (method === 'get' || ++writes < nth) return call(...args)
        if (Array.isArray(args[0])) await call((args[0] as unknown[]).slice(0, 1))
        throw new Error('cut off')
      },
  })
}

test.each([1, 2, 3, 4])('a crawl cut off at write %i of a page heals', async (nth) => {
  const outside = await serve()
  const pageOf = (...paths: string[]) => ({
    contents: Buffer.from(paths.map((path) => link(outside.url + path, path)).join('')),
    links: new Map(paths.map((path) => [outside.url + path, path])),
  })
  const [old, interrupted] = [pageOf('a', 'b', 'c'), pageOf('d', 'c', 'e')]
  for (const next of [old, interrupted, pageOf('f'), undefined]) {
    const site = await serve(next ? { '/': text(next.contents) } : {})
    const table = await newWebTable()
    await storePage(table, site.url, old)
    await expect(storePage(cutOffAt(table, nth), site.url, interrupted)).rejects.toThrow('cut off')
    await run(table, web(site))
    expect(await anchors(table)).toEqual(
      [...(next?.links ?? [])].map(([to, label]) => `${site.url} -> ${to}: ${label}`).sort(),
    )
  }
})
