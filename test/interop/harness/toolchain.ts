import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export interface Toolchain {
  /** The `java` command. */
  java: string
  /** The folder that holds HBase's jars. */
  jars: string
}

const POM = fileURLToPath(new URL('../pom.xml', import.meta.url))
const CACHE = fileURLToPath(new URL('../../../.cache/hbase', import.meta.url))
const OLDEST_JAVA = 17

let found: Promise<Toolchain> | undefined

/** Finds Java and HBase's jars. Maven runs only when pom.xml has changed. */
export function toolchain(): Promise<Toolchain> {
  found ??= findJava().then(async (java) => ({ java, jars: await resolveJars() }))
  return found
}

async function findJava(): Promise<string> {
  const home = process.env.JAVA_HOME
  const java = home ? join(home, 'bin', 'java') : 'java'
  const banner = await runTool(java, ['-version'], `a JDK, ${OLDEST_JAVA} or later`)
  const javaVersion = Number(/version "(\d+)/.exec(banner)?.[1])
  if (!(javaVersion >= OLDEST_JAVA)) {
    throw new Error(`HBase needs JDK ${OLDEST_JAVA} or later, but ${java} is:\n${banner}`)
  }
  return java
}

async function resolveJars(): Promise<string> {
  const pomHash = createHash('sha256').update(await readFile(POM))
  const jars = join(CACHE, pomHash.digest('hex').slice(0, 12))
  if (existsSync(jars)) return jars

  // Filled aside and then renamed, so that an interrupted download is never taken for a whole one.
  await mkdir(CACHE, { recursive: true })
  const partial = await mkdtemp(`${jars}-partial-`)
  try {
    const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${partial}`]
    await runTool('mvn', ['--batch-mode', '--quiet', '--file', POM, ...goal], 'Apache Maven')
    await rename(partial, jars)
  } catch (error) {
    // A concurrent run may have finished first.
    if (!existsSync(jars)) throw error
  } finally {
    await rm(partial, { recursive: true, force: true })
  }
  return jars
}

async function runTool(command: string, args: string[], product: string): Promise<string> {
  try {
    const { stdout, stderr } = await promisify(execFile)(command, args)
    return stdout + stderr
  } catch (error) {
    const { code, stdout, stderr } = error as { code: unknown; stdout: string; stderr: string }
    throw new Error(
      code === 'ENOENT'
        ? `Cannot run HBase: ${command} was not found. Install ${product}.`
        : `${command} ${args.join(' ')} failed:\n${stdout}${stderr}`,
    )
  }
}
