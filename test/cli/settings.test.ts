import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { beforeEach, expect, test } from 'vitest'
import { readSecret } from '../../src/cli/credentials.js'
import { readSettings } from '../../src/cli/settings.js'
import { temporaryFolder } from '../support/store.js'

const SECRET = 'correct-horse-battery-staple'

let folder: string
let config: string
beforeEach(async () => {
  folder = await temporaryFolder()
  config = join(folder, 'windrow.json')
})

async function read(file: string | Buffer, flags = {}, environment = {}) {
  await writeFile(config, file)
  return readSettings('master', { config, ...flags }, environment)
}

test('paths in a config file are relative to it, and others to the working folder', async () => {
  const given = await read('\uFEFF{"data": "store",\r\n"tlsKey": "a"}\r\n', { tlsKey: 'b' })
  expect(given.data?.value).toBe(join(folder, 'store'))
  expect(given.tlsKey?.value).toBe(resolve('b'))
})

test('a variable turns off what the file turns on', async () => {
  const given = await read('{"requireToken": true}', {}, { WINDROW_REQUIRE_TOKEN: 'false' })
  expect(given.requireToken).toEqual({ value: false, origin: 'WINDROW_REQUIRE_TOKEN' })
})

test('the secret and its file are one setting', async () => {
  const secretFile = join(folder, 'secret')
  await writeFile(secretFile, `\uFEFF${SECRET}-file\r\n`)
  const environment = { WINDROW_SECRET: SECRET }
  expect(await readSecret(await read('{}', { secretFile }, environment))).toBe(`${SECRET}-file`)
  expect(await readSecret(await read('{"secretFile": "secret"}', {}, environment))).toBe(SECRET)
  await expect(read(JSON.stringify({ secret: SECRET, secretFile }))).rejects.toThrow('not both')
})

test.each([
  [{ port: '7e3' }, {}, "--port must be an integer from 0 to 65535, not '7e3'"],
  [{ flushSizeBytes: '64MB' }, {}, '--flush-size-bytes must be an integer from 1024 to'],
  [{ host: 'localhost:7470' }, {}, "--host must be a host's name or address, with no port"],
  [{ advertise: 'db1' }, {}, '--advertise must be host:port'],
  [{ data: 'hdfs://namenode/windrow' }, {}, '--data must be the path of a folder: hdfs:// is not'],
  [{}, { WINDROW_DATA: 's3://bucket' }, 'WINDROW_DATA must be the path of a folder: s3:// is not'],
  [{}, { WINDROW_DATA: '~/data' }, 'WINDROW_DATA starts with ~'],
  [{}, { WINDROW_DATA: '' }, 'WINDROW_DATA must not be empty'],
  [{}, { WINDROW_SECRET: '' }, 'WINDROW_SECRET must be 16 or more'],
  [{}, { WINDROW_ZOOKEEPER: '2181' }, "WINDROW_ZOOKEEPER: ZooKeeper's hosts must be like"],
  [{}, { WINDROW_REQUIRE_TOKEN: 'yes' }, "WINDROW_REQUIRE_TOKEN must be true or false, not 'yes'"],
  [{}, { WINDROW_SESSION_TIMEOUT_MS: '5' }, 'WINDROW_SESSION_TIMEOUT_MS must be an integer from'],
])('%j %j is refused', async (flags, environment, message) => {
  await expect(read('{}', flags, environment)).rejects.toThrow(message)
})

test.each([
  ['{"memstoreBytes": 1}', /^memstoreBytes in .*windrow.json must be an integer from 16384/],
  ['{"memstoreBytes": null}', /^memstoreBytes in .* must not be null/],
  ['{"require-token": true}', /^'require-token' in .* is not a setting.* mean 'requireToken'\?$/],
  ['{"__proto__": {}}', /is not a setting/],
  ['[]', /must hold a JSON object/],
  [`{\n"secret": "${SECRET}"\n"port": 1}`, /is not valid JSON, at line 3: /],
  [`{"secret": ${SECRET}}`, /is not valid JSON/],
  [`{"secret": ["${SECRET}"]}`, /^secret in .* must be 16 or more/],
  [`{"secret": "${SECRET} "}`, /no spaces/],
  [Buffer.from('\uFEFF{}', 'utf16le'), /Save it as UTF-8/],
])('the file %s is refused, and no secret is shown', async (file, message) => {
  const error = await read(file).catch((thrown) => thrown)
  expect(error.message).toMatch(message)
  expect(error.message).not.toContain('correct')
})

test('a config file that is missing, a folder, or meant for a cluster', async () => {
  const serve = (path: string) => readSettings('serve', {}, { WINDROW_CONFIG: path })
  await expect(serve(config)).rejects.toThrow('there is no such file')
  await mkdir(join(folder, 'etc'))
  await expect(serve(join(folder, 'etc'))).rejects.toThrow(/Cannot read the config file.*EISDIR/)
  await writeFile(config, '{"zookeeper": "localhost"}')
  await expect(serve(config)).rejects.toThrow('is not a setting of windrow serve')
})
