import { timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { BlockList, isIP } from 'node:net'
import { invalid } from '../model/errors.js'
import { Access } from './access.js'
import { PROTOCOL, STORE_HEADER } from './limits.js'
import { hashOf, type Tokens } from './tokens.js'

const MIN_SECRET_LENGTH = 16
const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')

/** Any other name could be pointed anywhere. */
export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1')
  const version = isIP(address)
  return version === 0
    ? address === 'localhost'
    : LOOPBACK.check(address, version === 4 ? 'ipv4' : 'ipv6')
}

/** The value itself is never put in a message. */
export function checkCredential(what: string, value: unknown, minLength = 1): string {
  if (typeof value === 'string' && /^[!-~]+$/.test(value) && value.length >= minLength) return value
  throw invalid(`${what} must be ${minLength} or more printable ASCII characters, with no spaces`)
}

/** Nor is this one, which may be a key. */
export function checkPem(what: string, value: unknown): Buffer {
  const pem =
    typeof value === 'string' || value instanceof Uint8Array ? Buffer.from(value) : undefined
  if (pem?.includes('-----BEGIN ')) return pem
  throw invalid(`${what} must be the contents of a PEM file, as a string or a Uint8Array`)
}

export type Admission =
  | { readonly access: Access; readonly tokenId: string | undefined }
  | { readonly status: number; readonly reason: string }

/** Decides who may connect. */
export class Gate {
  private readonly secretHash: Buffer | undefined

  constructor(
    private readonly storeId: string,
    private readonly tokens: Tokens,
    secret: string | undefined,
    private readonly needsToken: boolean,
  ) {
    this.secretHash =
      secret === undefined
        ? undefined
        : hashOf(checkCredential('The secret', secret, MIN_SECRET_LENGTH))
  }

  async admit({ headers }: IncomingMessage): Promise<Admission> {
    if (headers['sec-websocket-protocol'] !== PROTOCOL) {
      return { status: 400, reason: `This server speaks the protocol ${PROTOCOL}` }
    }
    // Before the token, which another store would not know: the caller should look elsewhere.
    const isMeant = (headers[STORE_HEADER] ?? this.storeId) === this.storeId
    return isMeant
      ? this.identify(headers)
      : { status: 410, reason: 'Another store is at this address' }
  }

  private async identify(headers: IncomingMessage['headers']): Promise<Admission> {
    const { authorization, host = '' } = headers
    if (authorization !== undefined) {
      const token = authorization.replace(/^Bearer /, '')
      if (this.secretHash && timingSafeEqual(this.secretHash, hashOf(token)))
        return { access: Access.ALL, tokenId: undefined }
      const info = await this.tokens.verify(token)
      return info
        ? { access: new Access(info.grants), tokenId: info.id }
        : { status: 401, reason: 'The token is unknown or revoked' }
    }
    if (this.needsToken)
      return { status: 401, reason: 'A token is needed: pass it to open(), or set WINDROW_TOKEN' }
    // Browsers always send an Origin, and a name that was pointed at loopback shows in the Host.
    const isFromPage = headers.origin !== undefined || headers['sec-websocket-origin'] !== undefined
    if (isFromPage || !isLoopback(host.replace(/:\d+$/, ''))) {
      return {
        status: 403,
        reason: 'Without a token, only programs that ask for localhost are let in',
      }
    }
    return { access: Access.ALL, tokenId: undefined }
  }
}
