import { Readable, Writable } from 'node:stream'
import type { Database } from '../../src/index.js'
import { HBASE2, TEXTBOOK } from '../../src/shell/dialect.js'
import { StreamLines } from '../../src/shell/input/stream-lines.js'
import { Parser } from '../../src/shell/ruby/parser.js'
import { Shell } from '../../src/shell/shell.js'

const parser = await Parser.load()

export interface RunOptions {
  hbase2?: boolean
  json?: boolean
  stopsAtFirstError?: boolean
}

/** Pipes a script to a shell in this process. `output` has both streams, in order. */
export async function runScript(db: Database, script: string | Buffer, options: RunOptions = {}) {
  const printed = { stdout: '', stderr: '', output: '' }
  const stream = (name: 'stdout' | 'stderr') =>
    new Writable({
      write(chunk: Buffer, _encoding, done) {
        printed[name] += chunk.toString()
        printed.output += chunk.toString()
        done()
      },
    })
  const shell = new Shell({
    db,
    parser,
    input: new StreamLines(Readable.from([Buffer.from(script)])),
    answers: undefined,
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    dialect: options.hbase2 ? HBASE2 : TEXTBOOK,
    json: options.json ?? false,
    stopsAtFirstError: options.stopsAtFirstError ?? false,
    version: 'test',
  })
  const status = await shell.run()
  return { status, ...printed }
}
