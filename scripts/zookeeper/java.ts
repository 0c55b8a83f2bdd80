import { execFile, spawn, type ChildProcess } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdir, readFile, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { claimFolder } from '../../src/coordination/folder-claim.js'

const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url))

/** Flags that buy a quick start with peak speed. */
export const QUICK_START = ['-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1']

/** The `java` command, if it is of version `oldest` or later. */
export async function findJava(oldest: number): Promise<string> {
  const home = process.env.JAVA_HOME
  const java = home ? join(home, 'bin', 'java') : 'java'
  const banner = await runTool(java, ['-version'], `a JDK, ${oldest} or later`)
  const javaVersion = Number(/version "(?:1\.)?(\d+)/.exec(banner)?.[1])
  if (!(javaVersion >= oldest)) {
    throw new Error(`JDK ${oldest} or later is needed, but ${java} is:\n${banner}`)
  }
  return java
}

/** The folder, in .cache/`name`, of the jars that `pom` names. Maven runs only when it has changed. */
export async function resolveJars(pom: string, name: string): Promise<string> {
  const cache = join(CACHE, name)
  const pomHash = createHash('sha256').update(await readFile(pom))
  const jars = join(cache, pomHash.digest('hex').slice(0, 12))
  await mkdir(cache, { recursive: true })
  while (!existsSync(jars)) {
    // One at a time, since Maven does not lock its local repository.
    const release = await claimFolder(cache)
    await (release ? download(pom, jars).finally(release) : sleep(100))
  }
  return jars
}

async function download(pom: string, jars: string): Promise<void> {
  if (existsSync(jars)) return
  // Filled aside and then renamed, so that an interrupted download is never taken for a whole one.
  const partial = `${jars}-partial-${process.pid}`
  try {
    const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${partial}`]
    await runTool('mvn', ['--batch-mode', '--quiet', '--file', pom, ...goal], 'Apache Maven')
    await rename(partial, jars)
  } finally {
    await rm(partial, { recursive: true, force: true })
  }
}

async function runTool(command: string, args: string[], product: string): Promise<string> {
  try {
    const { stdout, stderr } = await promisify(execFile)(command, args)
    return stdout + stderr
  } catch (error) {
    const { code, stdout, stderr } = error as { code: unknown; stdout: string; stderr: string }
    throw new Error(
      code === 'ENOENT'
        ? `${command} was not found. Install ${product}.`
        : `${command} ${args.join(' ')} failed:\n${stdout}${stderr}`,
    )
  }
}

/**
 * If this process ends before `child`, kills it and removes `scratchFolder`. Resolves when `child`
 * has ended and its output is closed.
 *
 * No handler of ours runs on SIGKILL, but the kernel closes our pipes. A watchdog reads one: a line
 * means that the child has ended, and the end of input that we have.
 */
export async function tether(child: ChildProcess, scratchFolder = ''): Promise<void> {
  const script = 'read -r line || { kill -9 "$1"; sleep 1; [ -z "$2" ] || rm -rf "$2"; }'
  const watchdog = spawn('sh', ['-c', script, 'watchdog', String(child.pid), scratchFolder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  child.once('exit', () => watchdog.stdin.end('\n'))
  await Promise.all([once(child, 'close'), once(watchdog, 'exit')])
}
