import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Inbox } from './inbox.js'
import { QueryError } from './query.js'
import { ABOVE_ALL_IDS } from './schema.js'
import { suggestions } from './suggestions.js'

const PAGE_FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/page.js', { name: 'page.js', type: 'text/javascript' }],
  ['/page.css', { name: 'page.css', type: 'text/css' }],
])

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
}

export interface InboxServer extends AsyncDisposable {
  /** A secret link to this inbox. It lasts as long as the server. */
  linkTo(inbox: Inbox): string
}

class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

/** Serves the page on loopback. A request never names a user: its token alone chooses the inbox. */
export async function serve(port: number, onError: (error: unknown) => void): Promise<InboxServer> {
  // By the token's hash, so that the time of a look-up says nothing of any token.
  const inboxes = new Map<string, Inbox>()
  const hash = (token: string): string => createHash('sha256').update(token).digest('hex')

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = checkedUrl(request)
    const file = PAGE_FILES.get(url.pathname)
    if (file && request.method === 'GET') {
      return send(
        response,
        200,
        file.type,
        await readFile(new URL(`page/${file.name}`, import.meta.url)),
      )
    }
    const inbox = inboxes.get(hash(request.headers.authorization?.replace(/^Bearer /, '') ?? ''))
    if (!inbox) throw new Refusal(401, 'Open the link that the demo printed when it last started.')
    sendJson(response, 200, await call(inbox, request.method, url))
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      if (error instanceof Refusal)
        return sendJson(response, error.status, { error: error.message })
      if (error instanceof QueryError) return sendJson(response, 400, { error: error.message })
      onError(error)
      sendJson(response, 500, { error: 'That failed. The terminal says why.' })
    })
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  return {
    linkTo(inbox) {
      const token = randomBytes(24).toString('base64url')
      inboxes.set(hash(token), inbox)
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}/#${token}`
    },
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

/** Another site could point its own name at 127.0.0.1, or have the browser call this one. */
function checkedUrl({ headers: { host = '', origin }, url = '' }: IncomingMessage): URL {
  const isOwnHost = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(host)
  if (!isOwnHost || (origin !== undefined && origin !== `http://${host}`)) {
    throw new Refusal(403, 'Only the page itself may call this server.')
  }
  if (!URL.canParse(url, 'http://localhost')) throw new Refusal(400, 'That is not a URL.')
  return new URL(url, 'http://localhost')
}

async function call(inbox: Inbox, method: string | undefined, url: URL): Promise<object> {
  const query = url.searchParams.get('q') ?? ''
  if (method === 'GET' && url.pathname === '/api/search') {
    const before = url.searchParams.get('before')
    const [page, completions] = await Promise.all([
      inbox.search(query, before === null ? undefined : messageId(before)),
      inbox.complete(query),
    ])
    return { user: inbox.user, ...page, suggestions: suggestions(query, page.hits, completions) }
  }
  const id = /^\/api\/messages\/(.*)/.exec(url.pathname)?.[1]
  if (id === undefined || (method !== 'GET' && method !== 'DELETE')) {
    throw new Refusal(404, 'There is no such call.')
  }
  const result =
    method === 'GET'
      ? await inbox.read(messageId(id), query)
      : (await inbox.delete(messageId(id))) && {}
  if (!result) throw new Refusal(404, 'There is no such message.')
  return result
}

function messageId(text: string): bigint {
  if (/^\d{1,19}$/.test(text) && BigInt(text) < ABOVE_ALL_IDS) return BigInt(text)
  throw new Refusal(400, 'That is not a message id.')
}

/** Ids go as strings: a JSON number would lose their low bits. */
function sendJson(response: ServerResponse, status: number, body: object): void {
  const json = JSON.stringify(body, (_, value: unknown) =>
    typeof value === 'bigint' ? String(value) : value,
  )
  send(response, status, 'application/json', json)
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body)
}
