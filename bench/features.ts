import { spawn } from 'node:child_process'
import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Database, open } from 'windrow'
import { startWindrow } from '../scripts/cluster-process.js'
import { FEATURES } from './features/catalogue.js'
import { callRate, inTemporaryFolder, keyOf, rounded, seconds, valueOf } from './support.js'

/* Each feature through each interface, at a usual size and at ten times that. */

const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const SCALES = [1, 10]

const lines: Record<string, Record<string, number>> = {}

function note(task: string, way: string, scale: number, secondsEach: number): void {
  ;(lines[task] ??= {})[`${way} x${scale}`] = rounded(1e6 * secondsEach)
}

/** The shell times the script itself, which leaves out its start. */
async function inShell(url: string, script: string): Promise<number> {
  const shell = spawn(process.execPath, [BIN, 'shell', '-n', '--connect', url], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  shell.stdin.end(
    `exists 't'\nbegan = Time.now.to_f\n${script}\nputs "took #{Time.now.to_f - began}"\n`,
  )
  let tail = ''
  for await (const chunk of shell.stdout)
    tail = tail.slice(-40) + String((chunk as Buffer).subarray(-40))
  return Number(/took (\S+)\n$/.exec(tail)![1])
}

async function runFeatures(db: Database, way: string, url?: string): Promise<void> {
  for (const feature of FEATURES) {
    for (const scale of SCALES) {
      const { schema, tasks } = feature(scale)
      const table = await db.createTable('t', schema)
      for (const task of tasks) {
        note(task.name, way, scale, (await seconds(() => task.run(table))) / task.units)
        if (url && task.shell)
          note(task.name, 'shell', scale, (await inShell(url, task.shell)) / task.units)
      }
      await db.dropTable('t')
    }
  }
}

async function manyConnections(db: Database, url: string): Promise<void> {
  await (await db.createTable('t', { families: { f: {} } })).put('r', { 'f:v': 'value' })
  for (const scale of SCALES) {
    const clients = await Promise.all(Array.from({ length: 50 * scale }, () => open(url)))
    const rates = await Promise.all(
      clients.map((client) => callRate(1, 2, () => client.table('t').get('r'))),
    )
    note('many connections: get', 'served', scale, 1 / rates.reduce((sum, rate) => sum + rate))
    await Promise.all(clients.map((client) => client.close()))
  }
}

/** A copy of an idle store is what a killed process would leave. */
async function replay(folder: string, scale: number): Promise<void> {
  const rows = 30_000 * scale
  const db = await open(join(folder, 'killed'))
  const table = await db.createTable('t', { families: { f: {} } })
  for (let first = 0; first < rows; first += 100) {
    await table.putMany(
      Array.from({ length: 100 }, (_, i) => ({
        row: keyOf(first + i),
        cells: { 'f:v': valueOf(i, 100) },
      })),
    )
  }
  await cp(join(folder, 'killed'), join(folder, 'copy'), { recursive: true })
  await db.close()
  const elapsed = await seconds(async () => (await open(join(folder, 'copy'))).close())
  note('replay at start-up', 'embedded', scale, elapsed / rows)
}

export async function run(): Promise<void> {
  await inTemporaryFolder(async (folder) => {
    const db = await open(folder)
    await runFeatures(db, 'embedded').finally(() => db.close())
  })
  await inTemporaryFolder(async (folder) => {
    const server = await startWindrow(['serve', '--data', folder, '--port', '0'])
    const db = await open(server.url)
    await runFeatures(db, 'served', server.url)
    await manyConnections(db, server.url)
    await db.close()
    await server.stop()
  })
  for (const scale of SCALES) await inTemporaryFolder((folder) => replay(folder, scale))
  console.log('\nMicroseconds for each row, cell or call')
  console.table(lines)
}
