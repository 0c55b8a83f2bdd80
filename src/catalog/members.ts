import type { FileSystem } from '../fs/file-system.js'
import { encodeValue, readValue } from '../fs/stored-value.js'
import { NO_BYTES } from '../model/bytes.js'
import { hasCode } from '../model/errors.js'

const MEMBER_FORMAT = { magic: 'WMEM', version: 1 }
const SERVER_ID = /^[0-9a-f]{16}$/

/** A server that has just seen that it is not fenced may answer for this long. */
export const LEASE_MS = 1000
/** After fencing a server, nobody else answers for its rows for this long. Clocks may drift. */
export const FENCE_WAIT_MS = 1.1 * LEASE_MS

/**
 * A cluster's region servers, on storage. One joins before it takes any order, so a new master finds
 * every server that an old one could command, whatever ZooKeeper remembers.
 *
 *   members/<server id>       its URL; removed once it is fenced and silent
 *   fences/<server id>/fence  it may no longer answer; never removed
 */
export class Members {
  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
  ) {}

  async join(id: string, url: string): Promise<void> {
    await this.fs.createIfAbsent(`${this.root}/members/${id}`, encodeValue(MEMBER_FORMAT, { url }))
  }

  async ids(): Promise<string[]> {
    const entries = await this.fs.list(`${this.root}/members`)
    return entries.map(({ name }) => name).filter((name) => SERVER_ID.test(name))
  }

  /** Undefined if it has been forgotten. */
  async urlOf(id: string): Promise<string | undefined> {
    try {
      return (
        await readValue<{ url: string }>(this.fs, `${this.root}/members/${id}`, MEMBER_FORMAT)
      ).url
    } catch (error) {
      if (hasCode(error, 'FILE_NOT_FOUND')) return undefined
      throw error
    }
  }

  /** Safe at any time, whether the server is dead or not. */
  async fence(id: string): Promise<void> {
    await this.fs.createIfAbsent(`${this.root}/fences/${id}/fence`, NO_BYTES)
  }

  async isFenced(id: string): Promise<boolean> {
    return (await this.fs.list(`${this.root}/fences/${id}`)).length > 0
  }

  forget(id: string): Promise<void> {
    return this.fs.remove(`${this.root}/members/${id}`)
  }
}
