import { createServer, createServerModuleRunner } from 'vite'

// A linked package is loaded by Vite, anew at each reload, as `noExternal` has it here.
const ssr = process.argv[2] === 'inline' ? { noExternal: ['windrow'] } : {}
const server = await createServer({
  ssr,
  logLevel: 'warn',
  server: { middlewareMode: true, ws: false },
})
await createServerModuleRunner(server.environments.ssr, { hmr: { logger: false } }).import(
  './main.js',
)
