import { request } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { Inbox } from '../../examples/inbox/inbox.js'
import { serve } from '../../examples/inbox/server.js'
import { mail, newInbox, subjects } from './inbox-support.js'

async function twoUsers() {
  const { inbox, table } = await newInbox()
  const other = new Inbox(table, 'two')
  await inbox.add([await mail('mine', 'sea, sun and sun')])
  await other.add([await mail('theirs', 'secret')])
  const server = await serve(0, console.error)
  onTestFinished(async () => server[Symbol.asyncDispose]())
  server.linkTo(other)
  const { origin, hash } = new URL(server.linkTo(inbox))
  const call = (path: string, method = 'GET', extra = {}) =>
    new Promise<{ status: unknown; body: any }>((resolve, reject) => {
      const headers = { authorization: `Bearer ${hash.slice(1)}`, ...extra }
      request(origin, { path, method, headers }, (response) =>
        resolve(json(response).then((body) => ({ status: response.statusCode, body }))),
      )
        .on('error', reject)
        .end()
    })
  return { other, origin, call }
}

test("a user cannot search, complete, read or delete another's mail", async () => {
  const { other, call } = await twoUsers()
  const { body } = await call('/api/search?q=s&user=two')
  expect(body).toMatchObject({
    user: 'one',
    hits: [{ subject: ['mine'] }],
    suggestions: ['sun', 'sea'],
  })
  expect((await call(`/api/messages/${body.hits[0].id}`)).status).toBe(200)

  const { id } = (await other.search('')).hits[0]!
  expect((await call(`/api/messages/${id}?user=two`)).status).toBe(404)
  expect((await call(`/api/messages/${id}?user=two`, 'DELETE')).status).toBe(404)
  expect(await subjects(other, 'secret')).toEqual(['theirs'])
})

test('refuses other sites, wrong tokens and bad input', async () => {
  const { call, origin } = await twoUsers()
  const status = async (path: string, headers = {}) => (await call(path, 'GET', headers)).status
  expect(await status('/api/search', { origin })).toBe(200)
  expect(await status('/api/search', { origin: 'http://site.example' })).toBe(403)
  expect(await status('/api/search', { origin: 'null' })).toBe(403)
  expect(await status('/api/search', { host: 'localhost.site.example' })).toBe(403)
  expect(await status('/', { host: 'site.example' })).toBe(403)
  expect(await status('/api/search', { authorization: 'Bearer two' })).toBe(401)
  expect(await status('/api/search', { authorization: '' })).toBe(401)
  expect(await status('/../server.ts')).toBe(404)
  expect(await status('//')).toBe(400)
  expect(await status('/api/search?before=0')).toBe(200)
  expect(await status('/api/search?q=s&before=0')).toBe(200)
  expect(await status('/api/search?before=-1')).toBe(400)
  expect(await status('/api/messages/9223372036854775807')).toBe(400)
  expect(await status(`/api/search?q=${'a+'.repeat(101)}`)).toBe(400)
})
