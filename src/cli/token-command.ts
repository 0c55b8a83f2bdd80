import { LocalFileSystem } from '../fs/local.js'
import { invalid } from '../model/errors.js'
import { type Right, RIGHTS } from '../rpc/access.js'
import { Tokens } from '../rpc/tokens.js'
import { safeText } from '../shell/output/escape.js'
import { existingStore } from './existing-store.js'

/* Each returns what to print. None takes the folder's lock, so they work while the store runs. */

export type GrantFlags = Partial<Record<Right, string[]>>

async function tokensIn(data: string): Promise<Tokens> {
  const advice = '. Tokens are kept in a store, so open or serve it first.'
  return new Tokens(new LocalFileSystem(), await existingStore(data, advice))
}

export async function createToken(data: string, name: string, flags: GrantFlags): Promise<string> {
  const grants = RIGHTS.flatMap((right) => (flags[right] ?? []).map((scope) => ({ right, scope })))
  if (grants.length === 0) {
    throw invalid("Give --read, --write or --admin, with a table, @namespace or '*'")
  }
  if (/\p{Cc}/u.test(name)) throw invalid('--name must not hold control characters')
  return `${await (await tokensIn(data)).create(name, grants)}\n`
}

export async function listTokens(data: string): Promise<string> {
  const tokens = await (await tokensIn(data)).list()
  const rows = tokens.map(({ id, createdAtMs, grants, name }) => [
    id,
    new Date(createdAtMs).toISOString(),
    grants.map(({ right, scope }) => `${right} ${scope}`).join(', '),
    name,
  ])
  const table = [['ID', 'CREATED', 'RIGHTS', 'NAME'], ...rows]
  const widths = table[0]!.map((_, i) => Math.max(...table.map((row) => row[i]!.length)))
  const lines = table.map((row) => row.map((cell, i) => cell.padEnd(widths[i]!)).join('  '))
  return safeText(lines.map((line) => `${line.trimEnd()}\n`).join(''))
}

/** Whoever finds a token that has leaked has the whole of it, and its id is inside. */
export async function revokeToken(data: string, idOrToken: string): Promise<string> {
  const id = /^wrt_([^_]+)_/.exec(idOrToken)?.[1] ?? idOrToken
  await (await tokensIn(data)).revoke(id)
  return `Revoked ${id}\n`
}
