import { type Command, Option } from 'commander'
import type { Database } from '../client/database.js'

export interface StoreFlags {
  readonly data: string
  readonly connect?: string
  readonly tlsCa?: string
}

/** Adds the flags that say which store a command works on. */
export function withStoreFlags(
  command: Command,
  dataHelp = "the store's folder, which is created if need be",
): Command {
  const connect = new Option(
    '--connect <urls>',
    'a server, or some of a cluster: ws://host:port[,...]; a token comes from WINDROW_TOKEN',
  )
  const tlsCa = new Option('--tls-ca <file>', 'the authority to trust for wss://, in PEM')
  return command
    .option('--data <dir>', dataHelp, './data')
    .addOption(connect.conflicts('data'))
    .addOption(tlsCa.env('WINDROW_TLS_CA'))
}

export async function openStore({ data, connect, tlsCa }: StoreFlags): Promise<Database> {
  const { open } = await import('../database/open.js')
  if (connect === undefined) return open(data)
  const { readCertificate } = await import('./credentials.js')
  const [ca] = tlsCa ? await readCertificate({ origin: '--tls-ca', value: tlsCa }) : []
  return open(
    connect.split(',').map((url) => url.trim()),
    { tls: { ca } },
  )
}
