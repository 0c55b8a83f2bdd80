import { Presets, SingleBar } from 'cli-progress'
import { open } from 'windrow'
import { readArguments } from './arguments.js'
import { crawl } from './crawl.js'
import { explain, printable, printQueries, printSummary } from './report.js'
import { openWebTable } from './web-table.js'

async function main(): Promise<void> {
  const { source, data, maxPages } = await readArguments()
  await using db = await open(data ?? './data')
  const table = await openWebTable(db)

  const bar = new SingleBar(
    { format: 'Crawling {bar} {value}/{total} URLs', linewrap: true, noTTYOutput: true },
    Presets.shades_classic,
  )
  const started = performance.now()
  bar.start(source.starts.length, 0)
  const summary = await crawl(table, source, {
    maxPages,
    onProgress(visited, found) {
      bar.setTotal(found)
      bar.update(visited)
    },
  }).finally(() => bar.stop())
  printSummary(summary, (performance.now() - started) / 1000)

  if (Object.values(summary.pages).every((count) => count === 0)) {
    throw new Error('No page could be crawled')
  }
  const quotedData = data && `'${data.replaceAll("'", `'\\''`)}'`
  const openShell = quotedData ? `npm start -- --data ${quotedData}` : 'npm start'
  await printQueries(table, source.roots[0]!, openShell)
}

await main().catch((error: unknown) => {
  console.error(`error: ${printable(explain(error))}`)
  process.exitCode = 1
})
