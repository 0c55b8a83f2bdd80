import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { isErrno } from './os-error.js'

/** Node's own recursive mkdir reports a full or read-only disk as ENOENT. */
export async function makeDirectories(path: string): Promise<void> {
  try {
    await makeDirectory(path)
  } catch (error) {
    if (!isErrno(error, 'ENOENT') || dirname(path) === path) throw error
    await makeDirectories(dirname(path))
    await makeDirectory(path)
  }
}

async function makeDirectory(path: string): Promise<void> {
  try {
    await mkdir(path)
  } catch (error) {
    if (!isErrno(error, 'EEXIST')) throw error
  }
}
