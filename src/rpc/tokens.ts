import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { FileSystem } from '../fs/file-system.js'
import { encodeValue, readValue } from '../fs/stored-value.js'
import { NO_BYTES } from '../model/bytes.js'
import { checkChoice, checkFilledList, checkString, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { checkNamespaceName, checkTableName } from '../model/names.js'
import { EVERYTHING, type Grant, RIGHTS } from './access.js'

const TOKEN_FORMAT = { magic: 'WTOK', version: 1 }
const TOKEN = /^wrt_([0-9a-f]{12})_[\w-]{43}$/
const ID = /^[0-9a-f]{12}$/
const REVOKED = '.revoked'

export interface TokenInfo {
  readonly id: string
  readonly name: string
  readonly grants: readonly Grant[]
  readonly createdAtMs: number
}

interface StoredToken extends TokenInfo {
  readonly hash: Uint8Array
}

export function hashOf(secret: string): Buffer {
  return createHash('sha256').update(secret).digest()
}

function checkGrant({ right, scope }: Grant): Grant {
  checkChoice('A right', right, RIGHTS)
  if (scope === EVERYTHING) return { right, scope }
  return {
    right,
    scope: scope.startsWith('@') ? `@${checkNamespaceName(scope.slice(1))}` : checkTableName(scope),
  }
}

/**
 * A store's tokens, as `tokens/<id>` with a hash in it and perhaps `tokens/<id>.revoked`. Neither
 * ever changes, so they can be made while the store runs, with no lock.
 */
export class Tokens {
  private readonly directory: string

  constructor(
    private readonly fs: FileSystem,
    root: string,
  ) {
    this.directory = `${root}/tokens`
  }

  /** Returns the token, which is not stored and cannot be had again. */
  async create(name: string, grants: readonly Grant[]): Promise<string> {
    checkFilledList("A token's rights", grants)
    const id = randomBytes(6).toString('hex')
    const token = `wrt_${id}_${randomBytes(32).toString('base64url')}`
    const info = {
      id,
      name: checkString('A name', name),
      grants: grants.map(checkGrant),
      createdAtMs: Date.now(),
    }
    const contents = encodeValue(TOKEN_FORMAT, { ...info, hash: hashOf(token) })
    return (await this.fs.createIfAbsent(`${this.directory}/${id}`, contents))
      ? token
      : this.create(name, grants)
  }

  async revoke(id: string): Promise<void> {
    if (!(await this.liveIds()).has(id))
      throw invalid(`There is no token with the id ${show(id.slice(0, 16))}`)
    await this.fs.createIfAbsent(`${this.directory}/${id}${REVOKED}`, NO_BYTES)
  }

  async list(): Promise<TokenInfo[]> {
    const tokens = await Promise.all(Array.from(await this.liveIds(), (id) => this.read(id)))
    return tokens
      .map(({ hash: _hash, ...info }) => info)
      .sort((a, b) => a.createdAtMs - b.createdAtMs)
  }

  async liveIds(): Promise<Set<string>> {
    const names = new Set((await this.fs.list(this.directory)).map(({ name }) => name))
    return new Set([...names].filter((name) => ID.test(name) && !names.has(name + REVOKED)))
  }

  /** Undefined unless it is a token of this store that is not revoked. */
  async verify(token: string): Promise<TokenInfo | undefined> {
    const id = TOKEN.exec(token)?.[1]
    if (id === undefined || !(await this.liveIds()).has(id)) return undefined
    const stored = await this.read(id)
    return timingSafeEqual(stored.hash, hashOf(token)) ? stored : undefined
  }

  private read(id: string): Promise<StoredToken> {
    return readValue<StoredToken>(this.fs, `${this.directory}/${id}`, TOKEN_FORMAT)
  }
}
