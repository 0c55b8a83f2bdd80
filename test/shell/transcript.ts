/*
 * A transcript is a shell session as text. `npx vitest run test/shell -u` rewrites its output.
 *
 *   $ --hbase2 --json   the flags of the statements that follow
 *   > scan 't'          a statement, run in a shell of its own on the file's one store
 *   . y                 a further line of it
 *   @ 5000              that many milliseconds pass; otherwise the clock stands still
 *   # why               a comment
 *   | text              a line that the statement printed
 */
import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { TestStore } from '../support/store.js'
import { type RunOptions, runScript } from './run.js'

const STEP = /^> .*(?:\n\. .*)*|^(?!\|).*(?=\n)/gm

export interface Transcript {
  name: string
  path: string
  /** The file without its output. A statement is one step, and so is every other line. */
  steps: string[]
}

export function transcriptsIn(folder: string): Transcript[] {
  const root = join(import.meta.dirname, 'transcripts', folder)
  return readdirSync(root).map((file) => {
    const path = join(root, file)
    return { name: basename(file, '.txt'), path, steps: readFileSync(path, 'utf8').match(STEP)! }
  })
}

/** Undefined if the step is not a statement. */
export function scriptOf(step: string) {
  return step.startsWith('> ') ? step.replace(/^[>.] /gm, '') : undefined
}

/** The whole text of the transcript as the shell answers today. */
export async function replay({ steps }: Transcript) {
  const store = await TestStore.open()
  const lines: string[] = []
  let options: RunOptions = {}
  for (const step of steps) {
    lines.push(step)
    const [mark, ...words] = step.split(' ')
    if (mark === '$')
      options = { hbase2: words.includes('--hbase2'), json: words.includes('--json') }
    if (mark === '@') store.clock.advance(Number(words[0]))
    const script = scriptOf(step)
    if (script === undefined) continue
    const { output } = await runScript(store.db, `${script}\n`, options)
    const steady = output.replace(/\d+\.\d{4} seconds/g, 'N seconds')
    const printed = steady.match(/.*\n|.+/g) ?? []
    lines.push(...printed.map((line) => `| ${line}`.trimEnd()))
  }
  return `${lines.join('\n')}\n`
}
