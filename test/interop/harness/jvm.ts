import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { QUICK_START, tether } from '../../../scripts/zookeeper/java.js'
import { toolchain } from './toolchain.js'

/** Properties of hbase-site.xml. */
export type Settings = Record<string, string | number | boolean>

export interface JavaOptions {
  /** The server that HBase's client finds through `HBaseConfiguration.create()`. */
  server?: { settings: Settings }
  /** Added to hbase-site.xml, over all others. */
  settings?: Settings
  /** Replaces the default flags, which buy a quick start with peak speed: a benchmark sets this. */
  jvmOptions?: string[]
}

export interface Jvm {
  child: ChildProcess
  /** Its java.io.tmpdir, which is removed when it ends. */
  folder: string
  /** The exit status, null after a signal. Resolves once its output is closed and `folder` gone. */
  ended: Promise<number | null>
}

const PROGRAMS = fileURLToPath(new URL('../java', import.meta.url))
const RUBY_OVERRIDES = fileURLToPath(new URL('ruby', import.meta.url))
const LOG_CONFIGURATION = fileURLToPath(new URL('log4j2.properties', import.meta.url))

export { QUICK_START }

const OPENED_PACKAGES = [
  'java.base/java.io',
  'java.base/java.lang',
  'java.base/java.lang.reflect',
  'java.base/java.nio',
  'java.base/java.util',
  'java.base/java.util.concurrent',
  'java.base/jdk.internal.misc',
  'java.base/jdk.internal.ref',
  'java.base/sun.net.dns',
  'java.base/sun.net.util',
  'java.base/sun.nio.ch',
  'java.security.jgss/sun.security.krb5',
]

const CODECS = 'org.apache.hadoop.hbase.io.compress.aircompressor'
const COMMON_SETTINGS: Settings = {
  'hbase.io.compress.snappy.codec': `${CODECS}.SnappyCodec`,
  'hbase.io.compress.lz4.codec': `${CODECS}.Lz4Codec`,
  'hbase.io.compress.zstd.codec': `${CODECS}.ZstdCodec`,
  'hbase.unsafe.stream.capability.enforce': false,
}

// Left to its defaults, a client would join whatever ZooKeeper runs on this machine's port 2181.
const NO_SERVER: Settings = { 'hbase.client.registry.impl': 'pass.the.server.option.to.connect' }

/** Starts `main`, a class name or a `.java` file of ../java. The JVM cannot outlive this process. */
export async function launchJvm(
  main: string,
  args: string[],
  options: JavaOptions,
  stdio: StdioOptions = 'pipe',
): Promise<Jvm> {
  const { java, jars } = await toolchain()
  const folder = await mkdtemp(join(tmpdir(), 'windrow-hbase-'))
  const settings = {
    ...COMMON_SETTINGS,
    ...(options.server?.settings ?? NO_SERVER),
    ...options.settings,
  }
  await writeFile(join(folder, 'hbase-site.xml'), siteXml(settings))

  const flags = [
    ...OPENED_PACKAGES.map((name) => `--add-opens=${name}=ALL-UNNAMED`),
    '-XX:-UsePerfData',
    '-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true',
    '-Djava.net.preferIPv4Stack=true',
    '-Dfile.encoding=UTF-8',
    '-Duser.timezone=UTC',
    `-Djava.io.tmpdir=${folder}`,
    `-Dlog4j2.configurationFile=${LOG_CONFIGURATION}`,
    `-Dhbase.ruby.sources=${RUBY_OVERRIDES}`,
    `--class-path=${folder}${delimiter}${join(jars, '*')}`,
    ...(options.jvmOptions ?? QUICK_START),
  ]
  const program = main.endsWith('.java') ? resolve(PROGRAMS, main) : main
  const child = spawn(java, [...flags, program, ...args], { stdio })
  await once(child, 'spawn')
  const ended = tether(child, folder).then(async () => {
    await rm(folder, { recursive: true, force: true })
    return child.exitCode
  })
  return { child, folder, ended }
}

function siteXml(settings: Settings): string {
  const properties = Object.entries(settings).map(
    ([name, value]) =>
      `<property><name>${name}</name><value><![CDATA[${value}]]></value></property>`,
  )
  return `<configuration>\n${properties.join('\n')}\n</configuration>\n`
}
