import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

/** As porcupine/main.go reads it. */
export interface Call {
  row: string
  caller: number
  kind: 'get' | 'put' | 'delete' | 'swap'
  value: string
  expected?: string
  applied?: boolean
  unknown?: boolean
  start: number
  end: number
}

export interface Verdict {
  calls: number
  illegal: string[]
  undecided: string[]
}

export type Checker = (history: readonly Call[]) => Promise<Verdict>

const SOURCE = fileURLToPath(new URL('porcupine', import.meta.url))
const run = promisify(execFile)

export const toLines = (history: readonly Call[]) =>
  history.map((call) => `${JSON.stringify(call)}\n`).join('')

/** The checker is kept in `folder`, and draws there each row that it rejects. */
export async function buildChecker(folder: string): Promise<Checker> {
  const program = join(folder, 'porcupine')
  await run('go', ['build', '-buildvcs=false', '-o', program], { cwd: SOURCE }).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('go was not found. Install Go 1.21 or later.') : error
  })
  return async (history) => {
    const checking = run(program, [folder])
    checking.child.stdin!.end(toLines(history))
    return JSON.parse((await checking).stdout) as Verdict
  }
}

/** One row of a real history, renamed, in which a get returns a value that had been overwritten. */
export function withStaleRead(history: readonly Call[]): Call[] {
  for (const put of history.filter(({ kind }) => kind === 'put')) {
    const calls = history.filter(({ row }) => row === put.row)
    const next = calls.find(({ kind, start }) => kind === 'put' && start > put.end)
    const get = next && calls.find(({ kind, start }) => kind === 'get' && start > next.end)
    if (!get) continue
    return calls.map((call) => ({
      ...call,
      row: 'doctored',
      value: call === get ? put.value : call.value,
    }))
  }
  throw new Error('The history has no get after two puts')
}
