import { randomBytes } from 'node:crypto'
import { chmod, lstat, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { syncPath } from '../../fs/descriptors.js'
import { hasCode, invalid } from '../../model/errors.js'

export interface Destination {
  readonly path: string
  readonly kind: 'file' | 'folder'
  /** Only a file can be. */
  readonly overwrite: boolean
}

/** Returns the mode of what may be replaced, if anything is there. */
async function checkFree({ path, kind, overwrite }: Destination): Promise<number | undefined> {
  const found = await lstat(path).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT')) throw error
  })
  if (!found) return undefined
  if (kind === 'folder') {
    if (found.isDirectory() && (await readdir(path)).length === 0) return found.mode
    throw invalid(`${path} exists already. HFiles go to a new or empty folder.`)
  }
  if (!found.isFile()) throw invalid(`${path} exists already, and is not a plain file`)
  if (!overwrite) throw invalid(`${path} exists already. Pass --overwrite to replace it.`)
  return found.mode
}

/**
 * Lets `write` fill and sync a hidden file or folder beside the destination, which gets its name
 * only once it is complete.
 */
export async function writeThroughDraft(
  destination: Destination,
  write: (draft: string) => Promise<void>,
): Promise<void> {
  const mode = await checkFree(destination)
  const path = resolve(destination.path)
  const name = `.${basename(path).slice(0, 50)}.${randomBytes(4).toString('hex')}.partial`
  const draft = join(dirname(path), name)
  await mkdir(dirname(path), { recursive: true })
  await (destination.kind === 'folder' ? mkdir(draft) : writeFile(draft, '', { flag: 'wx' }))
  try {
    // What was private stays so.
    if (mode !== undefined) await chmod(draft, mode | 0o200)
    await write(draft)
    await syncPath(draft)
    await checkFree(destination)
    await rename(draft, path)
    await syncPath(dirname(path))
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
}
