import { randomUUID } from 'node:crypto'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { HTTPException } from 'hono/http-exception'
import type { Database } from 'windrow'
import { z } from 'zod'
import { body, failure, paging } from './requests.js'
import * as tables from './tables.js'

const MAX_BODY_BYTES = 16 * 1024

const AsOf = z.object({ at: z.iso.datetime({ offset: true }).optional() })
const View = z.object({ url: z.url({ protocol: /^https?$/ }) })

export async function createApp(db: Database): Promise<Hono> {
  const customers = await db.ensure(tables.customers)
  const pages = await db.ensure(tables.pages)
  const activity = await db.ensure(tables.activity)

  const app = new Hono()
  app.onError(failure)
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (c) => c.json({ error: 'The body is too large' }, 413),
    }),
  )

  app.put('/customers/:id/address', async (c) => {
    await customers.put([c.req.param('id')], { shipping: { address: await body(c) } })
    return c.body(null, 204)
  })

  app.get('/customers/:id/address', async (c) => {
    const { at } = AsOf.parse(c.req.query())
    const timeRange = at ? ([0, Math.max(Date.parse(at) + 1, 0)] as const) : undefined
    const customer = await customers.get([c.req.param('id')], { timeRange })
    if (!customer?.shipping.address) throw new HTTPException(404, { message: 'No address' })
    return c.json(customer.shipping.address)
  })

  app.get('/customers/:id/addresses', async (c) => {
    const history = customers.versions([c.req.param('id')], 'shipping:address')
    const { items, next } = await history.page(...paging(c))
    const addresses = items.map(({ timestamp, value }) => ({ version: `${timestamp}`, ...value }))
    return c.json({ items: addresses, next })
  })

  app.delete('/customers/:id/addresses/:version{[0-9]+}', async (c) => {
    const version = BigInt(c.req.param('version'))
    await customers.delete([c.req.param('id')], { columns: ['shipping:address'], version })
    return c.body(null, 204)
  })

  app.post('/views', async (c) => {
    const { hostname, pathname } = new URL(View.parse(await body(c)).url)
    return c.json({ views: await pages.increment([hostname, pathname], 'stats:views') })
  })

  app.get('/views/:site', async (c) => {
    const { items, next } = await pages.scan({ prefix: [c.req.param('site')] }).page(...paging(c))
    const counts = items.map(({ key: [host, path], stats }) => ({ host, path, views: stats.views }))
    return c.json({ items: counts, next })
  })

  app.post('/customers/:id/activity', async (c) => {
    const [at, id] = [new Date(), randomUUID()]
    await activity.put([c.req.param('id'), at, id], { feed: { entry: await body(c) } })
    return c.json({ id, at }, 201)
  })

  app.get('/customers/:id/activity', async (c) => {
    const { items, next } = await activity.scan({ prefix: [c.req.param('id')] }).page(...paging(c))
    const entries = items.map(({ key: [, at, id], feed }) => ({ id, at, ...feed.entry }))
    return c.json({ items: entries, next })
  })

  return app
}
