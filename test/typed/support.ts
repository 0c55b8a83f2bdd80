import { expect } from 'vitest'
import type { Listing } from '../../src/index.js'

/** Follows the cursors. Every page but the last must be full, and only a first one may be empty. */
export async function allPages<T>(listing: Listing<T>, size: number) {
  let page = await listing.page(size)
  const items = [...page.items]
  while (page.next !== undefined) {
    expect(page.items).toHaveLength(size)
    expect(page.next).toMatch(/^[\w-]+$/)
    page = await listing.page(size, page.next)
    expect(page.items).not.toHaveLength(0)
    items.push(...page.items)
  }
  return items
}

export function hex(bytes: Uint8Array) {
  return Buffer.from(bytes).toString('hex')
}
