import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { launchJvm, type JavaOptions } from './jvm.js'

export const SHELL_MAIN = 'org.jruby.JarBootstrapMain'
export const HFILE_MAIN = 'org.apache.hadoop.hbase.io.hfile.HFilePrettyPrinter'

export interface Outcome {
  /** Null if a signal ended the program. */
  status: number | null
  stdout: string
  stderr: string
}

export interface Conversation {
  /** Sends one line. */
  send(line: string): void
  /** The next line of its output. Rejects, with its stderr, if it has ended. */
  receive(): Promise<string>
  /** Closes its input and waits for it to end; `stdout` holds the lines not yet received. */
  close(): Promise<Outcome>
}

/** Runs a class, or a `.java` file of ../java, to its end. A failure shows in `status`. */
export async function runJava(
  main: string,
  args: string[] = [],
  options: JavaOptions & { input?: string | Uint8Array } = {},
): Promise<Outcome> {
  const { child, ended } = await launchPiped(main, args, options)
  child.stdin.end(options.input)
  const [status, stdout, stderr] = await Promise.all([
    ended,
    text(child.stdout),
    text(child.stderr),
  ])
  return { status, stdout, stderr }
}

/** Starts a program to talk to in lines, so that many requests share one JVM. */
export async function startJava(
  main: string,
  args: string[] = [],
  options: JavaOptions = {},
): Promise<Conversation> {
  const { child, ended } = await launchPiped(main, args, options)
  const stderr = text(child.stderr)
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  return {
    send(line) {
      child.stdin.write(`${line}\n`)
    },
    async receive() {
      const line = await lines.next()
      if (line.done) throw new Error(`${main} ended with status ${await ended}:\n${await stderr}`)
      return line.value
    },
    async close() {
      child.stdin.end()
      let stdout = ''
      for await (const line of lines) stdout += `${line}\n`
      return { status: await ended, stdout, stderr: await stderr }
    },
  }
}

/** Pipes a script to `hbase shell`. With the default `-n` it stops at the first error. */
export function runShell(
  server: NonNullable<JavaOptions['server']>,
  script: string,
  args: string[] = ['-n'],
): Promise<Outcome> {
  return runJava(SHELL_MAIN, args, { server, input: `${script.trimEnd()}\n` })
}

/** Runs `hbase hfile`, which needs no server. */
export function runHFileTool(args: string[]): Promise<Outcome> {
  return runJava(HFILE_MAIN, args)
}

async function launchPiped(
  main: string,
  args: string[],
  options: JavaOptions,
): Promise<{ child: ChildProcessWithoutNullStreams; ended: Promise<number | null> }> {
  const jvm = await launchJvm(main, args, options)
  const child = jvm.child as ChildProcessWithoutNullStreams
  // A program may end with input unread; its status and stderr say why better than EPIPE does.
  child.stdin.on('error', () => {})
  return { child, ended: jvm.ended }
}
