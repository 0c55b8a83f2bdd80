import { constants } from 'node:os'
import { StorageError, toError, WindrowError } from '../model/errors.js'

const CODES: Record<string, StorageError['code']> = {
  ENOSPC: 'DISK_FULL',
  EDQUOT: 'DISK_FULL',
  ENOENT: 'FILE_NOT_FOUND',
}

/** Node 20 has no name for EDQUOT, only its number. */
function errnoName(error: NodeJS.ErrnoException): string {
  return error.errno === -constants.errno.EDQUOT ? 'EDQUOT' : (error.code ?? '')
}

export function isErrno(thrown: unknown, ...names: string[]): boolean {
  return names.includes(errnoName(toError(thrown)))
}

/** Words a failed system call as "Cannot <action> <path>: <cause>". */
export function storageError(action: string, path: string, thrown: unknown): Error {
  if (thrown instanceof WindrowError) return thrown
  const cause = toError(thrown)
  const name = errnoName(cause)
  const reason = name === 'EDQUOT' ? 'EDQUOT: disk quota exceeded' : cause.message
  const message = `Cannot ${action} ${path}: ${reason.replace(` '${path}'`, '')}`
  return new StorageError(CODES[name] ?? 'IO_ERROR', message, { cause })
}

export async function attempt<T>(action: string, path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work()
  } catch (error) {
    throw storageError(action, path, error)
  }
}
