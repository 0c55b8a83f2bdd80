import { cpus } from 'node:os'

/* `npm run bench -- NAME... [FLAGS]` runs the suites named, or the first two. */

const SUITES: Record<string, () => Promise<{ run(flags: string[]): Promise<void> }>> = {
  level: () => import('./level.js'),
  micro: () => import('./micro.js'),
  wide: () => import('./wide.js'),
  memory: () => import('./memory.js'),
  import: () => import('./import.js'),
  typed: () => import('./typed.js'),
  features: () => import('./features.js'),
  steady: () => import('./steady.js'),
  ycsb: () => import('./ycsb.js'),
  cluster: () => import('./cluster.js'),
  inbox: () => import('./inbox.js'),
}

const args = process.argv.slice(2)
const firstFlag = args.findIndex((arg) => arg.startsWith('-'))
const flags = firstFlag < 0 ? [] : args.splice(firstFlag)
const names = args.length > 0 ? args : ['level', 'micro']
const unknown = names.find((name) => !Object.hasOwn(SUITES, name))
if (unknown !== undefined) {
  console.error(`There is no suite ${unknown}. There are: ${Object.keys(SUITES).join(', ')}`)
  process.exit(2)
}
console.log(`Node ${process.version} on ${cpus().length} x ${cpus()[0]?.model}`)
for (const name of names) await (await SUITES[name]!()).run(flags)
