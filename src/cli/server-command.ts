import { destination, type Logger, pino } from 'pino'
import { toError } from '../model/errors.js'
import { MIB } from '../model/limits.js'
import type { Listener, ListenOptions } from '../rpc/services.js'
import { checkSettings, SETTING_NAMES } from '../server/settings.js'
import { readCertificate, readSecret, readTls } from './credentials.js'
import { DEFAULT_PORTS, type Role } from './setting-table.js'
import { type GivenSettings, readSettings, required, unknownVariables } from './settings.js'
import { VERSION } from './version.js'

async function start(role: Role, given: GivenSettings, log: Logger): Promise<Listener> {
  const data = required('data', given.data)
  const settings = checkSettings(
    Object.fromEntries(SETTING_NAMES.map((name) => [name, given[name]?.value])),
  )
  const listen: ListenOptions = {
    host: given.host?.value,
    port: given.port?.value ?? DEFAULT_PORTS[role],
    tls: await readTls(given),
    secret: await readSecret(given),
    requireToken: given.requireToken?.value,
    log,
  }
  if (role === 'serve') {
    const { open } = await import('../database/open.js')
    const onError = (error: Error): void =>
      log.warn({ reason: error.message }, 'Background work failed, and will be tried again')
    const db = await open(data, { ...settings, onError })
    const { url } = await db.listen(listen).catch(async (error: unknown) => {
      await db.close()
      throw error
    })
    return { url, close: () => db.close() }
  }
  const [{ startMaster, startRegionServer }, { realWorld }] = await Promise.all([
    import('../database/cluster.js'),
    import('../database/real-world.js'),
  ])
  const world = realWorld({
    data,
    zookeeper: required('zookeeper', given.zookeeper),
    sessionTimeoutMs: given.sessionTimeoutMs?.value,
    advertise: given.advertise?.value,
    ca: given.tlsCa && (await readCertificate(given.tlsCa))[0],
    listen,
  })
  return role === 'master' ? startMaster(world) : startRegionServer(world, settings)
}

/** Runs until it is told to stop, and resolves with the exit status. */
export async function runServer(role: Role, flags: Record<string, unknown>): Promise<number> {
  const given = await readSettings(role, flags, process.env)
  // A log that cannot be written must neither stop the store nor fill its memory.
  const output = destination({ sync: true, maxLength: MIB }).on('error', () => {})
  const log = pino({ name: role }, output)
  for (const variable of unknownVariables(process.env)) {
    log.warn({ variable }, 'This variable is not a setting, and is ignored')
  }
  // A repeat changes nothing, since npm passes on a Ctrl-C that the terminal has sent already.
  const stopping = new Promise<string>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, resolve)
  })
  const server = await start(role, given, log)
  log.info({ url: server.url, data: given.data?.value, version: VERSION }, 'Listening')
  log.info({ signal: await stopping }, 'Stopping')
  try {
    await server.close()
  } catch (error) {
    log.error({ reason: toError(error).message }, 'Could not stop cleanly')
    return 1
  }
  log.info('Stopped')
  return 0
}
