import { getHeapStatistics } from 'node:v8'
import { MIB } from '../../model/limits.js'
import { ScriptError } from './errors.js'

export const MAX_STATEMENT_BYTES = 16 * MIB
const MAX_STRING_BYTES = 32 * MIB
export const MAX_ITEMS = 2_000_000
export const MAX_INTEGER_BITS = 65_536
/** Of method calls, and of arrays and hashes within each other. */
export const MAX_DEPTH = 500

const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS)
const NEGATIVE_BOUND = -INTEGER_BOUND
const BYTES_PER_ITEM = 8
let bytesSinceHeapCheck = 0

/** Values within their limits can still add up. The store shares this heap, so stop well short. */
export function checkHeap(): void {
  bytesSinceHeapCheck = 0
  const heap = getHeapStatistics()
  if (heap.used_heap_size > heap.heap_size_limit / 2) {
    throw new ScriptError("The script's values take too much memory")
  }
}

function allocating(bytes: number): void {
  bytesSinceHeapCheck += bytes
  if (bytesSinceHeapCheck > MAX_STRING_BYTES) checkHeap()
}

export function checkStringLength(length: number): void {
  if (length > MAX_STRING_BYTES) {
    throw new ScriptError(`A string may hold at most ${MAX_STRING_BYTES} bytes`)
  }
  allocating(length)
}

export function checkItemCount(count: number): void {
  if (count > MAX_ITEMS) {
    throw new ScriptError(`An array or hash may hold at most ${MAX_ITEMS} items`)
  }
  allocating(Math.min(count, 1024) * BYTES_PER_ITEM)
}

export function integerTooLarge(): ScriptError {
  return new ScriptError(`An integer may have at most ${MAX_INTEGER_BITS} bits`)
}

export function checkIntegerSize(value: bigint): bigint {
  if (value >= INTEGER_BOUND || value <= NEGATIVE_BOUND) throw integerTooLarge()
  return value
}

export function tooDeep(): ScriptError {
  return new ScriptError('This is nested too deeply')
}

/** Joins strings, and stops taking parts as soon as they are too long together. */
export function joinWithin<T>(
  items: Iterable<T>,
  toPart: (item: T) => string,
  separator = '',
): string {
  const parts: string[] = []
  let length = 0
  for (const item of items) {
    const part = toPart(item)
    length += part.length + separator.length
    if (length > MAX_STRING_BYTES + separator.length) break
    parts.push(part)
  }
  checkStringLength(length - separator.length)
  return parts.join(separator)
}

export function collect<T>(items: Iterable<T>): T[] {
  const list: T[] = []
  for (const item of items) if (list.push(item) > MAX_ITEMS) break
  allocating(list.length * BYTES_PER_ITEM)
  checkItemCount(list.length)
  return list
}
