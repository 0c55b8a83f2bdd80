import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { open, type Table } from 'windrow'
import { crawl } from '../../examples/crawler/crawl.js'
import { explain } from '../../examples/crawler/report.js'
import type { Source } from '../../examples/crawler/source.js'
import { urlOfRow } from '../../examples/crawler/urls.js'
import { openWebTable } from '../../examples/crawler/web-table.js'

type Handler = (response: ServerResponse) => unknown

export function reply(status: number, headers = {}, body: string | Uint8Array = ''): Handler {
  return (response) => response.writeHead(status, headers).end(body)
}

/** A site on loopback. Its pages may be changed while it runs. */
export async function serve(pages: Record<string, string | Handler> = {}) {
  const requests: string[] = []
  const server = createServer((request, response) => {
    requests.push(request.url!)
    const page = pages[request.url!] ?? reply(404)
    if (typeof page === 'string') reply(200, { 'content-type': 'text/html' }, page)(response)
    else page(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => server.close().closeAllConnections()
  onTestFinished(stop)
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
  return { url, pages, requests, stop }
}

export function folderOf(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'windrow-crawler-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), contents)
  }
  return folder
}

export async function newWebTable() {
  const db = await open('memory:')
  onTestFinished(() => db.close())
  return openWebTable(db)
}

export async function run(table: Table, source: Source, maxPages = 1000) {
  const summary = await crawl(table, source, { maxPages })
  const failures = Object.fromEntries([...summary.failures].map(([url, e]) => [url, explain(e)]))
  return { ...summary, failures }
}

export const link = (href: string, text: string) => `<a href="${href}">${text}</a>`
export const text = (bytes: Uint8Array) => Buffer.from(bytes).toString()

/** Every anchor in the table, as `from -> to: text`. */
export async function anchors(table: Table) {
  const all: string[] = []
  for await (const { row, qualifier, value } of table.scan({ columns: ['anchor'] }).cells()) {
    all.push(`${text(qualifier)} -> ${urlOfRow(text(row))}: ${text(value)}`)
  }
  return all.sort()
}
