import { cpus } from 'node:os'

/* `npm run bench -- NAME...` runs the suites named, or the first two. */

const SUITES: Record<string, () => Promise<{ run(): Promise<void> }>> = {
  level: () => import('./level.js'),
  micro: () => import('./micro.js'),
  wide: () => import('./wide.js'),
  memory: () => import('./memory.js'),
  import: () => import('./import.js'),
  typed: () => import('./typed.js'),
  cluster: () => import('./cluster.js'),
  inbox: () => import('./inbox.js'),
}

const names = process.argv.length > 2 ? process.argv.slice(2) : ['level', 'micro']
const unknown = names.find((name) => !Object.hasOwn(SUITES, name))
if (unknown !== undefined) {
  console.error(`There is no suite ${unknown}. There are: ${Object.keys(SUITES).join(', ')}`)
  process.exit(2)
}
console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0]?.model}`)
for (const name of names) await (await SUITES[name]!()).run()
