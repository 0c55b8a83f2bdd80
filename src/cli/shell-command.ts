import { open as openFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Database } from '../client/database.js'
import { hasCode } from '../model/errors.js'
import { HBASE2, TEXTBOOK } from '../shell/dialect.js'
import type { LineSource } from '../shell/input/line-source.js'
import { StreamLines } from '../shell/input/stream-lines.js'
import type { Terminal } from '../shell/input/terminal.js'
import { safeText } from '../shell/output/escape.js'
import { Parser } from '../shell/ruby/parser.js'
import { openStore, type StoreFlags } from './store-flags.js'
import { VERSION } from './version.js'

export interface ShellFlags extends StoreFlags {
  readonly noninteractive?: boolean
  readonly hbase2?: boolean
  readonly json?: boolean
}

async function openScript(path: string): Promise<LineSource> {
  const file = await openFile(path).catch((error: unknown) => {
    throw hasCode(error, 'ENOENT') ? new Error(`There is no script file ${path}`) : error
  })
  const stat = await file.stat()
  if (stat.isDirectory()) throw new Error(`${path} is a folder, not a script file`)
  return new StreamLines(file.createReadStream(), stat.isFile())
}

async function openTerminal(db: Database, onInterrupt: () => void): Promise<Terminal> {
  const [{ Terminal }, { History }, { complete }] = await Promise.all([
    import('../shell/input/terminal.js'),
    import('../shell/input/history.js'),
    import('../shell/input/completion.js'),
  ])
  return new Terminal({
    input: process.stdin,
    output: process.stdout.isTTY ? process.stdout : process.stderr,
    history: new History(process.env['WINDROW_HISTORY'] ?? join(homedir(), '.windrow_history')),
    complete: (line) => complete(db, line),
    onInterrupt,
  })
}

/** Resolves with the exit status, once the store is closed. */
export async function runShell(scriptPath: string | undefined, flags: ShellFlags): Promise<number> {
  const script = scriptPath === undefined ? undefined : await openScript(scriptPath)
  const [db, parser, { Shell, statusFor }] = await Promise.all([
    openStore(flags),
    Parser.load(),
    import('../shell/shell.js'),
  ])
  let terminal: Terminal | undefined
  try {
    const dialect = flags.hbase2 ? HBASE2 : TEXTBOOK
    if (!script && process.stdin.isTTY) {
      terminal = await openTerminal(db, () => shell.interrupt())
      const banner = `Windrow ${VERSION} on ${flags.connect ?? flags.data}, ${dialect.title}`
      process.stderr.write(safeText(`${banner}\nType help for the commands, and exit to leave.\n`))
    }
    const shell = new Shell({
      db,
      parser,
      input: script ?? terminal ?? new StreamLines(process.stdin),
      answers: script && new StreamLines(process.stdin),
      stdout: process.stdout,
      stderr: process.stderr,
      dialect,
      json: flags.json ?? false,
      stopsAtFirstError: flags.noninteractive ?? false,
      version: VERSION,
    })
    // A second signal of the same kind ends the process at once, which the WAL makes safe.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.once(signal, () => shell.stop(statusFor(signal)))
    }
    return await shell.run()
  } finally {
    terminal?.close()
    await db.close()
  }
}
