import { existsSync } from 'node:fs'
import { readFile, rm, writeFile } from 'node:fs/promises'
import { hostname } from 'node:os'
import { basename, isAbsolute } from 'node:path'
import { StateError } from '../model/errors.js'

// The holder file is one line for people to read. It decides nothing: the locks do.
const HOLDER_FILE = 'holder'
const HOLDER_LINE = /^process \d+ \P{C}{1,1000}$/u

export async function recordHolder(folder: string): Promise<void> {
  const line = `process ${process.pid} (${command()}) on ${hostname()} since ${new Date().toISOString()}`
  await forgetHolder(folder)
  await writeFile(`${folder}/${HOLDER_FILE}`, `${line}\n`)
}

export function forgetHolder(folder: string): Promise<void> {
  return rm(`${folder}/${HOLDER_FILE}`, { force: true, recursive: true })
}

export async function lockedError(storePath: string, folder: string): Promise<StateError> {
  const line = (await readFile(`${folder}/${HOLDER_FILE}`, 'utf8').catch(() => '')).trim()
  const holder = HOLDER_LINE.test(line) ? line : 'another process or thread'
  const isOurs = line.startsWith(`process ${process.pid} (`) && line.includes(` on ${hostname()} `)
  const where = isOurs
    ? ' That is this process, in another thread or context or with another `fs`.'
    : ''
  return new StateError(
    'LOCKED',
    `The store at ${storePath} is in use by ${holder}.${where} ` +
      'To share it, have that process call db.listen(), or run `windrow serve`, and connect to its URL.',
  )
}

/** The program and its script, without arguments, which may hold passwords. */
function command(): string {
  // Under `node -e` this is already an argument.
  const script = process.argv[1] ?? ''
  const words = isAbsolute(script) && existsSync(script) ? [script] : []
  return [process.execPath, ...words].map((word) => basename(word)).join(' ')
}
