import { createHash } from 'node:crypto'
import { existsSync, realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { folderSource } from './folder-source.js'
import type { Source } from './source.js'
import { pageUrl } from './urls.js'
import { WebSource } from './web-source.js'

const NPM_MANUAL_URL = 'https://docs.npm.example/'

interface Options {
  readonly baseUrl?: string
  readonly data?: string
  readonly maxPages: number
  readonly timeout: number
}

export interface Arguments {
  readonly source: Source
  readonly data: string | undefined
  readonly maxPages: number
}

export async function readArguments(): Promise<Arguments> {
  const command = new Command('npm run demo:crawler --')
    .description("Crawls HTML into the Bigtable paper's web table.")
    .argument('[FOLDER or URL...]', "one folder, or start URLs (default: npm's own manual)")
    .option('--base-url <URL>', 'where the folder is published')
    .option('--data <DIR>', 'the store (default: ./data, which `npm start` opens)', fromUsersFolder)
    .option('--max-pages <N>', 'the most URLs to visit', positiveInteger, 10_000)
    .option('--timeout <SECONDS>', 'the longest that one request may take', positiveInteger, 30)
    .parse()
  // npm keeps the options that come before `--`, and passes their values on as arguments.
  for (const option of ['base-url', 'data', 'max-pages']) {
    if (process.env[`npm_config_${option.replace('-', '_')}`] !== undefined) {
      throw new Error(`npm took --${option} for itself. Write: npm run demo:crawler -- ...`)
    }
  }
  const options = command.opts<Options>()
  const source = await chooseSource(command.args, options)
  return { source, data: options.data, maxPages: options.maxPages }
}

async function chooseSource(args: string[], { baseUrl, timeout }: Options): Promise<Source> {
  const [first] = args
  if (first === undefined) return folderSource(npmManual(), rootUrl(baseUrl ?? NPM_MANUAL_URL))
  if (args.length > 1 || /^https?:/i.test(first)) {
    if (baseUrl !== undefined) throw new Error('--base-url goes with one folder, not with URLs')
    return new WebSource(args.map(webUrl), timeout * 1000)
  }
  const folder = fromUsersFolder(first)
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${first} is neither a folder nor a URL that starts with http:// or https://`)
  }
  return folderSource(folder, rootUrl(baseUrl ?? ownUrl(folder)))
}

function npmManual(): string {
  const manual = [
    resolve(process.env['npm_execpath'] ?? process.execPath, '../../docs/output'),
    resolve(process.execPath, '../../lib/node_modules/npm/docs/output'),
  ].find(existsSync)
  if (!manual) throw new Error("Cannot find npm's HTML manual. Give a folder or a URL to crawl")
  return manual
}

/** Were two folders to share a URL, a crawl of one would find the other's pages gone. */
function ownUrl(folder: string): string {
  const hash = createHash('sha256').update(realpathSync(folder)).digest('hex')
  return `http://folder-${hash.slice(0, 8)}.example/`
}

function webUrl(text: string): string {
  const url = pageUrl(text)
  if (!url) throw new Error(`${text} is not a URL that starts with http:// or https://`)
  return url
}

function rootUrl(text: string): string {
  const url = webUrl(text)
  if (url.includes('?')) throw new Error(`--base-url cannot have a query: ${text}`)
  return url.endsWith('/') ? url : `${url}/`
}

/** npm runs a script in the project's folder, wherever the user typed the command. */
function fromUsersFolder(path: string): string {
  return resolve(process.env['INIT_CWD'] ?? '.', path)
}

function positiveInteger(text: string): number {
  const value = Number(text)
  if (Number.isInteger(value) && value >= 1 && value <= 1_000_000) return value
  throw new InvalidArgumentError('It must be a whole number from 1 to 1000000.')
}
