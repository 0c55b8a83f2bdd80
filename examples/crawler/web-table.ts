import type { Cell, Database, Mutation, Row, Table } from 'windrow'
import type { Links } from './links.js'
import type { Page } from './source.js'
import { rowKey, urlOfRow } from './urls.js'

/*
 * One row for each URL that was crawled or linked to:
 *
 *   contents:             the page as it was fetched, in three versions
 *   anchor:<linking URL>  the text of a link to this page
 *   link:<linked URL>     the text of a link from this page
 *   crawl:state           'stored', 'gone', or 'updating' while its anchors are being written
 */

export const TABLE_NAME = 'webtable'

export type Change = 'new' | 'changed' | 'unchanged' | 'gone'

const utf8 = new TextDecoder()

export async function openWebTable(db: Database): Promise<Table> {
  if (await db.tableExists(TABLE_NAME)) return db.table(TABLE_NAME)
  return db.createTable(TABLE_NAME, {
    families: {
      contents: { versions: 3, compression: 'lz4' },
      anchor: { versions: 1, compression: 'lz4' },
      link: { versions: 1, compression: 'lz4' },
      crawl: { versions: 1 },
    },
  })
}

export async function storePage(table: Table, url: string, page: Page): Promise<Change> {
  const row = await table.get(rowKey(url), { columns: ['contents', 'link', 'crawl'] })
  const oldContents = row?.value('contents:')
  const hasSameContents = oldContents !== undefined && page.contents.equals(oldContents)
  const oldLinks = linksIn(row, 'link')
  const isStored = row?.text('crawl:state') === 'stored'
  if (isStored && hasSameContents && areSame(oldLinks, page.links)) return 'unchanged'

  const finish: Mutation[] = [{ put: { 'crawl:state': 'stored' } }]
  if (!hasSameContents) finish.push({ put: { 'contents:': page.contents } })
  await replaceLinks(table, url, oldLinks, page.links, finish)
  return oldContents ? 'changed' : 'new'
}

/** Drops a page's links. Its contents stay, as do the links of other pages to it. */
export async function markGone(table: Table, url: string): Promise<Change | undefined> {
  const row = await table.get(rowKey(url), { columns: ['link', 'crawl'] })
  if (!row || row.text('crawl:state') === 'gone') return undefined
  const finish = [{ put: { 'crawl:state': 'gone' } }]
  await replaceLinks(table, url, linksIn(row, 'link'), new Map(), finish)
  return 'gone'
}

/**
 * A write is atomic within one row, and a page's anchors are in many rows. So a `link:` cell is
 * written before its anchor and deleted after it. Wherever a crawl is cut off, the next one finds
 * the page 'updating', with a list of every anchor that it may have.
 */
async function replaceLinks(
  table: Table,
  url: string,
  oldLinks: Links,
  links: Links,
  finish: readonly Mutation[],
): Promise<void> {
  const anchor = `anchor:${url}`
  const kept = [...links]
  const dropped = [...oldLinks.keys()].filter((target) => !links.has(target))

  await table.put(rowKey(url), [
    { family: 'crawl', qualifier: 'state', value: 'updating' },
    ...kept.map(([qualifier, value]) => ({ family: 'link', qualifier, value })),
  ])
  await table.putMany(
    kept.map(([target, text]) => ({ row: rowKey(target), cells: { [anchor]: text } })),
  )
  await table.deleteMany(dropped.map((target) => ({ row: rowKey(target), columns: [anchor] })))
  await table.mutate(rowKey(url), [
    ...dropped.map((target) => ({ delete: { columns: [`link:${target}`] } })),
    ...finish,
  ])
}

/** The crawled pages under a URL that are not gone. The scan reads one small family. */
export async function* pagesUnder(table: Table, root: string): AsyncGenerator<string> {
  for await (const row of table.scan({ prefix: rowKey(root), columns: ['crawl:state'] })) {
    if (row.text('crawl:state') !== 'gone') yield urlOfRow(row.keyText)
  }
}

/** The link text, by the URL of the linking page. */
export async function linksTo(table: Table, url: string): Promise<Links> {
  return linksIn(await table.get(rowKey(url), { columns: ['anchor'] }), 'anchor')
}

/** The URLs that the most pages link to, with the number of those pages: all, or those under `root`. */
export async function mostLinked(
  table: Table,
  limit: number,
  root?: string,
): Promise<{ url: string; count: number }[]> {
  let top: { key: string; count: number }[] = []
  const scan = table.scan({ prefix: root && rowKey(root), columns: ['anchor'] })
  for await (const rows of scan.batches()) {
    const counted = rows.map((row) => ({ key: row.keyText, count: row.cells.length }))
    top = [...top, ...counted].sort((a, b) => b.count - a.count).slice(0, limit)
  }
  return top.map(({ key, count }) => ({ url: urlOfRow(key), count }))
}

function linksIn(row: Row | undefined, family: 'anchor' | 'link'): Links {
  const cells: Cell[] = row?.cells.filter((cell) => cell.family === family) ?? []
  return new Map(cells.map(({ qualifier, value }) => [utf8.decode(qualifier), utf8.decode(value)]))
}

function areSame(a: Links, b: Links): boolean {
  return a.size === b.size && [...a].every(([target, text]) => b.get(target) === text)
}
