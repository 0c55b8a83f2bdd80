import { NO_BYTES } from '../model/bytes.js'
import { KIB } from '../model/limits.js'

const PAGE_BYTES = 64 * KIB

/**
 * A growing run of bytes with snapshots that cost nothing. Snapshots share pages, which is safe
 * because only the original appends, and every other change copies what it touches.
 */
export class PagedBytes {
  /** Page `i` starts at `i * PAGE_BYTES`. The last may be short. */
  private pages: Uint8Array[] = []
  size = 0

  /** The snapshot must not be appended to. */
  snapshot(): PagedBytes {
    const copy = new PagedBytes()
    copy.pages = this.pages
    copy.size = this.size
    return copy
  }

  append(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      const index = Math.floor(this.size / PAGE_BYTES)
      const offset = this.size % PAGE_BYTES
      const count = Math.min(bytes.length - done, PAGE_BYTES - offset)
      let page = this.pages[index] ?? NO_BYTES
      if (page.length < offset + count) {
        const grown = new Uint8Array(Math.min(PAGE_BYTES, this.size + Math.max(count, offset)))
        grown.set(page)
        page = this.pages[index] = grown
      }
      page.set(count === bytes.length ? bytes : bytes.subarray(done, done + count), offset)
      done += count
      this.size += count
    }
  }

  read(target: Uint8Array, position: number): void {
    for (let done = 0; done < target.length;) {
      const page = this.pages[Math.floor((position + done) / PAGE_BYTES)]!
      const offset = (position + done) % PAGE_BYTES
      const count = Math.min(target.length - done, PAGE_BYTES - offset)
      target.set(page.subarray(offset, offset + count), done)
      done += count
    }
  }

  /** Replaces each byte in [start, end). */
  change(start: number, end: number, replace: (byte: number) => number): void {
    this.pages = this.pages.slice()
    for (let at = start; at < Math.min(end, this.size);) {
      const index = Math.floor(at / PAGE_BYTES)
      const page = (this.pages[index] = this.pages[index]!.slice())
      const stop = Math.min(end, this.size, (index + 1) * PAGE_BYTES)
      for (; at < stop; at++) page[at % PAGE_BYTES] = replace(page[at % PAGE_BYTES]!)
    }
  }

  /** Cuts the bytes short, or pads them with zeros. */
  resize(size: number): void {
    const kept = Math.min(size, this.size)
    const wholePages = Math.floor(kept / PAGE_BYTES)
    const tail = this.pages[wholePages]?.slice(0, kept % PAGE_BYTES)
    this.pages = this.pages.slice(0, wholePages)
    if (tail) this.pages.push(tail)
    this.size = kept
    this.append(new Uint8Array(size - kept))
  }
}
