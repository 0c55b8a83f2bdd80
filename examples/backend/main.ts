import { once } from 'node:events'
import { promisify } from 'node:util'
import { serve } from '@hono/node-server'
import { open } from 'windrow'
import { createApp } from './app.js'

const { STORE = './data', PORT = '3000' } = process.env

await using db = await open(STORE)
const { fetch } = await createApp(db)
const server = serve({ fetch, hostname: '127.0.0.1', port: Number(PORT) }, ({ port }) =>
  console.log(`Listening on http://127.0.0.1:${port}`),
)

await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
await promisify(server.close.bind(server))()
