import type { Cell } from './cell.js'
import { InputError } from './errors.js'

/*
 * A mutation travels as packed cells with tags (cell.ts), one for each operation, in the order in
 * which they apply. A timestamp of 2^63-1 asks for the server's time. Beside the stored types:
 *
 *   Delete at 2^63-1                   the newest visible version
 *   a family marker with no family     that marker in every family
 *   Increment                          the value is the amount, 8 bytes, signed
 *   Append                             the value is the suffix
 */
export const OperationType = { Increment: 100, Append: 101 } as const

export const COUNTER_BYTES = 8

export function counterValue(cell: Cell): bigint {
  if (cell.valueLength === COUNTER_BYTES) return cell.view.getBigInt64(cell.valueOffset)
  throw new InputError('NOT_A_COUNTER', `Field is not a long, it's ${cell.valueLength} bytes wide`)
}
