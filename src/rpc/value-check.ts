import { checkInteger, checkList, checkRecord, show } from '../model/check.js'
import { invalid } from '../model/errors.js'
import { MAX_CELL_BYTES } from '../model/limits.js'
import { checkRowLength } from '../model/table-options.js'

/* Regions trust what they are given. The checks make that true of what comes from a socket. */

export const ANY = Number.MAX_SAFE_INTEGER

export function checkFields(what: string, value: unknown): Record<string, unknown> {
  checkRecord(what, value)
  return value as Record<string, unknown>
}

export function checkItems<T>(
  what: string,
  value: unknown,
  maxLength: number,
  check: (item: unknown) => T,
): T[] {
  checkList(what, value)
  checkInteger(`The length of ${what}`, (value as unknown[]).length, 0, maxLength)
  return (value as unknown[]).map(check)
}

export function optional<T>(value: unknown, check: (value: unknown) => T): T | undefined {
  return value === undefined || value === null ? undefined : check(value)
}

export function checkBinary(what: string, value: unknown, maxLength = MAX_CELL_BYTES): Uint8Array {
  if (!(value instanceof Uint8Array)) throw invalid(`${what} must be binary, not ${show(value)}`)
  checkInteger(`The length of ${what}`, value.length, 0, maxLength)
  return value
}

export function checkRowKey(value: unknown): Uint8Array {
  const row = checkBinary('a row key', value)
  checkRowLength('A row key', row.length)
  return row
}

export function checkRegionId(value: unknown): number {
  return checkInteger('A region id', value, 0, ANY)
}
