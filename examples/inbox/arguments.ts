import { resolve } from 'node:path'
import { Command, InvalidArgumentError, Option } from 'commander'

export interface Arguments {
  readonly mailboxes: readonly string[]
  /** What to pass to `open`. */
  readonly store: string
  readonly user: string
  readonly port: number
  readonly search: string | undefined
}

interface Options extends Partial<Pick<Arguments, 'user' | 'search'>> {
  readonly data?: string
  readonly connect?: string
  readonly port: number
}

export function readArguments(): Arguments {
  const command = new Command('npm run demo:inbox --')
    .description('Indexes mail, and serves a page that searches it.')
    .argument('[MAILBOX...]', 'an mbox, a Maildir or a folder of .eml (default: a public corpus)')
    .option('--user <NAME>', 'whose mail it is (default: me, or demo for the corpus)', userName)
    .option('--data <DIR>', 'the store (default: ./data, which `npm start` opens)', fromUsersFolder)
    .addOption(
      new Option('--connect <URL>', 'a server or a cluster, in place of --data')
        .argParser(serverUrl)
        .conflicts('data'),
    )
    .option('--port <N>', "the page's port, or 0 for any that is free", portNumber, 0)
    .option('--search <QUERY>', 'print the first page of this search, and serve nothing')
    .parse()
  // npm keeps the options that come before `--`, and passes their values on as arguments.
  for (const { long } of command.options) {
    if (process.env[`npm_config_${long!.slice(2)}`] !== undefined) {
      throw new Error(`npm took ${long} for itself. Write: npm run demo:inbox -- ...`)
    }
  }
  const { user, data, connect, port, search } = command.opts<Options>()
  const mailboxes = command.args.map(fromUsersFolder)
  return {
    mailboxes,
    store: connect ?? data ?? './data',
    user: user ?? (mailboxes.length > 0 ? 'me' : 'demo'),
    port,
    search,
  }
}

/** npm runs a script in the project's folder, wherever the user typed the command. */
function fromUsersFolder(path: string): string {
  return resolve(process.env['INIT_CWD'] ?? '.', path)
}

function userName(text: string): string {
  if (text !== '') return text
  throw new InvalidArgumentError('It cannot be empty.')
}

function serverUrl(text: string): string {
  if (/^wss?:\/\//.test(text)) return text
  throw new InvalidArgumentError('It must start with ws:// or wss://.')
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.')
}
