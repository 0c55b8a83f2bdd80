import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { createWriteStream } from 'node:fs'
import { rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { inTemporaryFolder, keyOf, rounded, seconds, valueOf } from './support.js'

/*
 * Times `windrow import` of a generated file into a new embedded store, from the start of the
 * process to its end. MB=100 sets the size of each file, and SHAPES=pages,events picks some.
 */

const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const REPORT_USAGE = `data:text/javascript,import { isMainThread } from 'node:worker_threads'; if (isMainThread) process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`

const word = (i: number, length: number): string =>
  valueOf(i, length).toString('base64url', 0, length).slice(0, length)

interface Shape {
  readonly about: string
  readonly extension: string
  readonly header: string
  record(i: number): string
}

const SHAPES: Record<string, Shape> = {
  pages: {
    about: '2 cells and 1 kB a row, keys in no order',
    extension: 'csv',
    header: 'id,f:type,f:body\n',
    record: (i) => `${keyOf(i)},text/html,${word(i, 1000)}\n`,
  },
  reviews: {
    about: '4 cells and 300 B a row, with quotes, line breaks and accents, keys in no order',
    extension: 'csv',
    header: 'id,f:author,f:stars,f:title,f:text\r\n',
    record: (i) =>
      `${keyOf(i)},"Müller, ${word(i, 6)}",${i % 5},${word(i + 1, 30)},"${word(i + 2, 40 + (i % 200))} ""café""\n${word(i + 3, 80)}"\r\n`,
  },
  events: {
    about: '4 cells and 110 B a row, keys in order',
    extension: 'csv',
    header: 'id,f:user,f:kind,f:ms,f:path\n',
    record: (i) =>
      `${String(i).padStart(12, '0')},${keyOf(i >> 3)},click,${i % 9973},/${word(i, 68)}\n`,
  },
  customers: {
    about: '10 cells and 170 B a row, keys in no order',
    extension: 'csv',
    header: `id,${Array.from({ length: 10 }, (_, i) => `f:field${i}`).join(',')}\n`,
    record: (i) =>
      `${keyOf(i)},${word(i, 150)
        .replace(/(.{14})./g, '$1,')
        .slice(0, -1)}\n`,
  },
  json: {
    about: 'flat JSON Lines, 3 cells and 300 B a row, keys in no order',
    extension: 'jsonl',
    header: '',
    record: (i) =>
      `${JSON.stringify({ id: keyOf(i), 'f:name': word(i, 12), 'f:n': i, 'f:text': word(i + 1, 220) })}\n`,
  },
}

/** Returns the number of records. */
async function generate(path: string, shape: Shape, bytes: number): Promise<number> {
  let count = 0
  function* pieces(): Generator<string> {
    yield shape.header
    for (let written = 0; written < bytes;) {
      const piece = Array.from({ length: 1000 }, () => shape.record(count++)).join('')
      written += Buffer.byteLength(piece)
      yield piece
    }
  }
  await pipeline(pieces, createWriteStream(path))
  return count
}

export function run(): Promise<void> {
  const bytes = Number(process.env['MB'] ?? 1000) * 1e6
  const names = process.env['SHAPES']?.split(',') ?? Object.keys(SHAPES)
  return inTemporaryFolder(async (folder) => {
    for (const name of names) {
      const shape = SHAPES[name]
      assert(shape, `The shapes are: ${Object.keys(SHAPES).join(', ')}`)
      const [file, data] = [join(folder, `${name}.${shape.extension}`), join(folder, name)]
      const count = await generate(file, shape, bytes)
      const mb = (await stat(file)).size / 1e6
      let output = { stdout: '', stderr: '' }
      const args = ['--import', REPORT_USAGE, BIN, 'import', '--data', data, 't', file]
      const elapsed = await seconds(
        async () => (output = await promisify(execFile)(process.execPath, args)),
      )
      assert.match(output.stderr, new RegExp(`Imported ${count.toLocaleString('en')} records`))
      const usage = JSON.parse(output.stdout) as NodeJS.ResourceUsage
      console.log(
        `${name} (${shape.about}): ${Math.round(mb)} MB at ${rounded(mb / elapsed)} MB/s; ` +
          `CPU ${rounded(usage.userCPUTime / 1e6)} s user and ${rounded(usage.systemCPUTime / 1e6)} s system; ` +
          `peak resident memory ${Math.round(usage.maxRSS / 1024)} MiB`,
      )
      await Promise.all([file, data].map((path) => rm(path, { recursive: true })))
    }
  })
}
