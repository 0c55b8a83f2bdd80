import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { stripVTControlCharacters } from 'node:util'
import { assert, onTestFinished, vi } from 'vitest'
import { environmentWith, startWindrow } from '../../scripts/cluster-process.js'

export const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** A process to talk to. It is killed when the test ends. */
export class Running {
  readonly child: ChildProcessWithoutNullStreams
  readonly ended: Promise<{ status: number | null; stdout: string; stderr: string }>
  stdout = ''
  private stderr = ''
  private seen = 0

  constructor(command: string, args: string[], cwd: string, env: Record<string, string> = {}) {
    this.child = spawn(command, args, {
      cwd,
      env: environmentWith({ HOME: cwd, TERM: 'xterm', ...env }),
    })
    this.child.stdout.setEncoding('utf8').on('data', (text: string) => (this.stdout += text))
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text))
    // A process may end with input unread.
    this.child.stdin.on('error', () => {})
    this.ended = once(this.child, 'close').then(([status]) => ({
      status,
      stdout: this.stdout,
      stderr: this.stderr,
    }))
    onTestFinished(async () => {
      this.child.kill('SIGKILL')
      await this.ended
    })
  }

  /** Sends the input, waits for the text, and returns what was printed since the last call. */
  async send(input: string, awaited: string) {
    this.child.stdin.write(input)
    const unseen = () => stripVTControlCharacters(this.stdout).slice(this.seen)
    await vi.waitFor(() => assert.include(unseen(), awaited), { timeout: 20_000, interval: 5 })
    const printed = unseen().slice(0, unseen().indexOf(awaited) + awaited.length)
    this.seen += printed.length
    return printed
  }

  finish(input: string | Uint8Array = '') {
    this.child.stdin.end(input)
    return this.ended
  }
}

/** The store is `./data` in the folder, which is also the home folder. */
export function windrow(folder: string, ...args: string[]) {
  return new Running(process.execPath, [BIN, ...args], folder)
}

export function windrowWith(env: Record<string, string>, folder: string, ...args: string[]) {
  return new Running(process.execPath, [BIN, ...args], folder, env)
}

/** A server, master or region server that listens. It is killed when the test ends. */
export async function listening(args: string[], env: Record<string, string> = {}) {
  const started = await startWindrow(args, { env })
  onTestFinished(async () => {
    await started.stop('SIGKILL')
  })
  return started
}
