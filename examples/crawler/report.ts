import type { Table } from 'windrow'
import type { Summary } from './crawl.js'
import { rowKey } from './urls.js'
import { linksTo, mostLinked, pagesUnder, TABLE_NAME } from './web-table.js'

const LINES_PER_LIST = 10

/** Text from a page or a server could otherwise move the cursor, or reorder the line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD')
}

/** An error's message, followed by its causes. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  // Node gives one of these, with no message, when each address of a host refuses.
  if (error instanceof AggregateError) return error.errors.map(explain).join(', ')
  return error.cause ? `${error.message}: ${explain(error.cause)}` : error.message
}

export function printSummary(summary: Summary, seconds: number): void {
  const { pages, links, anchors, passedOver, failures, reachedLimit } = summary
  const count = pages.new + pages.changed + pages.unchanged
  print(`Crawled ${count} pages in ${seconds.toFixed(1)} s`)
  print(
    `  ${pages.new} new, ${pages.changed} changed, ${pages.unchanged} unchanged; ${pages.gone} gone`,
  )
  print(`  ${links} links, in ${anchors} anchors: one for each pair of pages`)
  if (reachedLimit) print('Stopped at the page limit. Raise --max-pages to crawl the rest.')
  printList(
    'Passed over',
    [...passedOver].map(([url, reason]) => `${url}  ${reason}`),
  )
  printList(
    'Failed, and left as they were',
    [...failures].map(([url, error]) => `${url}  ${explain(error)}`),
  )
}

/** Shows the three queries on the site under `root`, and how to ask them in the shell. */
export async function printQueries(table: Table, root: string, openShell: string): Promise<void> {
  const site: string[] = []
  for await (const url of pagesUnder(table, root)) site.push(url)
  const page = (await mostLinked(table, 1, root))[0]?.url ?? site[0] ?? root

  printList(
    `Who links to ${page}`,
    [...(await linksTo(table, page))].map(([from, text]) => `${from}  "${text}"`),
  )
  printList(
    'The most-linked pages',
    (await mostLinked(table, LINES_PER_LIST)).map(
      ({ url, count }) => `${String(count).padStart(6)}  ${url}`,
    ),
  )
  printList(`One site, by a scan of the prefix ${rowKey(root)}`, site.map(rowKey))

  const [name, row, prefix] = [TABLE_NAME, rowKey(page), rowKey(root)].map(rubyString)
  printList(`Open the shell with \`${openShell}\`, and try`, [
    `get ${name}, ${row}, 'anchor'`,
    `get ${name}, ${row}, 'link'`,
    `scan ${name}, {ROWPREFIXFILTER => ${prefix}, COLUMNS => 'crawl', LIMIT => 10}`,
    `count ${name}`,
  ])
}

function rubyString(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`
}

function printList(title: string, lines: readonly string[]): void {
  if (lines.length === 0) return
  print('')
  print(`${title}:`)
  for (const line of lines.slice(0, LINES_PER_LIST)) print(`  ${line}`)
  if (lines.length > LINES_PER_LIST) print(`  ... and ${lines.length - LINES_PER_LIST} more`)
}

function print(line: string): void {
  console.log(printable(line))
}
