#!/usr/bin/env node
import { closeSync } from 'node:fs'
import { isatty } from 'node:tty'
import { Command, Option } from 'commander'
import { hasCode, toError } from '../model/errors.js'
import { safeText } from '../shell/output/escape.js'
import { addBackupCommands } from './backup-commands.js'
import { collect } from './flag-values.js'
import { DEFAULT_PORTS, flagOf, type Role, settingsOf } from './setting-table.js'
import type { ShellFlags } from './shell-command.js'
import { withStoreFlags } from './store-flags.js'
import type { GrantFlags } from './token-command.js'
import { addTransferCommands } from './transfer-commands.js'
import { VERSION } from './version.js'

/* Each command loads its code when it runs, so that none pays for the others. */

interface HFileFlags {
  readonly file: string
  readonly printkv?: boolean
  readonly printmeta?: boolean
}

const terminals = [0, 1, 2].filter((fd) => isatty(fd))

/** An open pipe on stdin would keep the process alive. */
function exit(status: number): never {
  // Node aborts as it exits if it cannot reset a terminal, as when its window was closed.
  for (const fd of terminals) if (!isatty(fd)) closeSync(fd)
  process.exit(status)
}

const program = new Command('windrow')
  .description('A wide-column store in the style of HBase and Bigtable')
  .version(VERSION)
  .configureOutput({ outputError: (message, write) => write(safeText(message)) })

withStoreFlags(program.command('shell'))
  .description('run HBase shell commands: typed, piped in, or from a script')
  .argument('[script]', 'a file of commands to run')
  .option('-n, --noninteractive', 'stop at the first error')
  .option('--hbase2', "use HBase 2's defaults and output")
  .option('--json', 'print one JSON value a line')
  .action(async (script: string | undefined, flags: ShellFlags) => {
    const { runShell } = await import('./shell-command.js')
    exit(await runShell(script, flags))
  })

addTransferCommands(program, exit)
addBackupCommands(program, exit)

const ROLES: [Role, string][] = [
  ['serve', 'serve a store from this process'],
  ['master', "run a cluster's master, or a standby if there is one"],
  ['regionserver', "run one of a cluster's region servers"],
]

for (const [role, description] of ROLES) {
  const command = program
    .command(role)
    .description(description)
    .option('--config <file>', 'a JSON file of settings, with keys like tlsCert')
    .addHelpText(
      'after',
      '\nA flag wins over a variable like WINDROW_TLS_CERT, and that over the file.',
    )
    .action(async (flags: Record<string, unknown>) => {
      const { runServer } = await import('./server-command.js')
      exit(await runServer(role, flags))
    })
  for (const [name, { kind, help }] of settingsOf(role)) {
    const flag = kind === 'switch' ? flagOf(name) : `${flagOf(name)} <${kind}>`
    const text = name === 'port' ? `${help} (default: ${DEFAULT_PORTS[role]})` : help
    // The secret is refused as a flag. Were it unknown, the error would repeat its value.
    command.addOption(new Option(flag, text).hideHelp(kind === 'secret'))
  }
}

const token = program.command('token').description('manage the tokens that let callers in')

function tokenCommand(usage: string, description: string): Command {
  const data = new Option('--data <dir>', "the store's folder").env('WINDROW_DATA')
  return token.command(usage).description(description).addOption(data.makeOptionMandatory())
}

tokenCommand('create', 'print a new token, which cannot be shown again')
  .option('--name <name>', 'whom it is for', '')
  .option('--read <scope>', 'let it get and scan', collect)
  .option('--write <scope>', 'let it put and delete too', collect)
  .option('--admin <scope>', 'let it create, alter and drop too', collect)
  .addHelpText('after', "\nA scope is a table, @namespace, or '*' for all. Repeat a flag for more.")
  .action(async ({ data, name, ...grants }: GrantFlags & { data: string; name: string }) => {
    const { createToken } = await import('./token-command.js')
    process.stdout.write(await createToken(data, name, grants))
  })

tokenCommand('list', 'list the tokens, with their ids and rights').action(
  async ({ data }: { data: string }) => {
    const { listTokens } = await import('./token-command.js')
    process.stdout.write(await listTokens(data))
  },
)

tokenCommand('revoke <id>', 'end a token, and the connections that use it').action(
  async (id: string, { data }: { data: string }) => {
    const { revokeToken } = await import('./token-command.js')
    process.stdout.write(await revokeToken(data, id))
  },
)

program
  .command('hfile')
  .description('print what an HFile holds')
  .requiredOption('-f, --file <file>', 'the HFile')
  .option('-p, --printkv', 'print its cells, one a line')
  .option('-m, --printmeta', 'print its trailer and file info')
  .action(async ({ file, printkv = false, printmeta = false }: HFileFlags) => {
    const { printHFile } = await import('./hfile-command.js')
    await printHFile(
      { file, printCells: printkv, printMeta: printmeta || !printkv },
      process.stdout,
    )
  })

// Whoever writes sees the failure; without a listener it would also crash the process.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await program.parseAsync()
} catch (error) {
  if (!hasCode(error, 'EPIPE')) {
    process.stderr.write(`windrow: ${safeText(toError(error).message)}\n`)
    process.exitCode = 1
  }
}
