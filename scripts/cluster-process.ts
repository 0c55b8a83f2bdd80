import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { tether } from './zookeeper/java.js'

const BIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const START_TIMEOUT_MS = 60_000
const KEPT_OUTPUT_LENGTH = 100_000

export interface ProcessOptions {
  /** Added to this process's variables, of which those named WINDROW_* are not passed on. */
  readonly env?: Record<string, string>
  /** Gets each line of stdout and stderr. */
  readonly onLine?: (line: string) => void
}

export interface WindrowProcess {
  readonly url: string
  readonly child: ChildProcess
  /** Resolves with its exit status, or with null if a signal ended it. */
  readonly ended: Promise<number | null>
  /** The end of what it has printed. */
  output(): string
  /** By default it drains first. */
  stop(signal?: NodeJS.Signals): Promise<number | null>
}

export function environmentWith(env: Record<string, string> = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('WINDROW_'))
  return { ...Object.fromEntries(inherited), ...env }
}

/** Runs `windrow serve`, `master` or `regionserver` until it listens. It cannot outlive this process. */
export async function startWindrow(
  args: readonly string[],
  { env, onLine }: ProcessOptions = {},
): Promise<WindrowProcess> {
  // Detached, so that Ctrl-C reaches only the parent, which stops its children in order.
  const child = spawn(process.execPath, [BIN, ...args], {
    env: environmentWith(env),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  await once(child, 'spawn')
  const ended = tether(child).then(() => child.exitCode)
  const stop = (signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> => {
    child.kill(signal)
    return ended
  }
  let output = ''
  const deadline = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS)
  const url = await new Promise<string>((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        output = `${output}${line}\n`.slice(-KEPT_OUTPUT_LENGTH)
        onLine?.(line)
        if (line.endsWith('"msg":"Listening"}')) resolve((JSON.parse(line) as { url: string }).url)
      })
    }
    ended.then(() => reject(new Error(`windrow ${args[0]} did not start:\n${output}`)), reject)
  }).finally(() => clearTimeout(deadline))
  return { url, child, ended, output: () => output, stop }
}
